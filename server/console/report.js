// An import's report: what each column is read as, and what becomes of the rows.

import { h, refill } from "./dom.js";
import { count, plural } from "./format.js";
import { figures, hint, notice, select, table, warnings } from "./widgets.js";

/** @typedef {import("./types.js").ImportReport} ImportReport */
/** @typedef {ImportReport["columns"][0]} Column */

/** What a column can be, by kind of file. Each is also the option that picks its column. */
const FIELDS = {
  events: ["user", "item", "time", "type", "value", "id", "status"],
  items: ["item"],
  triples: ["head", "relation", "tail"],
};

/** What the `columns` option can make of the other columns of an items file. */
const ROLES = /** @type {[string, string][]} */ ([
  ["relation", "graph: one value"],
  ["list", "graph: list of values"],
  ["label", "label"],
  ["labels", "list of labels"],
  ["number", "number"],
  ["time", "time"],
  ["boolean", "yes or no"],
  ["aliases", "other ids of the item"],
  ["parent", "product of a variant"],
  ["hidden", "hidden"],
  ["published", "published"],
]);

const MEANINGS = {
  interest: "interest",
  rating: "interest from half the scale up, and otherwise seen but not wanted",
  shown: "shown",
  unwanted: "seen but not wanted",
};

/**
 * Writes a correction into the form of options, which alone decides what is sent.
 * @param {HTMLFormElement} form
 * @param {ImportReport["kind"]} kind
 * @param {Column} column
 * @param {string} wanted
 */
function correct(form, kind, { number, read_as: before }, wanted) {
  const option = (/** @type {string} */ name) =>
    /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
  const isField = FIELDS[kind].includes(wanted);
  if (FIELDS[kind].includes(before)) option(before).value = "none";
  if (isField) option(wanted).value = `${number}`;
  if (kind === "items") {
    const others = option("columns").value.split(",")
      .filter((entry) => entry && !entry.startsWith(`${number}:`));
    option("columns").value = [...others, ...(isField ? [] : [`${number}:${wanted}`])].join(",");
  }
}

/** @param {ImportReport} report @param {HTMLFormElement} form */
export function columnTable({ kind, columns }, form) {
  const choices = [...FIELDS[kind], ...(kind === "items" ? ROLES : []), "ignore"];
  const name = (/** @type {Column} */ column) => column.name || `Column ${column.number}`;
  const element = h("div", "region");

  /**
   * The table shows a correction at once, for no new report comes while a needed field is missing,
   * as in the middle of swapping two columns.
   * @param {Column} column
   * @param {string} wanted
   */
  function change(column, wanted) {
    correct(form, kind, column, wanted);
    for (const other of columns) {
      if (other.read_as === wanted && FIELDS[kind].includes(wanted)) other.read_as = "ignore";
    }
    column.read_as = wanted;
    draw();
    form.dispatchEvent(new Event("change"));
  }

  const draw = () => refill(element, table(columns, [
    ["Column", (column) => h("strong", column.read_as === "ignore" ? "hint" : "", name(column))],
    ["Read as", (column) => {
      if (!choices.flat().includes(column.read_as)) return column.read_as; // no option picks these
      const menu = select(choices, column.read_as,
        { id: `column-${column.number}`, "aria-label": `Read ${name(column)} as` });
      menu.onchange = () => change(column, menu.value);
      return [menu, column.note && hint(column.note)];
    }],
    ["First values", ({ samples }) =>
      samples.map((sample) => h("code", { class: "sample", title: sample }, sample))],
  ], "stacked"));
  draw();
  return element;
}

/** @param {ImportReport} report */
function counts({ dry_run: dry, rows, added, changed, removed, repeated, skipped }) {
  /** @type {[string, number][]} */
  const all = [
    ["Rows", rows],
    [dry ? "To add" : "Added", added],
    [dry ? "To change" : "Changed", changed],
    [dry ? "To remove" : "Removed", removed],
    ["Repeated", repeated],
    ["Skipped", skipped],
  ];
  return figures(all.filter(([, value], index) => index < 2 || value > 0)
    .map(([label, value]) => [label, count(value)]));
}

/** @param {ImportReport} report */
export const reportSummary = (report) => h("div", "region",
  counts(report),
  report.types.length > 0 && h("ul", "hint", report.types.map(({ type, rows, counts_as }) =>
    h("li", {}, `${plural(rows, "row")} ${type ? `of type “${type}”` : "with no type"}, ` +
      `counted as ${MEANINGS[counts_as]}.`))),
  report.skips.map(({ reason, rows, lines, example }) =>
    notice(`${plural(rows, "row")} skipped: ${reason}. ` +
      `First lines: ${lines.join(", ")}. ${example ?? ""}`, "warning")),
  warnings(report.warnings));
