// Stored versions beside their baseline, and the results of a split between two of them.

import { interval, intervalBars } from "./charts.js";
import { h } from "./dom.js";
import { count, moment, percent } from "./format.js";
import { badge, card, hint, notice, table } from "./widgets.js";

/** @typedef {import("./types.js").Version} Version */
/** @typedef {import("./types.js").Act} Act */

/** @param {Version} version */
const nameCell = ({ version, model, active, state, error, held_back, created, request }) => [
  h("strong", {}, `${version} · ${model ?? "unknown"}`),
  active && badge("active", "good"),
  state !== "ready" && badge(state, error ? "bad" : ""),
  !active && held_back && badge("held back", "warning"),
  hint(error ?? (created && moment(created))),
  hint(Object.entries(request?.options ?? {}).map((option) => option.join("=")).join(", ")),
];

/**
 * @param {Version} version
 * @param {number | null} active
 * @param {boolean} canSplit
 * @param {Act} act
 */
function actionsCell({ version, state }, active, canSplit, act) {
  if (version === active || state === "damaged") return null;
  /**
   * @param {string} name
   * @param {string} label
   * @param {() => void} click
   */
  const button = (name, label, click) =>
    h("button", { id: `${name}-${version}`, class: "small", click }, label);
  return [
    button("activate", active && version < active ? "Roll back" : "Activate",
      act("POST", `/admin/models/${version}/activate`)),
    canSplit && button("split", "Split 50:50", act("PUT", "/admin/split", { version })),
  ];
}

/**
 * @param {import("./types.js").Models} models
 * @param {boolean} splitting
 * @param {Act} act
 */
export function versionsCard({ versions, active, pinned }, splitting, act) {
  if (versions.length === 0) {
    return card("Versions", hint("None yet, so everyone gets what is popular."));
  }
  const canSplit = active !== null && !splitting;
  const bars = intervalBars(
    versions.flatMap(({ metrics }) => [metrics?.ndcg, metrics?.popular_ndcg]));
  return card("Versions",
    pinned && notice("Rolled back. Scheduled retraining waits until you train or activate again."),
    table(versions, [
      ["Version", nameCell, "version"],
      ["NDCG@20", ({ metrics }) => interval(metrics?.ndcg)],
      ["Popular items", ({ metrics }) => interval(metrics?.popular_ndcg)],
      ["", ({ metrics }) => bars(metrics?.ndcg, metrics?.popular_ndcg), "bar"],
      ["Recall@20", ({ metrics }) => interval(metrics?.recall), "wide-only"],
      ["AUC", ({ metrics }) => interval(metrics?.auc), "wide-only"],
      ["", (version) => actionsCell(version, active, canSplit, act), "actions"],
    ], "stacked"),
    hint("Each version is measured on its own validation events, with 95% intervals. " +
      "The baseline, in grey, is the NDCG of the most popular items on the same events."));
}

/** @param {import("./types.js").Split} split @param {Act} act */
export function splitCard({ running, started, share, basis, arms, verdict }, act) {
  const bars = intervalBars(arms.map((arm) => arm.click_rate));
  return card("Online split",
    h("div", "row spread",
      h("p", {}, `Started ${moment(started)}`,
        running ? badge("running", "warning") : badge("ended")),
      running &&
        h("button", { id: "end-split", click: act("DELETE", "/admin/split") }, "End split")),
    table(arms, [
      ["Arm", ({ version }) => h("strong", {}, `Version ${version}`)],
      ["Users", (arm) => percent(arm === arms[0] ? 1 - share : share)],
      basis === "impressions"
        ? ["Shown", ({ shown }) => count(shown)]
        : ["Replies", ({ replies }) => count(replies)],
      ["Clicked", ({ clicked }) => count(clicked)],
      ["Click rate", (arm) => interval(arm.click_rate, percent)],
      ["", (arm) => bars(arm.click_rate), "bar"],
    ], "stacked"),
    notice(verdict),
    hint(`The click rate is the share of ${basis === "replies" ? "replies" : "shown replies"} ` +
      "that led to a click. An event counts when it carries the reply's request_id."));
}
