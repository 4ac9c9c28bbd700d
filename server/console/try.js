// The Try it page: builds a /recommend request, and shows what one or two versions answer.

import { call, curl, get, latestOnly } from "./api.js";
import { fill, h } from "./dom.js";
import { figure, plural } from "./format.js";
import { picker } from "./picker.js";
import { reasonGraph } from "./reasons.js";
import { card, codeBlock, errorBox, field, hint, select } from "./widgets.js";

/** @typedef {import("./picker.js").Match} Match */
/** @typedef {import("./types.js").Recommendations} Recommendations */

const SHOWN_LIKES = 6;
const SOURCES = {
  model: "From the model, for a user whom training saw.",
  history: "From the history alone: training never saw this user.",
  popular: "What is popular, for want of a history or a model.",
};

/**
 * @param {string} path
 * @param {string} q
 * @param {AbortSignal} [signal]
 */
const search = (path, q, signal) =>
  get(`${path}?${new URLSearchParams({ q, limit: "8" })}`, signal);

/**
 * @param {string} text
 * @param {AbortSignal} [signal]
 * @returns {Promise<Match[]>}
 */
async function findUsers(text, signal) {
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
async function findItems(text, signal) {
  /** @type {{items: {item: string, title: string | null, likes: number}[]}} */
  const { items } = await search("/items", text, signal);
  return items.map(({ item, title, likes }) =>
    ({ id: item, label: title ?? item, note: plural(likes, "like") }));
}

/** @param {string} item @param {Record<string, string>} attributes */
const titleOf = (item, attributes) => attributes.title ?? attributes.name ?? item;

/**
 * What the user liked last, to judge the recommendations by.
 * @param {string} user
 * @param {AbortSignal} signal
 */
async function latestLikes(user, signal) {
  /** @type {{events: {item: string, meaning: string}[]}} */
  const { events } = await get(`/users/${encodeURIComponent(user)}?limit=100`, signal);
  const liked =
    new Set(events.filter(({ meaning }) => meaning === "interest").map(({ item }) => item));
  const titles = await Promise.all([...liked].slice(0, SHOWN_LIKES).map((item) =>
    get(`/items/${encodeURIComponent(item)}`, signal)
      .then(({ attributes }) => titleOf(item, attributes), () => item))); // it may have no record
  return titles.length > 0 && hint(`Liked last: ${titles.join(" · ")}`);
}

/** @param {Recommendations["items"][0]} entry @param {number} rank */
function resultRow({ item, score, fields, why }, rank) {
  const [first, ...others] = why.map(({ text }) => text);
  const title = titleOf(item, fields);
  return h("li", {},
    h("strong", { title: item }, title),
    h("span", "hint", figure(score)),
    first && h("details", { open: rank === 0 },
      h("summary", {}, first),
      h("ul", "hint", others.map((text) => h("li", {}, text))),
      reasonGraph(why, title)));
}

/** @param {object} request @param {AbortSignal} signal */
async function resultCard(request, signal) {
  /** @type {Recommendations} */
  const { items, model, source } = await call("POST", "/recommend", request, signal);
  return card(model ? `Version ${model.version} · ${model.name}` : "No model yet",
    hint(items.length > 0 ? SOURCES[source] : "No item qualifies."),
    h("ol", "results", items.map(resultRow)));
}

/**
 * A picker with its choices under it, each of which a click removes.
 * @param {string} id
 * @param {string} placeholder
 * @param {(text: string, signal: AbortSignal) => Promise<Match[]>} find
 * @param {number} most a newer choice pushes out the oldest
 * @param {() => void} onChange
 */
function chooser(id, placeholder, find, most, onChange) {
  const chips = h("div", "chips");
  /** @type {Match[]} */
  let chosen = [];
  /** @param {Match[]} matches */
  function set(matches) {
    chosen = matches.slice(-most);
    fill(chips, chosen.map((match) => h("button", {
      class: "small", "aria-label": `Remove ${match.label}`, click: () => set(without(match)),
    }, match.label, " ×")));
    onChange();
  }
  const without = (/** @type {Match} */ match) => chosen.filter((other) => other.id !== match.id);
  return {
    input: picker(id, placeholder, find, (match) => set([...without(match), match])),
    chips,
    set,
    ids: () => chosen.map((match) => match.id),
  };
}

/** @param {string} text */
function parseFilter(text) {
  try {
    return text.trim() ? JSON.parse(text) : undefined;
  } catch {
    throw new Error('The filter must be JSON, such as {"price": {"lt": 20}}.');
  }
}

/** @param {AbortSignal} signal */
async function draw(signal) {
  /** @type {[import("./types.js").Models, Match[]]} */
  const [{ versions }, users] =
    await Promise.all([get("/admin/models", signal), findUsers("", signal)]);
  const choices = versions.filter(({ state }) => state !== "damaged").map(({ version, model }) =>
    /** @type {[string, string]} */ ([`${version}`, `${version} · ${model}`]));

  const errors = errorBox();
  const nextSignal = latestOnly();
  const [results, command, likes] = [h("div", "halves"), h("div", "region"), h("div", "region")];
  const user = chooser("user", "Search by id", findUsers, 1, ask);
  const history = chooser("history", "Search by title", findItems, Infinity, ask);
  const version = select([["", "Active"], ...choices], "", { id: "version", change: ask });
  const other = select([["", "None"], ...choices], "", { id: "other", change: ask });
  const length = select(["5", "10", "20", "50"], "10", { change: ask });
  const filter = h("input",
    { placeholder: '{"genre": "Comedy"}', spellcheck: "false", change: ask });

  function ask() {
    const latest = nextSignal();
    errors.attempt(async () => {
      const requests = [version.value, ...(other.value ? [other.value] : [])].map((number) => ({
        user: user.ids()[0],
        history: history.ids().length > 0 ? history.ids() : undefined,
        k: Number(length.value),
        filter: parseFilter(filter.value),
        explain: true,
        fields: ["title", "name"],
        version: Number(number) || undefined,
      }));
      fill(command, codeBlock(curl("POST", "/recommend", "KGREC_API_KEY", requests[0])));
      fill(results, await Promise.all(requests.map((request) => resultCard(request, latest))));
      fill(likes, await Promise.all(user.ids().map((id) => latestLikes(id, latest))));
    });
  }

  user.set(users.slice(0, 1));
  return [
    card("Ask",
      field("User", user.input), user.chips, likes,
      field("History", history.input, "Counts as the latest events, for this request only."),
      history.chips,
      h("div", "pair", field("Version", version), field("Beside", other)),
      field("Items", length),
      field("Filter", filter)),
    h("div", "region", errors.element, results, card("The request", command)),
  ];
}

/** @type {import("./types.js").Page} */
export const tryPage = {
  title: "Try it",
  lead: "Pick a user or click a history together, and see what is recommended and why.",
  draw,
};
