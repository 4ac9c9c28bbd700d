// The Models page: starts jobs, and polls the jobs, the versions and the split.

import { call, get, latestSplit } from "./api.js";
import { fill, h, region } from "./dom.js";
import { jobCard, jobsCard } from "./jobs.js";
import { splitCard, versionsCard } from "./versions.js";
import {
  card, errorBox, field, filledIn, hint, optionField, poll, prose, select,
} from "./widgets.js";

/** @typedef {import("./types.js").Job} Job */
/** @typedef {import("./types.js").Model} Model */

/** @param {Model["options"][0]} option */
const modelOption = ({ name, kind, choices, min, max, help, default: fallback }) =>
  optionField(name, `${fallback}`, kind === "flag" ? ["true", "false"] : choices, help,
    { type: "number", min, max, step: kind === "integer" ? 1 : "any" });

/**
 * @param {Model[]} models
 * @param {(path: string, body: object) => Promise<void>} submit
 */
function trainCard(models, submit) {
  const errors = errorBox();
  const menu = select(models.map(({ name }) => name), models[0].name, { id: "model" });
  const [summary, fields] = [hint(), h("div", "fields")];
  const options = h("details", {}, h("summary", {}, "Options"), fields);
  const evaluate = h("button", { id: "evaluate" }, "Compare with baselines");
  const form = h("form", { class: "region", novalidate: true },
    h("div", "row",
      field("Model", menu), h("button", { id: "train", class: "primary" }, "Train"), evaluate),
    summary, errors.element, options);

  function showModel() {
    const model = models[menu.selectedIndex];
    fill(summary, prose(model.summary));
    fill(fields, model.options.map(modelOption));
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    options.open ||= !form.checkValidity(); // a closed field cannot show its complaint
    if (!form.reportValidity()) return;
    const [model, chosen] = [menu.value, filledIn(form)];
    errors.attempt(() => (event.submitter === evaluate
      ? submit("/admin/evaluate", { models: [model], options: { [model]: chosen } })
      : submit("/admin/retrain", { model, options: chosen })));
  };
  menu.onchange = showModel;
  showModel();
  return card("Train", form);
}

/** @param {AbortSignal} signal */
async function draw(signal) {
  const errors = errorBox();
  /** @type {number | undefined} The job that the user asked to see. */
  let chosen;
  let splitting = false;

  /** @type {import("./types.js").Act} */
  const act = (method, path, body) => async () => {
    await errors.attempt(() => call(method, path, body).then(refreshSplit).then(refresh));
    errors.element.firstElementChild?.scrollIntoView({ block: "nearest" });
  };
  const choose = (/** @type {number} */ id) => errors.attempt(async () => {
    chosen = id;
    await refresh();
    job.element.firstElementChild?.scrollIntoView({ block: "nearest" });
  });
  const job = region((/** @type {Job | undefined} */ shown) => shown && jobCard(shown, act));
  const jobs = region((/** @type {Job[]} */ all) => all.length > 1 && jobsCard(all, choose));
  const versions = region((/** @type {[import("./types.js").Models, boolean]} */ state) =>
    versionsCard(...state, act));
  const split = region((/** @type {import("./types.js").Split | null} */ latest) =>
    latest && splitCard(latest, act));

  async function refresh() {
    /** @type {Job[]} */
    const all = (await get("/admin/jobs", signal)).jobs;
    const id = chosen ?? (all.find(({ state }) => state === "running") ?? all[0])?.id;
    job.show(id && await get(`/admin/jobs/${id}`, signal));
    jobs.show(all.map((each) => ({ ...each, progress: undefined }))); // so it is redrawn less
    versions.show([await get("/admin/models", signal), splitting]);
  }

  // The server counts clicks afresh each time, so this is asked less often.
  async function refreshSplit() {
    const latest = await latestSplit(signal);
    splitting = Boolean(latest?.running);
    split.show(latest);
  }

  const { models } = await get("/admin/models", signal);
  return [
    poll(signal, 1000, refresh),
    trainCard(models, async (path, body) => choose((await call("POST", path, body)).id)),
    job.element, errors.element, versions.element,
    poll(signal, 10000, refreshSplit), split.element, jobs.element,
  ];
}

/** @type {import("./types.js").Page} */
export const modelsPage = {
  title: "Models",
  lead: "Training runs in the background, and the active version answers until a new one is ready.",
  draw,
};
