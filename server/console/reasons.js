// Draws the reasons for one item as a graph: the history on top, the item at the bottom, and one
// layer for each step between them. Paths that meet in a node share it.

import { h, svg } from "./dom.js";

/** @typedef {{id: string, label: string, role: string}} GraphNode */
/** @typedef {{from: GraphNode, to: GraphNode, relation: string, weight: number}} GraphEdge */
/** @typedef {{nodes: GraphNode[], edges: GraphEdge[]}} Layer whose edges lead to the one below */

/**
 * Layers by their distance from the item.
 * @param {import("./types.js").Reason[]} reasons
 */
function layersOf(reasons) {
  /** @type {Layer[]} */
  const layers = [];
  /**
   * @param {number} distance
   * @param {string} id
   * @param {string} label
   */
  function place(distance, id, label) {
    const { nodes } = (layers[distance] ??= { nodes: [], edges: [] });
    const known = nodes.find((node) => node.id === id);
    return known ?? nodes[nodes.push({ id, label, role: distance ? "" : "end" }) - 1];
  }

  for (const { path, weight } of reasons) {
    path.forEach((step, index) => {
      const distance = path.length - index;
      const from = place(distance, step.from, step.from_title ?? step.from);
      const to = place(distance - 1, step.to, step.to_title ?? step.to);
      if (index === 0) from.role = "start";
      const { edges } = layers[distance];
      const known = edges.find((edge) => edge.from === from && edge.to === to);
      if (known) known.weight += weight;
      else edges.push({ from, to, relation: step.relation, weight });
    });
  }
  return layers;
}

/** @param {Layer} upper @param {Layer} lower */
function edgesBetween(upper, lower) {
  /** @param {Layer} layer @param {GraphNode} node */
  const centre = ({ nodes }, node) => (100 * (nodes.indexOf(node) + 0.5)) / nodes.length;
  const drawn = upper.edges.map((edge) =>
    ({ ...edge, x1: centre(upper, edge.from), x2: centre(lower, edge.to) }));
  return svg("svg", {},
    drawn.map(({ x1, x2, weight, relation }) => svg("line", {
      x1: `${x1}%`, y1: 0, x2: `${x2}%`, y2: "100%", "stroke-width": 1 + 1.5 * weight,
      class: relation === "also_liked" && "people",
    })),
    drawn.map(({ x1, x2, relation }) =>
      svg("text", { x: `${(x1 + x2) / 2}%`, y: "50%" }, relation.replaceAll("_", " "))));
}

/**
 * The sentences beside it say the same to a screen reader.
 * @param {import("./types.js").Reason[]} reasons
 */
export function reasonGraph(reasons) {
  const layers = layersOf(reasons).reverse();
  return h("div", { class: "graph", "aria-hidden": "true" }, layers.map((layer, index) => [
    h("div", "layer", layer.nodes.map(({ label, role }) => h("span", `node ${role}`, label))),
    layers[index + 1] && edgesBetween(layer, layers[index + 1]),
  ]));
}
