// Small charts. Their text is HTML and their marks stretch, so they fit any width.

import { h, svg } from "./dom.js";
import { figure } from "./format.js";

/** @typedef {import("./types.js").Estimate} Estimate */

/**
 * @param {string} title
 * @param {number[]} values evenly spaced; at least one
 * @param {[first: string, last: string]} ends labels for the horizontal axis
 * @param {number} [floor] the bottom of the vertical axis, when not the least value
 */
export function lineChart(title, values, ends, floor) {
  const low = floor ?? Math.min(...values);
  const high = Math.max(...values);
  const heights = values.map((value) => 96 - (92 * (value - low)) / (high - low || 1));
  if (heights.length === 1) heights.push(heights[0]);
  const points = heights.map((y, step) => `${(100 * step) / (heights.length - 1)},${y}`).join(" ");
  return h("figure", "chart",
    h("figcaption", {}, title, h("strong", {}, figure(values[values.length - 1]))),
    h("div", "y-axis", h("span", {}, high > low && figure(high)), h("span", {}, figure(low))),
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
      low === 0 && svg("polygon", { points: `0,100 ${points} 100,100` }), // an area needs a zero
      svg("polyline", { points })),
    h("div", "x-axis", ends.map((end) => h("span", {}, end))));
}

/**
 * A mean, with its interval in figures.
 * @param {Estimate | undefined} estimate
 * @param {(value: number) => string} format
 */
export const interval = (estimate, format = (value) => value.toFixed(3)) =>
  (estimate
    ? h("span", "interval", format(estimate.mean),
      h("small", {}, `${format(estimate.low)} to ${format(estimate.high)}`))
    : "–");

/**
 * Gives a function that draws estimates as bars, on the one scale that fits `all`. A second
 * estimate is drawn in grey, as the baseline.
 * @param {(Estimate | undefined)[]} all
 */
export function intervalBars(all) {
  const top = Math.max(...all.map((estimate) => estimate?.high ?? 0)) || 1;
  const x = (/** @type {number} */ value) => `${3 + (94 * Math.max(value, 0)) / top}%`;
  return (/** @type {(Estimate | undefined)[]} */ ...estimates) =>
    svg("svg", { class: "bars", "aria-hidden": "true" }, estimates.map((estimate, index) => {
      const y = `${(100 * (index + 1)) / (estimates.length + 1)}%`;
      return estimate && svg("g", index ? "baseline" : "",
        svg("line", { class: "track", x1: x(0), x2: x(top), y1: y, y2: y }),
        svg("line", { x1: x(estimate.low), x2: x(estimate.high), y1: y, y2: y }),
        svg("circle", { cx: x(estimate.mean), cy: y, r: 3.5 }));
    }));
}
