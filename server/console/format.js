// Figures as people read them.

const LOCALE = "en";

/** @param {number} value */
export const count = (value) => value.toLocaleString(LOCALE, { maximumFractionDigits: 0 });

/** @param {number} value */
export const figure = (value) => value.toLocaleString(LOCALE, { maximumSignificantDigits: 3 });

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
