// Jobs: their progress and learning curves, and the table that an evaluation ends with.

import { interval, intervalBars, lineChart } from "./charts.js";
import { h } from "./dom.js";
import { duration, moment, percent, plural, sentence } from "./format.js";
import { badge, card, hint, notice, progress, table, warnings } from "./widgets.js";

/** @typedef {import("./types.js").Job} Job */

const TONES = { queued: "", running: "warning", done: "good", failed: "bad", cancelled: "" };
const LISTED_JOBS = 10;

/** @param {Job} job */
const isOver = ({ state }) => state !== "queued" && state !== "running";

/** @param {Job} job */
function describe({ kind, model, request, scheduled }) {
  if (kind === "evaluate") return `Evaluating ${request.models?.join(", ") ?? "the default model"}`;
  const name = model ?? request.model ?? "the default model";
  return `Training ${name}${scheduled ? " on schedule" : ""}`;
}

/**
 * A pair of charts for each stage.
 * @param {Job} job
 */
function curves({ curve = [] }) {
  const stages = [...new Set(curve.map(({ stage }) => stage))];
  return stages.map((stage) => {
    const points = curve.filter((point) => point.stage === stage);
    /** @param {string} title @param {"loss" | "validation"} name */
    const chart = (title, name) => {
      const known = points.filter((point) => point[name] !== null);
      return known.length > 0 && lineChart(title, known.map((point) => Number(point[name])),
        [`epoch ${known[0].epoch}`, `${known[known.length - 1].epoch}`]);
    };
    return h("div", {}, stages.length > 1 && h("h3", {}, sentence(stage)),
      h("div", "halves", chart("Loss", "loss"), chart("Validation NDCG@20", "validation")));
  });
}

/** @param {import("./types.js").Evaluation} evaluation */
function evaluationTable({ models, k, users, protocol, best, verdict }) {
  const bars = intervalBars(models.map(({ ndcg }) => ndcg));
  return h("div", "region",
    notice(verdict, "good"),
    table(models, [
      ["Model", ({ name }) =>
        [h("strong", {}, name), name === best && badge("best", "good")], "tight"],
      [`NDCG@${k}`, ({ ndcg }) => interval(ndcg)],
      ["", ({ ndcg }) => bars(ndcg), "bar wide-only"],
      [`Recall@${k}`, ({ recall }) => interval(recall)],
      ["AUC", ({ auc }) => interval(auc)],
      ["From the graph", (model) => interval(model.graph_gain)],
      ["Coverage", ({ coverage }) => (coverage === null ? "–" : percent(coverage)), "number"],
      ["Training", ({ seconds }) => duration(seconds), "number wide-only"],
    ], "stacked"),
    hint(`${plural(users, "user")}, protocol “${protocol}”, with 95% intervals. ` +
      "“From the graph” is the NDCG gained over a shuffled graph."));
}

/** @param {Job} job @param {import("./types.js").Act} act */
export const jobCard = (job, act) =>
  card(`Job ${job.id}`,
    h("div", "row spread",
      h("p", { id: "job-state" }, describe(job), badge(job.state, TONES[job.state])),
      !isOver(job) &&
        h("button", { id: "cancel", click: act("DELETE", `/admin/jobs/${job.id}`) }, "Cancel")),
    job.state === "running" && job.progress &&
      progress(`${job.progress.stage}: ${percent(job.progress.fraction)}`, job.progress.fraction),
    job.error && notice(job.error, "bad"),
    job.held_back && notice(`Version ${job.version} was held back. ${job.held_back}`, "warning"),
    job.ran_out_of_time && notice("Training stopped at its time limit, max_seconds.", "warning"),
    warnings(job.warnings),
    job.version && hint(`Stored as version ${job.version} in ${duration(job.seconds ?? 0)}. `,
      job.notes, " ", job.activated && h("a", { href: "#/try" }, "Try it")),
    curves(job),
    job.result && evaluationTable(job.result));

/** @param {Job[]} jobs @param {(id: number) => void} choose */
export const jobsCard = (jobs, choose) =>
  card("Recent jobs", table(jobs.slice(0, LISTED_JOBS), [
    ["Job", ({ id }) =>
      h("button", { id: `job-${id}`, class: "link", click: () => choose(id) }, `Job ${id}`)],
    ["Work", describe],
    ["State", ({ state }) => badge(state, TONES[state])],
    ["Created", ({ created }) => moment(created), "wide-only"],
    ["Took", ({ seconds }) => (seconds === undefined ? "" : duration(seconds)), "number"],
  ]));
