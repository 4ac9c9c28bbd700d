// Traffic and latency, read from the Prometheus text of /metrics.

import { send } from "./api.js";
import { lineChart } from "./charts.js";
import { h, region } from "./dom.js";
import { count, duration } from "./format.js";
import { card, hint, table } from "./widgets.js";

/**
 * @typedef {object} Route
 * @property {string} name
 * @property {number} requests
 * @property {number} refused
 * @property {number} failed
 * @property {Map<number, number>} buckets how many requests took at most so many seconds
 */

const BUCKET = /^kgrec_request_duration_seconds_bucket\{(.*)\} (\S+)$/gm;
const SERVICE_ROUTE = /^\/(recommend|similar|predict|events)$/;
const CHARTED_READINGS = 90;

/**
 * The routes that a site's visitors wait for.
 * @param {string} metrics
 */
function parseRoutes(metrics) {
  /** @type {Record<string, Route>} */
  const routes = {};
  for (const [, labels, value] of metrics.matchAll(BUCKET)) {
    const { route: name, method, status, le } =
      Object.fromEntries([...labels.matchAll(/(\w+)="(.*?)"/g)].map((pair) => pair.slice(1)));
    if (method !== "POST" || !SERVICE_ROUTE.test(name)) continue;
    routes[name] ??= { name, requests: 0, refused: 0, failed: 0, buckets: new Map() };
    const route = routes[name];
    if (le !== "+Inf") {
      route.buckets.set(Number(le), (route.buckets.get(Number(le)) ?? 0) + Number(value));
      continue;
    }
    route.requests += Number(value);
    if (status.startsWith("4")) route.refused += Number(value);
    if (status.startsWith("5")) route.failed += Number(value);
  }
  return Object.values(routes);
}

/**
 * A histogram gives a bound on a quantile, and no more.
 * @param {Route} route
 * @param {number} share
 */
function quantile({ requests, buckets }, share) {
  const bound = [...buckets].find(([, within]) => within >= share * requests)?.[0];
  return bound ? `≤ ${duration(bound)}` : `> ${duration(Math.max(...buckets.keys()))}`;
}

/** @param {{routes: Route[], rates: number[], seconds: number}} traffic */
const draw = ({ routes, rates, seconds }) =>
  card("Traffic", routes.length === 0
    ? hint("No recommendations or events have been requested since the server started.")
    : h("div", "halves",
      table(routes, [
        ["Since start", ({ name }) => h("code", {}, name), "tight"],
        ["Requests", ({ requests }) => count(requests), "number"],
        ["4xx", ({ refused }) => count(refused), "number wide-only"],
        ["5xx", ({ failed }) => count(failed), "number wide-only"],
        ["Median", (route) => quantile(route, 0.5), "number"],
        ["p99", (route) => quantile(route, 0.99), "number"],
      ]),
      lineChart("Requests a second", rates.length > 0 ? rates : [0],
        [seconds ? `${duration(seconds)} ago` : "", "now"], 0)));

/**
 * Each refresh adds one reading to the chart.
 * @param {AbortSignal} signal
 */
export function trafficCard(signal) {
  const { element, show } = region(draw);
  /** @type {{time: number, total: number}[]} */
  let readings = [];
  async function refresh() {
    const routes = parseRoutes(await (await send("GET", "/metrics", undefined, signal)).text());
    const time = performance.now() / 1000;
    const total = routes.reduce((sum, route) => sum + route.requests, 0);
    readings = [...readings, { time, total }].slice(-CHARTED_READINGS);
    // A restart of the server sets its counters back.
    const rates = readings.slice(1).map((later, index) =>
      Math.max(0, later.total - readings[index].total) / (later.time - readings[index].time));
    show({ routes, rates, seconds: Math.round(time - readings[0].time) });
  }
  return { element, refresh };
}
