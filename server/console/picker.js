// A search box with a list of matches. The server searches, so any size of data is quick.

import { latestOnly } from "./api.js";
import { fill, h } from "./dom.js";
import { errorBox } from "./widgets.js";

/** @typedef {{id: string, label: string, note: string}} Match */

const TYPING_PAUSE_MS = 120;

/**
 * @param {string} id of the input
 * @param {string} placeholder
 * @param {(text: string, signal: AbortSignal) => Promise<Match[]>} search
 * @param {(match: Match) => void} onPick
 */
export function picker(id, placeholder, search, onPick) {
  const list = h("ul", { id: `${id}-matches`, role: "listbox", hidden: true });
  const input = h("input", {
    id, placeholder, role: "combobox", autocomplete: "off", spellcheck: "false",
    "aria-controls": list.id, "aria-expanded": "false", "aria-autocomplete": "list",
  });
  const errors = errorBox();
  const nextSignal = latestOnly();
  /** @type {Match[]} */
  let matches = [];
  let active = 0;
  let timer = 0;

  /** @param {Match[]} found @param {number} highlighted */
  function show(found, highlighted = 0) {
    [matches, active] = [found, highlighted];
    fill(list, matches.map((match, index) => h("li", {
      id: `${id}-${index}`, role: "option", "aria-selected": `${index === active}`,
      click: () => pick(match),
    }, h("span", {}, match.label), h("span", "hint", match.note))));
    list.hidden = matches.length === 0;
    input.setAttribute("aria-expanded", `${!list.hidden}`);
    input.setAttribute("aria-activedescendant", list.hidden ? "" : `${id}-${active}`);
    list.children[active]?.scrollIntoView({ block: "nearest" });
  }

  function stopSearching() {
    clearTimeout(timer);
    nextSignal();
  }

  function close() {
    stopSearching();
    show([]);
  }

  /** @param {Match} match */
  function pick(match) {
    close();
    input.value = "";
    onPick(match);
  }

  const find = () => errors.attempt(async () => show(await search(input.value, nextSignal())));
  input.onclick = find;
  input.onblur = close;
  input.oninput = () => {
    stopSearching();
    timer = setTimeout(find, TYPING_PAUSE_MS);
  };
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: matches.length - 1 }[event.key];
    if (step !== undefined && list.hidden) find();
    else if (step !== undefined) show(matches, (active + step) % matches.length);
    else if (event.key === "Enter" && !list.hidden) pick(matches[active]);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  };
  list.onmousedown = (event) => event.preventDefault(); // a blur would close it before the click
  return h("div", "picker", input, list, errors.element);
}
