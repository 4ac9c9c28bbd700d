// The API page: the server's own OpenAPI description, laid out for reading.

import { curl, get } from "./api.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { badge, card, codeBlock, hint, prose } from "./widgets.js";

/** @typedef {import("./types.js").Spec} Spec */
/** @typedef {import("./types.js").Schema} Schema */
/** @typedef {import("./types.js").Operation} Operation */

/** @type {Record<string, [who: string, variable: string]>} */
const CREDENTIALS = {
  browserToken: ["browser token", "KGREC_API_KEY"],
  apiKey: ["API key", "KGREC_API_KEY"],
  adminKey: ["admin key", "KGREC_ADMIN_KEY"],
};

/**
 * Puts what each $ref names in its place.
 * @param {any} spec
 * @returns {Spec}
 */
const withoutRefs = (spec) => JSON.parse(JSON.stringify(spec, (_, value) => {
  if (!value?.$ref) return value;
  const [, , group, name] = value.$ref.split("/");
  return spec.components[group][name];
}));

/** @param {Schema} schema @returns {string} */
function typeName({ type = "any", oneOf, items, nullable, enum: values }) {
  const names = values?.map((value) => JSON.stringify(value)) ?? oneOf?.map(typeName) ??
    [items ? `list of ${items.oneOf ? `(${typeName(items)})` : typeName(items)}` : type];
  return [...names, ...(nullable ? ["null"] : [])].join(" | ");
}

/** @param {Schema} schema */
const limits = ({ minimum, maximum, maxItems, default: fallback }) => [
  minimum !== undefined && maximum !== undefined && `${count(minimum)} to ${count(maximum)}`,
  maxItems && `up to ${count(maxItems)}`,
  fallback !== undefined && `default ${JSON.stringify(fallback)}`,
].filter(Boolean);

/**
 * @param {string} name
 * @param {Schema} schema
 * @param {boolean} isRequest only there does “required” ask something of the reader
 * @param {boolean} [required]
 * @returns {HTMLElement}
 */
function member(name, schema, isRequest, required) {
  const inner = members(schema, isRequest);
  return h("li", {},
    h("p", {}, h("code", {}, name),
      h("span", "type", [typeName(schema), ...limits(schema)].join(", ")),
      isRequest && required && badge("required")),
    schema.description && hint(prose(schema.description)),
    inner && h("details", {}, h("summary", {}, `Fields of ${name}`), inner));
}

/** @param {import("./types.js").Parameter} parameter */
const parameterMember = ({ name, schema, description, required }) =>
  member(name, { ...schema, description }, true, required);

/**
 * The fields of an object, or of the objects in a list.
 * @param {Schema} schema
 * @param {boolean} isRequest
 * @returns {HTMLElement | undefined}
 */
function members({ properties, required, items, oneOf }, isRequest) {
  const element = items ?? oneOf?.[0];
  if (!properties) return element && members(element, isRequest);
  return h("ul", "members", Object.entries(properties).map(([name, schema]) =>
    member(name, schema, isRequest, required?.includes(name))));
}

/**
 * @param {string} title
 * @param {import("./types.js").Body} body
 * @param {boolean} isRequest
 */
function bodySection(title, { description, content = {} }, isRequest) {
  const [type, media] = Object.entries(content)[0] ?? [];
  return h("div", {},
    h("h3", {}, title,
      type && h("span", "type", type === "application/json" ? typeName(media.schema) : type)),
    description && hint(prose(description)),
    media && members(media.schema, isRequest));
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Operation} operation
 * @param {string} key
 */
function example(method, path, { parameters = [], requestBody }, key) {
  const given = parameters.filter((parameter) => parameter.example !== undefined);
  const query = new URLSearchParams(given.filter((parameter) => parameter.in === "query")
    .map((parameter) => [parameter.name, `${parameter.example}`])).toString();
  const target = path.replace(/\{(\w+)\}/g, (_, name) =>
    `${given.find((parameter) => parameter.name === name)?.example}`);
  const body = requestBody && (requestBody.content?.["application/json"]?.example ?? "FILE");
  return codeBlock(curl(method, query ? `${target}?${query}` : target, key, body));
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Operation} operation
 */
function operationEntry(method, path, operation) {
  const { summary, description, parameters, requestBody, responses, security = [] } = operation;
  const [who, key] = security[0] ? CREDENTIALS[Object.keys(security[0])[0]] : ["anyone", ""];
  return h("details", "operation",
    h("summary", {}, h("span", `method ${method.toLowerCase()}`, method), h("code", {}, path),
      h("span", "hint", summary), badge(who)),
    h("div", "region",
      description && h("p", {}, prose(description)),
      example(method, path, operation, key),
      h("div", "halves",
        (parameters || requestBody) && h("div", "region",
          parameters && h("div", {}, h("h3", {}, "Parameters"),
            h("ul", "members", parameters.map(parameterMember))),
          requestBody && bodySection("Body", requestBody, true)),
        h("div", "region", Object.entries(responses).map(([status, response]) =>
          status !== "default" && bodySection(`Reply ${status}`, response, false))))));
}

/** @param {AbortSignal} signal */
async function draw(signal) {
  const spec = withoutRefs(await get("/openapi.json", signal));
  const groups = spec.tags.map(({ name, description }) => {
    const entries = Object.entries(spec.paths).flatMap(([path, methods]) =>
      Object.entries(methods).filter(([, { tags }]) => tags.includes(name))
        .map(([method, operation]) => operationEntry(method.toUpperCase(), path, operation)));
    return { entries, element: card(name, hint(description), h("div", {}, entries)) };
  });

  const search = h("input",
    { type: "search", placeholder: "Find a route or a field", "aria-label": "Find" });
  const nothing = h("p", { class: "hint", hidden: true }, "No route mentions that.");
  search.oninput = () => {
    const text = search.value.trim().toLowerCase();
    for (const { entries, element } of groups) {
      for (const entry of entries) entry.hidden = !entry.textContent?.toLowerCase().includes(text);
      element.hidden = entries.every((entry) => entry.hidden);
    }
    nothing.hidden = groups.some(({ element }) => !element.hidden);
  };
  return [
    card("Basics",
      spec.info.description.split("\n\n").map((paragraph) => h("p", {}, prose(paragraph))),
      h("details", {}, h("summary", {}, "Fields of an error"),
        bodySection("Reply 4xx or 5xx", spec.components.responses.Problem, false)),
      hint("Generate a client from ", h("a", { href: "openapi.yaml" }, "openapi.yaml"), ".")),
    search, nothing,
    ...groups.map(({ element }) => element),
  ];
}

/** @type {import("./types.js").Page} */
export const referencePage = {
  title: "API",
  lead: "Every route of this server. The console uses nothing else.",
  public: true,
  draw,
};
