// Calls the public API with the admin key, which is kept for this tab only. Paths are relative, so
// the console also works under a proxy's prefix.

const KEY = "kgrec-admin-key";

export const hasKey = () => sessionStorage.getItem(KEY) !== null;

/** Fires `change` when the key is forgotten. */
export const session = new EventTarget();

export function signOut() {
  sessionStorage.removeItem(KEY);
  session.dispatchEvent(new Event("change"));
}

const authorization = (key = sessionStorage.getItem(KEY)) => `Bearer ${key}`;

class Problem extends Error {
  /**
   * @param {number} status 0 when there was no reply
   * @param {string} body
   */
  constructor(status, body = "") {
    super(status ? `The server answered with status ${status}.` : "The server cannot be reached.");
    this.status = status;
    try {
      this.message = JSON.parse(body).detail ?? this.message;
    } catch {
      // A proxy's error page is no problem document.
    }
  }
}

/** @param {string} path @param {RequestInit} request */
const reach = (path, request) => fetch(`.${path}`, request).catch((error) => {
  throw request.signal?.aborted ? error : new Problem(0);
});

/**
 * Keeps a key if the server takes it for the admin's.
 * @param {string} key
 */
export async function signIn(key) {
  const refusal = new Error("That is not this server's admin key.");
  if (/[^ -~]/.test(key)) throw refusal; // no header can carry it
  const response = await reach("/admin/jobs", { headers: { Authorization: authorization(key) } });
  if (response.status === 401 || response.status === 403) throw refusal;
  sessionStorage.setItem(KEY, key);
}

/**
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 * @param {AbortSignal} [signal]
 */
export async function send(method, path, body, signal) {
  const headers = { Authorization: authorization(), "Content-Type": "application/json" };
  const response = await reach(path, { method, headers, signal, body: JSON.stringify(body) });
  if (response.status === 401 && hasKey()) signOut(); // the server's key has changed
  if (!response.ok) throw new Problem(response.status, await response.text());
  return response;
}

/** @type {(...request: Parameters<typeof send>) => Promise<any>} */
export const call = async (...request) => (await send(...request)).json();

/** @param {string} path @param {AbortSignal} [signal] */
export const get = (path, signal) => call("GET", path, undefined, signal);

/** @param {AbortSignal} signal @returns {Promise<import("./types.js").Split | null>} */
export const latestSplit = (signal) => get("/admin/split", signal).catch((error) => {
  if (error instanceof Problem && error.status === 404) return null;
  throw error;
});

/**
 * Posts a file. Only XMLHttpRequest tells how much has been sent.
 * @param {string} path
 * @param {File} file
 * @param {(fraction: number) => void} onProgress
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export function upload(path, file, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `.${path}`);
    request.setRequestHeader("Authorization", authorization());
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onabort = () => reject(signal?.reason);
    request.onerror = () => reject(new Problem(0));
    request.onload = () => {
      if (request.status === 200) resolve(request.responseText);
      else reject(new Problem(request.status, request.responseText));
    };
    signal?.addEventListener("abort", () => request.abort());
    request.send(file);
  }).then(JSON.parse);
}

/**
 * Gives a new signal at each call, and aborts the one before: only the latest request counts.
 * @param {AbortSignal} [page] aborts the latest too
 */
export function latestOnly(page) {
  let controller = new AbortController();
  page?.addEventListener("abort", () => controller.abort());
  return () => {
    controller.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

/**
 * A request as a shell command. It names the key's variable, never the key.
 * @param {string} method
 * @param {string} path
 * @param {string} keyVariable empty for a route that needs none
 * @param {unknown} [body] JSON, or the name of a file
 */
export function curl(method, path, keyVariable, body) {
  const quote = (/** @type {string} */ word) => `'${word.replaceAll("'", "'\\''")}'`;
  const implied = body ? "POST" : "GET";
  const url = new URL(`.${path}`, location.href).href;
  return [
    `curl ${method === implied ? "" : `-X ${method} `}${quote(url)}`,
    keyVariable && `-H "Authorization: Bearer $${keyVariable}"`,
    typeof body === "string" && `--data-binary @${body}`,
    typeof body === "object" && `-d ${quote(JSON.stringify(body))}`,
  ].filter(Boolean).join(" \\\n  ");
}
