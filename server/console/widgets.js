// The pieces that several pages are made of.

import { fill, h } from "./dom.js";
import { sentence } from "./format.js";

/** @typedef {import("./dom.js").Child} Child */

/** @param {string} title @param {...Child} children */
export const card = (title, ...children) => h("section", "card", h("h2", {}, title), ...children);

/** @param {...Child} children */
export const hint = (...children) => h("p", "hint", ...children);

/** @param {string} text @param {string} tone good, warning, bad, or empty */
export const badge = (text, tone = "") => h("span", `badge ${tone}`, text);

/** @param {string} text @param {string} tone as for a badge */
export const notice = (text, tone = "") => h("p", `notice ${tone}`, sentence(text));

/** @param {string[]} texts */
export const warnings = (texts = []) => texts.map((text) => notice(text, "warning"));

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {Child} [help]
 */
export const field = (label, control, help) =>
  h("label", "field", h("span", "name", label), control, help && h("span", "hint", help));

/**
 * @param {(string | [value: string, label: string])[]} choices
 * @param {string} chosen
 * @param {import("./dom.js").Props} props
 */
export const select = (choices, chosen, props = {}) =>
  h("select", props, choices.map((choice) => {
    const [value, label] = typeof choice === "string" ? [choice, choice] : choice;
    return h("option", { value, selected: value === chosen }, label);
  }));

/**
 * A field that stays empty, and so unsent, while it has its default.
 * @param {string} name
 * @param {string} fallback
 * @param {string[] | undefined} choices
 * @param {string | undefined} help
 * @param {Record<string, string | number | undefined>} attributes of the input, with no choices
 */
export const optionField = (name, fallback, choices, help, attributes = {}) =>
  field(name, choices
    ? select([["", fallback], ...choices.filter((choice) => choice !== fallback)], "", { name })
    : h("input", { name, placeholder: fallback, autocomplete: "off", ...attributes }), prose(help));

/**
 * The fields of a form that are not empty, by name.
 * @param {HTMLFormElement} form
 */
export const filledIn = (form) =>
  Object.fromEntries([...new FormData(form)].flatMap(([name, value]) =>
    (value === "" ? [] : [[name, `${value}`]])));

/** @param {[label: string, value: Child][]} pairs */
export const figures = (pairs) =>
  h("dl", "figures", pairs.map(([label, value]) =>
    h("div", {}, h("dt", {}, label), h("dd", {}, value))));

/**
 * @template Row
 * @typedef {[heading: string, cell: (row: Row) => Child, className?: string]} Column
 */

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 * @param {"stacked" | ""} onPhones
 */
export const table = (rows, columns, onPhones = "") =>
  h("div", "scroller", h("table", onPhones,
    h("thead", {}, h("tr", {}, columns.map(([heading, , className]) =>
      h("th", { scope: "col", class: className }, heading)))),
    h("tbody", {}, rows.map((row) => h("tr", {}, columns.map(([heading, cell, className]) =>
      h("td", { class: className, "data-heading": heading }, cell(row))))))));

/** @param {string} label @param {number} fraction */
export const progress = (label, fraction) =>
  h("label", {}, h("span", "hint", sentence(label)), h("progress", { value: fraction }));

/**
 * Text in which `backticks` mark code.
 * @param {string} text
 */
export const prose = (text = "") =>
  text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));

/** @param {string} text */
export function codeBlock(text) {
  const copy = h("button", { type: "button", class: "small" }, "Copy");
  copy.onclick = async () => {
    await navigator.clipboard.writeText(text);
    copy.textContent = "Copied";
    setTimeout(() => (copy.textContent = "Copy"), 1500);
  };
  // Browsers offer the clipboard only on HTTPS and on localhost.
  return h("div", "code", isSecureContext && copy, h("pre", {}, text));
}

/** A place for errors. `attempt` runs some work, and shows its error until the next success. */
export function errorBox() {
  const element = h("div", { role: "alert", class: "errors" });
  return {
    element,
    /** @param {() => Promise<unknown>} work */
    async attempt(work) {
      try {
        await work();
        fill(element);
      } catch (error) {
        const { name, message } = /** @type {Error} */ (error);
        if (name !== "AbortError" && element.textContent !== sentence(message)) {
          fill(element, notice(message, "bad"));
        }
      }
    },
  };
}

/**
 * Repeats `refresh` until the signal aborts, except while the tab is hidden. Returns the element
 * that shows its errors.
 * @param {AbortSignal} signal
 * @param {number} milliseconds
 * @param {() => Promise<unknown>} refresh
 */
export function poll(signal, milliseconds, refresh) {
  const errors = errorBox();
  const repeat = async () => {
    if (signal.aborted) return;
    if (!document.hidden) await errors.attempt(refresh);
    setTimeout(repeat, milliseconds);
  };
  repeat();
  return errors.element;
}
