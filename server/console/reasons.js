// Draws the reasons for one item as a graph: the history on top, the item at the bottom, and a
// column for each path between them. Paths from the same item share it, so no two lines cross.

import { h, svg } from "./dom.js";
import { shorten } from "./format.js";

/** @typedef {import("./types.js").Reason} Reason */

/**
 * A stroke as thick as the reason is weighty, and dashed where it stands for other people.
 * @param {Reason} reason
 * @param {Reason["path"][0]} step
 * @param {string} d in a box of 100 by 100, which stretches
 */
const stroke = ({ weight }, { relation }, d) =>
  svg("path", { d, "stroke-width": 1 + 2 * weight, class: relation === "also_liked" && "people" });

/**
 * @param {string} className
 * @param {SVGElement[]} strokes
 */
const drawing = (className, strokes) =>
  svg("svg", { class: className, viewBox: "0 0 100 100", preserveAspectRatio: "none" }, strokes);

/**
 * Curves that join the columns of some paths to the one node above or below them.
 * @param {Reason[]} reasons
 * @param {"start" | "end"} place
 */
const fan = (reasons, place) => drawing("fan", reasons.map((reason, index) => {
  const centre = (100 * (index + 0.5)) / reasons.length;
  const [top, bottom, step] = place === "start"
    ? [50, centre, reason.path[0]]
    : [centre, 50, reason.path[reason.path.length - 1]];
  return stroke(reason, step, `M${top},0 C${top},70 ${bottom},30 ${bottom},100`);
}));

/** @param {string} title @param {"start" | "end" | ""} place */
const node = (title, place = "") => h("span", { class: `node ${place}`, title }, shorten(title));

/** @param {Reason} reason */
const column = (reason) => h("div", "column", reason.path.map((step, index) => [
  index > 0 && node(step.from_title ?? step.from),
  h("div", "edge", drawing("", [stroke(reason, step, "M50,0 V100")]),
    h("span", {}, step.relation.replaceAll("_", " "))),
]));

/** @param {Reason[]} reasons that start from the same item */
function start(reasons) {
  const [first] = reasons[0].path;
  const element = h("div", "branch",
    node(first.from_title ?? first.from, "start"), fan(reasons, "start"));
  element.style.flexGrow = `${reasons.length}`;
  return element;
}

/**
 * The sentences beside it say the same to a screen reader.
 * @param {Reason[]} reasons
 * @param {string} title of the item
 */
export function reasonGraph(reasons, title) {
  const origins = [...new Set(reasons.map(({ path }) => path[0].from))];
  const branches = origins.map((origin) => reasons.filter(({ path }) => path[0].from === origin));
  return h("div", { class: "graph", "aria-hidden": "true" },
    h("div", "columns", branches.map(start)),
    h("div", "columns", branches.flat().map(column)),
    fan(branches.flat(), "end"),
    node(title, "end"));
}
