// Calls the public API with the admin key, which is kept for this tab only. Paths are relative, so
// the console also works under a proxy's prefix.

const KEY = "kgrec-admin-key";

export const hasKey = () => sessionStorage.getItem(KEY) !== null;

/** @param {string} key */
export const keepKey = (key) => sessionStorage.setItem(KEY, key);

export const forgetKey = () => sessionStorage.removeItem(KEY);

const authorization = () => `Bearer ${sessionStorage.getItem(KEY)}`;

export class Problem extends Error {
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

/**
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 * @param {AbortSignal} [signal]
 */
export async function send(method, path, body, signal) {
  const headers = { Authorization: authorization(), "Content-Type": "application/json" };
  const request = new Request(`.${path}`, { method, headers, signal, body: JSON.stringify(body) });
  const response = await fetch(request).catch((error) => {
    throw signal?.aborted ? error : new Problem(0);
  });
  if (!response.ok) throw new Problem(response.status, await response.text());
  return response;
}

/** @type {(...request: Parameters<typeof send>) => Promise<any>} */
export const call = async (...request) => (await send(...request)).json();

/** @param {string} path @param {AbortSignal} [signal] */
export const get = (path, signal) => call("GET", path, undefined, signal);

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
      if (request.status === 200) resolve(JSON.parse(request.responseText));
      else reject(new Problem(request.status, request.responseText));
    };
    signal?.addEventListener("abort", () => request.abort());
    request.send(file);
  });
}

/** Gives a new signal at each call, and aborts the one before: only the latest request counts. */
export function latestOnly() {
  let controller = new AbortController();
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
