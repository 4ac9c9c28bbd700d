// The Overview page. Until there is a model, it also leads the way to one.

import { get } from "./api.js";
import { interval } from "./charts.js";
import { h, region } from "./dom.js";
import { count, moment, percent, plural } from "./format.js";
import { trafficCard } from "./traffic.js";
import { card, figures, hint, poll, progress, warnings } from "./widgets.js";

/** @typedef {import("./types.js").Stats} Stats */
/** @typedef {import("./types.js").Version} Version */

/** @param {Stats} stats */
function firstSteps({ events }) {
  const current = events > 0 ? 1 : 0;
  const steps = [
    ["data", "Upload", "A file of orders, clicks or ratings, and a product table if you have one."],
    ["models", "Train", "The default model chooses its own settings."],
    ["try", "Try", "See what each user is offered, and why."],
  ];
  return card("Get started", h("ol", "steps", steps.map(([page, name, help], index) =>
    h("li", {}, h("a", {
      href: `#/${page}`,
      class: index < current && "done",
      "aria-current": index === current && "step",
    }, h("strong", {}, name), h("span", "hint", help))))));
}

/** @param {Stats} stats */
const dataCard = (stats) =>
  card("Data",
    figures([
      ["Users", count(stats.users)],
      ["Items", count(stats.items)],
      ["Events", count(stats.events)],
      ["Triples", count(stats.triples)],
    ]),
    stats.items > 0 &&
      progress(`The graph covers ${percent(stats.graph_coverage)} of items.`, stats.graph_coverage),
    stats.items_without_record > 0 &&
      hint(`Events name ${plural(stats.items_without_record, "item")} with no record.`));

/** @param {Version | undefined} active */
const modelCard = (active) =>
  card("Active model", !active
    ? hint("None yet. Until there is one, everyone gets what is popular.")
    : [
      figures([
        ["Model", h("span", "interval", active.model, h("small", {}, `version ${active.version}`))],
        ["NDCG@20", interval(active.metrics?.ndcg)],
        ["Popular items", interval(active.metrics?.popular_ndcg)],
      ]),
      hint(active.created && `Trained ${moment(active.created)}. `,
        h("a", { href: "#/models" }, "All versions")),
      ...warnings(active.warnings),
    ]);

/** @param {AbortSignal} signal */
async function draw(signal) {
  const traffic = trafficCard(signal);
  const state = region((/** @type {{stats: Stats, active?: Version}} */ { stats, active }) => [
    !active && firstSteps(stats),
    h("div", "halves", dataCard(stats), modelCard(active)),
  ]);
  const errors = poll(signal, 2000, async () => {
    /** @type {[Stats, import("./types.js").Models, void]} */
    const [stats, { versions }] = await Promise.all(
      [get("/admin/stats", signal), get("/admin/models", signal), traffic.refresh()]);
    state.show({ stats, active: versions.find(({ active }) => active) });
  });
  return [errors, state.element, traffic.element];
}

/** @type {import("./types.js").Page} */
export const overviewPage = {
  title: "Overview",
  lead: "What this server holds, which model answers, and how fast.",
  draw,
};
