// Builds elements. Strings only ever become text nodes and attribute values, so nothing that a
// user stored can turn into markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | Leaf[][]} Child */
/**
 * A class name, or attributes. A function listens for the event of that name.
 * @typedef {string | Record<string, string | number | boolean | undefined | EventListener>} Props
 */

/**
 * Replaces the children of an element.
 * @template {Element} E
 * @param {E} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  const present = children.flat(2).filter((child) => child || child === 0);
  element.replaceChildren(...present.map((child) => (child instanceof Node ? child : `${child}`)));
  return element;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Props} props
 * @param {Child[]} children
 */
function build(element, props, children) {
  const attributes = typeof props === "string" ? { class: props } : props;
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== undefined) element.setAttribute(name, `${value}`);
  }
  return fill(element, ...children);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Props} props
 * @param {...Child} children
 */
export const h = (tag, props = {}, ...children) =>
  build(document.createElement(tag), props, children);

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Props} props
 * @param {...Child} children
 */
export const svg = (tag, props, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), props, children);

/**
 * As `fill`, but a focus within goes to the new control with the same id, or else to the element.
 * @param {HTMLElement} element
 * @param {...Child} children
 */
export function refill(element, ...children) {
  const focused = element.querySelector(":focus");
  fill(element, ...children);
  if (!focused) return;
  element.tabIndex = -1;
  (document.getElementById(focused.id) ?? element).focus({ preventScroll: true });
}

/**
 * A part of a page that polling keeps current. It is redrawn only when its data has changed.
 * @template T
 * @param {(data: T) => Child} draw
 */
export function region(draw) {
  const element = h("div", "region");
  let drawn = "";
  let retry = 0;
  /** @param {T} data */
  function show(data) {
    clearTimeout(retry);
    const text = JSON.stringify([data]);
    if (text === drawn) return;
    // A button that is replaced while it is pressed would lose its click.
    if (element.querySelector("button:active")) {
      retry = setTimeout(() => show(data), 100);
      return;
    }
    drawn = text;
    refill(element, draw(data));
  }
  return { element, show };
}
