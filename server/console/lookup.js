// Looks up users, items and titles for the Try it page.

import { get } from "./api.js";
import { plural } from "./format.js";

/** @typedef {import("./picker.js").Match} Match */
/** @typedef {{item: string, title: string | null, likes: number}} FoundItem */

const SHOWN_LIKES = 6;
const SHOWN_MATCHES = "8";
const SAMPLED_TITLES = 3;
const TITLE_FIELDS = ["title", "Title", "TITLE", "name", "Name", "NAME"]; // as the server has them

/** @param {string} path @param {string} q @param {AbortSignal} signal */
const search = (path, q, signal) =>
  get(`${path}?${new URLSearchParams({ q, limit: SHOWN_MATCHES })}`, signal);

/** @param {string} item @param {AbortSignal} signal @returns {Promise<Record<string, string>>} */
const attributesOf = (item, signal) => get(`/items/${encodeURIComponent(item)}`, signal)
  .then(({ attributes }) => attributes, () => ({})); // it may have no record

/**
 * @param {string} text
 * @param {AbortSignal} signal
 * @returns {Promise<Match[]>}
 */
export async function findUsers(text, signal) {
  /** @type {{users: {user: string, events: number}[]}} */
  const { users } = await search("/users", text, signal);
  return users.map(({ user, events }) =>
    ({ id: user, label: user, note: plural(events, "event") }));
}

/**
 * @param {string} text
 * @param {AbortSignal} signal
 * @returns {Promise<Match[]>}
 */
export async function findItems(text, signal) {
  /** @type {{items: FoundItem[]}} */
  const { items } = await search("/items", text, signal);
  return items.map(({ item, title, likes }) =>
    ({ id: item, label: title ?? item, note: plural(likes, "like") }));
}

/** @param {string} item @param {Record<string, string>} attributes */
export const titleOf = (item, attributes = {}) =>
  TITLE_FIELDS.map((name) => attributes[name]).find(Boolean) ?? item;

/**
 * The title fields that this catalogue uses, since a field that no item has earns a warning.
 * @param {AbortSignal} signal
 */
export async function titleFields(signal) {
  /** @type {{items: FoundItem[]}} */
  const { items } = await get("/items?limit=100", signal);
  const records = await Promise.all(items.filter(({ title }) => title).slice(0, SAMPLED_TITLES)
    .map(({ item }) => attributesOf(item, signal)));
  return TITLE_FIELDS.filter((name) => records.some((attributes) => name in attributes));
}

/**
 * The titles of what the user liked last.
 * @param {string} user
 * @param {AbortSignal} signal
 */
export async function latestLikes(user, signal) {
  /** @type {{events: {item: string, meaning: string}[]}} */
  const { events } = await get(`/users/${encodeURIComponent(user)}?limit=100`, signal);
  const liked =
    new Set(events.filter(({ meaning }) => meaning === "interest").map(({ item }) => item));
  return Promise.all([...liked].slice(0, SHOWN_LIKES).map(async (item) =>
    titleOf(item, await attributesOf(item, signal))));
}
