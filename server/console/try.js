// The Try it page: builds a /recommend request, and shows what one or two versions answer.

import { call, curl, get, latestOnly } from "./api.js";
import { fill, h } from "./dom.js";
import { duration, figure, plural } from "./format.js";
import { picker } from "./picker.js";
import { reasonGraph } from "./reasons.js";
import { card, codeBlock, errorBox, field, hint, select } from "./widgets.js";

/** @typedef {import("./picker.js").Match} Match */
/** @typedef {import("./types.js").Recommendations} Recommendations */

const SOURCES = {
  model: "from the model",
  history: "from the history, for someone whom training never saw",
  popular: "what is popular, for want of a history or a model",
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

/** @param {Recommendations["items"][0]} entry @param {number} rank */
function resultRow({ item, score, fields, why }, rank) {
  const [first, ...others] = why.map(({ text }) => text);
  return h("li", {},
    h("strong", { title: item }, fields.title ?? fields.name ?? item),
    h("span", "hint", figure(score)),
    first && h("details", { open: rank === 0 },
      h("summary", {}, first),
      h("ul", "hint", others.map((text) => h("li", {}, text))),
      reasonGraph(why)));
}

/** @param {object} request @param {AbortSignal} signal */
async function resultCard(request, signal) {
  const started = performance.now();
  /** @type {Recommendations} */
  const { items, model, source } = await call("POST", "/recommend", request, signal);
  const seconds = (performance.now() - started) / 1000;
  return card(model ? `Version ${model.version} · ${model.name}` : "No model yet",
    hint(`${plural(items.length, "item")} in ${duration(seconds)}: ${SOURCES[source]}.`),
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
  const [results, command] = [h("div", "halves"), h("div", "region")];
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
    });
  }

  user.set(users.slice(0, 1));
  return [
    card("Ask",
      field("User", user.input), user.chips,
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
