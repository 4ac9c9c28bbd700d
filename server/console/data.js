// The Data page: a dry run shows how a file would be read, until the user imports it.

import { get, latestOnly, send, upload } from "./api.js";
import { fill, h, refill } from "./dom.js";
import { plural, size } from "./format.js";
import { columnTable, reportSummary } from "./report.js";
import {
  card, errorBox, filledIn, hint, notice, optionField, poll, progress,
} from "./widgets.js";

/** @typedef {import("./types.js").ImportReport} ImportReport */

const KINDS = [
  ["events", "Events", "Orders, clicks or ratings: who did what with which item."],
  ["items", "Items", "A product table. Its categories, brands and tags become the graph."],
  ["triples", "Triples", "A knowledge graph of your own, as head, relation and tail."],
];

/** @type {Record<string, Record<string, string>>} */
const STAND_INS = {
  events: {
    user: "1", item: "2", time: "none", type: "none", value: "none", id: "none", status: "none",
  },
  items: { item: "1" },
  triples: { head: "1", relation: "2", tail: "3" },
};

/** @param {import("./types.js").Parameter} parameter */
const importOption = ({ name, schema, description }) =>
  optionField(name, `${schema.default ?? "automatic"}`,
    schema.type === "boolean" ? ["true", "false"] : schema.enum, description);

/**
 * Sends a file to be read, and shows how far the upload and then the server have come.
 * @param {File} file
 * @param {string} kind
 * @param {Record<string, string>} options
 * @param {HTMLElement} status
 * @param {AbortSignal} [signal]
 * @returns {Promise<ImportReport>}
 */
async function sendFile(file, kind, options, status, signal) {
  const ended = new AbortController();
  let sent = 0;
  poll(ended.signal, 300, async () => {
    /** @type {{imports: import("./types.js").RunningImport[]}} */
    const { imports } = sent === 1 ? await get("/admin/imports", ended.signal) : { imports: [] };
    const running = imports.filter((each) => each.kind === kind).pop();
    fill(status, running
      ? progress(running.stage + (running.rows ? ` ${plural(running.rows, "row")}` : ""),
        running.progress)
      : progress("Sending", sent));
  });
  try {
    const path = `/admin/import/${kind}?${new URLSearchParams(options)}`;
    return await upload(path, file, (fraction) => (sent = fraction), signal);
  } finally {
    ended.abort();
    fill(status);
  }
}

/**
 * A report of the columns alone, for a file in which the server cannot tell which is which. The
 * first columns stand in for the fields that it needs.
 * @param {File} file
 * @param {string} kind
 * @param {Record<string, string>} options
 * @param {HTMLElement} status
 * @param {AbortSignal} signal
 */
async function bareColumns(file, kind, options, status, signal) {
  const report = await sendFile(file, kind, {
    header: "true", ...options, ...STAND_INS[kind], skip_bad_rows: "true", dry_run: "true",
  }, status, signal);
  const columns = report.columns.map((column) => ({ ...column, read_as: "ignore", note: "" }));
  return { ...report, columns };
}

/** @param {File} file @param {ImportReport} report */
const importedCard = (file, report) =>
  card(file.name,
    notice(`The file is stored as import ${report.import}.`, "good"),
    reportSummary(report),
    hint("Drop another file above, or ",
      h("a", { href: "#/models" }, "train a model"), "."));

/**
 * @param {File} file
 * @param {string} kind
 * @param {import("./types.js").Parameter[]} parameters of the route
 * @param {() => AbortSignal} nextSignal
 * @param {(storing: Promise<ImportReport>) => Promise<void>} onImport
 */
function previewCard(file, kind, parameters, nextSignal, onImport) {
  const errors = errorBox();
  const [status, columns, summary] = [h("div", "region"), h("div", "region"), h("div", "region")];
  const start = h("button", { id: "import", class: "primary", type: "button" }, "Import");
  const form = h("form", { class: "fields", change: dryRun },
    parameters.filter(({ name }) => name !== "dry_run").map(importOption));
  const options = h("details", {}, h("summary", {}, "Options"), form);

  async function dryRun() {
    const signal = nextSignal();
    start.disabled = true;
    await errors.attempt(async () => {
      const report =
        await sendFile(file, kind, { ...filledIn(form), dry_run: "true" }, status, signal);
      refill(columns, columnTable(report, form));
      fill(summary, reportSummary(report));
      fill(start, `Import ${plural(report.rows - report.skipped, "row")}`).disabled = false;
    });
    if (start.disabled && !signal.aborted) {
      options.open = true; // the message names the option that settles it
      fill(summary);
      fill(start, "Import");
      if (!columns.hasChildNodes() && errors.element.textContent?.includes("The columns are")) {
        await bareColumns(file, kind, filledIn(form), status, signal)
          .then((report) => refill(columns, columnTable(report, form)), () => {});
      }
    }
  }

  start.onclick = () =>
    errors.attempt(() => onImport(sendFile(file, kind, filledIn(form), status)));
  dryRun();
  return card(file.name,
    hint(`${size(file.size)}, read as ${kind}. Nothing is stored until you import it.`),
    columns, summary, errors.element, status, h("div", "row", start), options);
}

/** @param {(file: File) => void} onFile */
function dropZone(onFile) {
  const input = h("input", { type: "file", class: "unseen" });
  const zone = h("label", "drop", input,
    h("strong", {}, "Drop a file here, or choose one"),
    h("span", "hint", "CSV, TSV, JSON Lines or N-Triples, plain or gzipped"));
  input.onchange = () => {
    if (input.files?.[0]) onFile(input.files[0]);
    input.value = ""; // so that the same file can be chosen again
  };
  zone.ondragover = zone.ondragleave = zone.ondrop = (event) => {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    const file = event.dataTransfer?.files[0];
    if (file && !input.matches(":disabled")) onFile(file);
  };
  return zone;
}

/** @param {import("./types.js").Spec} spec @param {AbortSignal} signal */
function importer(spec, signal) {
  const result = h("div", { class: "region", tabindex: -1 });
  const controls = h("fieldset", "region"); // disabled while a file is being stored
  const nextSignal = latestOnly(signal);
  let kind = "events";
  /** @type {File | undefined} */
  let pending;

  function preview() {
    const file = pending;
    if (!file) return;
    const { parameters = [] } = spec.paths[`/admin/import/${kind}`].post;
    fill(result, previewCard(file, kind, parameters, nextSignal, async (storing) => {
      result.focus({ preventScroll: true });
      controls.disabled = true;
      fill(result, importedCard(file, await storing.finally(() => (controls.disabled = false))));
      pending = undefined;
    })).scrollIntoView({ block: "nearest" });
  }

  const kinds = KINDS.map(([value, name, help]) => {
    const radio = h("input", { type: "radio", name: "kind", value, checked: value === kind });
    radio.onchange = () => {
      kind = value;
      preview();
    };
    return h("label", "kind", radio, h("strong", {}, name), h("span", "hint", help));
  });
  return fill(controls,
    card("Import",
      h("div", { class: "kinds", role: "radiogroup", "aria-label": "What the file holds" }, kinds),
      dropZone((chosen) => {
        pending = chosen;
        preview();
      })),
    result);
}

function exportCard() {
  const errors = errorBox();
  /**
   * @param {string} label
   * @param {string} path
   * @param {string} download
   */
  function button(label, path, download) {
    const element = h("button", { type: "button", name: download }, label);
    element.onclick = async () => {
      // The browser shows no download until the whole file has arrived.
      fill(element, "Fetching…").disabled = true;
      await errors.attempt(async () => {
        const href = URL.createObjectURL(await (await send("GET", path)).blob());
        h("a", { href, download }).click();
        URL.revokeObjectURL(href);
      });
      fill(element, label).disabled = false;
      element.focus();
    };
    return element;
  }
  return card("Export",
    hint("Events, items and triples come as CSV files that import again to the same data."),
    h("div", "row",
      KINDS.map(([kind, name]) => button(name, `/admin/export/${kind}`, `${kind}.csv`)),
      button("Every user's top 10", "/admin/export/recommendations", "recommendations.csv"),
      button("Database backup", "/admin/backup", "kgrec-backup.db")),
    errors.element);
}

/** @type {import("./types.js").Page} */
export const dataPage = {
  title: "Data",
  lead: "Bring your files as they are. You see how each column is read before anything is stored.",
  draw: async (signal) => [importer(await get("/openapi.json", signal), signal), exportCard()],
};
