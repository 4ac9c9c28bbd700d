// Figures and text as people read them.

const LOCALE = "en";
const SHORT_TITLE = 40;

/** @param {number} value */
export const count = (value) => value.toLocaleString(LOCALE, { maximumFractionDigits: 0 });

/** @param {number} value */
export const figure = (value) => value.toLocaleString(LOCALE, { maximumSignificantDigits: 3 });

/**
 * With as many digits as its neighbours in a column.
 * @param {number} value
 */
export const decimal = (value) =>
  value.toLocaleString(LOCALE, { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1e3) return plural(bytes, "byte");
  return bytes < 1e6 ? `${figure(bytes / 1e3)} kB` : `${figure(bytes / 1e6)} MB`;
}

/**
 * The server's messages start in lower case.
 * @param {string} text
 */
export const sentence = (text) =>
  text.replace(/^[a-z](?=[a-z]*( |$))/, (initial) => initial.toUpperCase());

/** @param {string} title */
export function shorten(title) {
  const letters = [...title];
  return letters.length > SHORT_TITLE ? `${letters.slice(0, SHORT_TITLE - 1).join("")}…` : title;
}

/** @param {number} share */
export const percent = (share) =>
  share.toLocaleString(LOCALE, { style: "percent", maximumFractionDigits: 1 });

/** @param {number} value @param {string} noun */
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 1e-3) return `${figure(seconds * 1e6)} µs`;
  if (seconds < 1) return `${figure(seconds * 1e3)} ms`;
  return seconds < 120 ? `${figure(seconds)} s` : `${count(seconds / 60)} min`;
}

/** @param {string} time RFC 3339 */
export const moment = (time) =>
  new Date(time).toLocaleString(LOCALE, { dateStyle: "medium", timeStyle: "short" });
