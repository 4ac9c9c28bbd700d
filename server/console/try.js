// The Try it page: builds a /recommend request, and shows what one or two versions answer.

import { call, curl, get, latestOnly, latestSplit } from "./api.js";
import { fill, h } from "./dom.js";
import { decimal, shorten } from "./format.js";
import { findItems, findUsers, latestLikes, titleFields, titleOf } from "./lookup.js";
import { chooser } from "./picker.js";
import { reasonGraph } from "./reasons.js";
import { badge, card, codeBlock, errorBox, field, hint, select, warnings } from "./widgets.js";

/** @typedef {import("./picker.js").Match} Match */
/** @typedef {import("./types.js").Recommendations} Recommendations */

const SOURCES = {
  model: "Personal, for a user whom training saw.",
  history: "From the history alone, as for a new visitor.",
  popular: "What is popular, for want of a model or of a history that it knows.",
};

/**
 * @param {Recommendations["items"][0]} entry
 * @param {boolean} open
 * @param {boolean} alone the other version does not offer it
 */
function resultRow({ item, score, fields, why }, open, alone) {
  const [first, ...others] = why.map(({ text }) => text);
  const title = titleOf(item, fields);
  return h("li", {},
    h("p", {}, h("strong", { title: item }, title), alone && badge("only here")),
    h("span", { class: "hint", title: "Score" }, decimal(score)),
    first && h("details", { open },
      h("summary", {}, first),
      h("ul", "hint", others.map((text) => h("li", {}, text))),
      reasonGraph(why, title)));
}

/** @param {Recommendations} reply @param {Recommendations[]} all that are shown */
function resultCard(reply, all) {
  const { items, model, source } = reply;
  const isAlone = (/** @type {string} */ item) =>
    all.some((other) => other.items.every((entry) => entry.item !== item));
  return card(model ? `Version ${model.version} · ${model.name}` : "No model yet",
    warnings(reply.warnings),
    hint(items.length > 0 ? SOURCES[source] : "No item qualifies.",
      !model && [" ", h("a", { href: "#/overview" }, "Get started")]),
    items.length > 0 && h("ol", "results",
      items.map((entry, rank) => resultRow(entry, rank === 0, isAlone(entry.item)))));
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
  /** @type {[import("./types.js").Models, import("./types.js").Split | null, Match[], string[]]} */
  const [{ versions, active }, split, users, fields] = await Promise.all([
    get("/admin/models", signal), latestSplit(signal), findUsers("", signal), titleFields(signal),
  ]);
  const choices = versions.filter(({ state }) => state !== "damaged").map(({ version, model }) =>
    /** @type {[string, string]} */ ([`${version}`, `${version} · ${model}`]));

  const errors = errorBox();
  const nextSignal = latestOnly(signal);
  const [results, command, likes] = [h("div", "halves"), h("div", "region"), h("div", "region")];
  let userIsExample = true;
  const user = chooser({
    label: "User", placeholder: "Search by id", search: findUsers, most: 1,
    onChange() {
      userIsExample = false;
      ask();
    },
  });
  const history = chooser({
    label: "History", placeholder: "Search by title", search: findItems,
    onChange() {
      if (userIsExample) user.set([]); // whose likes would drown a short history
      ask();
    },
  });
  // A request that names no version would count towards a running split.
  const version = split?.running
    ? select(choices, `${active}`, { id: "version", change: ask })
    : select([["", "Active"], ...choices], "", { id: "version", change: ask });
  const other = select([["", "None"], ...choices], "", { id: "other", change: ask });
  const length = select(["5", "10", "20", "50"], "10", { change: ask });
  const filter = h("input",
    { id: "filter", placeholder: '{"genre": "Comedy"}', spellcheck: "false", change: ask });

  /** @param {AbortSignal} latest */
  async function showReplies(latest) {
    const requests = [version.value, ...(other.value ? [other.value] : [])].map((number) => ({
      user: user.ids()[0],
      history: history.ids().length > 0 ? history.ids() : undefined,
      k: Number(length.value),
      filter: parseFilter(filter.value),
      explain: true,
      fields: fields.length > 0 ? fields : undefined,
      version: Number(number) || undefined,
    }));
    fill(command, card("The request", requests.map((request) =>
      codeBlock(curl("POST", "/recommend", "KGREC_API_KEY", request)))));
    /** @type {Recommendations[]} */
    const replies =
      await Promise.all(requests.map((request) => call("POST", "/recommend", request, latest)));
    fill(results, replies.map((reply) => resultCard(reply, replies)));
  }

  async function ask() {
    const latest = nextSignal();
    errors.attempt(() => showReplies(latest).catch((error) => {
      if (!latest.aborted) fill(results); // they answered another request
      throw error;
    }));
    const [id] = user.ids();
    const liked = id ? await latestLikes(id, latest).catch(() => []) : [];
    if (latest.aborted) return;
    fill(likes, liked.length > 0 && hint(`Liked last: ${liked.map(shorten).join(" · ")}`));
  }

  user.set(users.slice(0, 1));
  ask();
  return [
    card("Ask",
      user.element, likes,
      history.element, hint("Counts as the latest events, for this request only."),
      h("div", "pair", field("Version", version), field("Compare with", other)),
      h("div", "pair uneven", field("Filter", filter), field("Items", length))),
    h("div", "region", errors.element, results, command),
  ];
}

/** @type {import("./types.js").Page} */
export const tryPage = {
  title: "Try it",
  lead: "Pick a user or click a history together, and see what is recommended and why.",
  draw,
};
