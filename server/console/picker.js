// A search box with a list of matches. The server searches, so any size of data is quick.

import { latestOnly } from "./api.js";
import { fill, h } from "./dom.js";
import { sentence } from "./format.js";

/** @typedef {{id: string, label: string, note: string}} Match */

const TYPING_PAUSE_MS = 120;

/**
 * @param {string} id of the input
 * @param {string} placeholder
 * @param {(text: string, signal: AbortSignal) => Promise<Match[]>} search
 * @param {(match: Match) => void} onPick
 */
function picker(id, placeholder, search, onPick) {
  const list = h("ul", { id: `${id}-matches`, role: "listbox", tabindex: -1 });
  const status = h("p", { class: "hint", role: "status" });
  const popup = h("div", { class: "popup", hidden: true }, list, status);
  const input = h("input", {
    id, placeholder, role: "combobox", autocomplete: "off", spellcheck: "false",
    "aria-controls": list.id, "aria-expanded": "false", "aria-autocomplete": "list",
  });
  const nextSignal = latestOnly();
  /** @type {Match[]} */
  let matches = [];
  let active = 0;
  let waiting = false; // for the matches of the text as it stands

  /** @param {Match[]} found @param {string} [message] shown when there is none */
  function show(found, message = "") {
    [matches, waiting] = [found, false];
    fill(list, matches.map((match, index) =>
      h("li", { id: `${id}-${index}`, role: "option", title: match.id, click: () => pick(match) },
        h("span", {}, match.label), h("span", "hint", match.note))));
    fill(status, matches.length === 0 && message);
    popup.hidden = matches.length === 0 && !message;
    input.setAttribute("aria-expanded", `${matches.length > 0}`);
    highlight(0);
  }

  /** @param {number} index */
  function highlight(index) {
    active = index;
    [...list.children].forEach((option, place) =>
      option.setAttribute("aria-selected", `${place === active}`));
    input.setAttribute("aria-activedescendant", list.children[active]?.id ?? "");
    list.children[active]?.scrollIntoView({ block: "nearest" });
  }

  function close() {
    nextSignal();
    show([]);
  }

  /** @param {Match} match */
  function pick(match) {
    close();
    input.value = "";
    onPick(match);
  }

  /**
   * Gives the best match, unless a key was typed or the list was closed meanwhile.
   * @param {number} pause in milliseconds
   */
  async function find(pause = 0) {
    const signal = nextSignal();
    // Those that still fit stay meanwhile, so that the list neither flickers nor misleads.
    const text = input.value.toLowerCase();
    show(matches.filter(({ label }) => label.toLowerCase().includes(text)), "Searching…");
    waiting = true;
    await new Promise((resolve) => setTimeout(resolve, pause));
    try {
      const found = await search(input.value, signal);
      if (signal.aborted) return undefined;
      show(found, "Nothing matches.");
      return found[0];
    } catch (error) {
      if (!signal.aborted) show([], sentence(/** @type {Error} */ (error).message));
      return undefined;
    }
  }

  // Enter may come before the matches of what was typed.
  async function enter() {
    const match = waiting ? await find() : matches[active];
    if (match) pick(match);
  }

  input.onclick = () => find();
  input.onblur = close;
  input.oninput = () => find(TYPING_PAUSE_MS);
  input.onkeydown = (event) => {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: matches.length - 1 }[event.key];
    if (step !== undefined && matches.length === 0) find();
    else if (step !== undefined) highlight((active + step) % matches.length);
    else if (event.key === "Enter") enter();
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  };
  popup.onmousedown = (event) => event.preventDefault(); // a blur would close it before the click
  return { input, element: h("div", "picker", input, popup) };
}

/**
 * A labelled picker with its choices under it, each of which a click removes.
 * @param {object} setup
 * @param {string} setup.label
 * @param {string} setup.placeholder
 * @param {(text: string, signal: AbortSignal) => Promise<Match[]>} setup.search
 * @param {number} [setup.most] a newer choice pushes out the oldest
 * @param {() => void} setup.onChange called for the user's changes only
 */
export function chooser({ label, placeholder, search, most = Infinity, onChange }) {
  const id = label.toLowerCase();
  const chips = h("div", "chips");
  /** @type {Match[]} */
  let chosen = [];
  const without = (/** @type {Match} */ match) => chosen.filter((other) => other.id !== match.id);
  const { input, element } = picker(id, placeholder, search, (match) => {
    set([...without(match), match]);
    onChange();
  });

  /** @param {Match} match @param {number} index */
  function chip(match, index) {
    const click = () => {
      set(without(match));
      // On a phone the input would bring up the keyboard, so another chip is preferred.
      (chips.querySelectorAll("button")[Math.min(index, chosen.length - 1)] ?? input).focus();
      onChange();
    };
    return h("button", { class: "small", "aria-label": `Remove ${match.label}`, click },
      h("span", {}, match.label), "×");
  }

  /** @param {Match[]} matches */
  function set(matches) {
    chosen = matches.slice(-most);
    fill(chips, chosen.map(chip));
  }

  return {
    element: h("div", "field", h("label", { class: "name", for: id }, label), element, chips),
    set,
    ids: () => chosen.map((match) => match.id),
  };
}
