// The HTTP interface. Addresses are relative to this file, so a proxy may add a prefix.

const ROOT = new URL("../v1/", import.meta.url);
const PATIENCE_MS = 30_000;

/** `status` is 0 if there was no answer. */
export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Kept until the tab closes. Where a browser refuses storage, until the page reloads. */
export function tabSetting(name) {
  let value = null;
  const stored = (use) => {
    try {
      return use(sessionStorage, `earlyrisk ${ROOT.pathname} ${name}`);
    } catch {
      return null;
    }
  };
  return {
    get: () => value ?? stored((storage, entry) => storage.getItem(entry)),
    set(next) {
      value = next;
      stored((storage, entry) => (next ? storage.setItem(entry, next) : storage.removeItem(entry)));
    },
  };
}

export const key = tabSetting("key");

/** `path` is a list of segments, which may be any text. */
export async function request(method, path, { query = {}, body, signal } = {}) {
  const url = new URL(path.map(encodeURIComponent).join("/"), ROOT);
  for (const [name, value] of Object.entries(query)) {
    if (value != null && value !== "") url.searchParams.set(name, value);
  }
  const headers = {
    ...(body && { "Content-Type": "application/json" }),
    ...(key.get() && { Authorization: `Bearer ${key.get()}` }),
  };
  const limit = AbortSignal.any([AbortSignal.timeout(PATIENCE_MS), ...(signal ? [signal] : [])]);
  let response, text;
  try {
    response = await fetch(url, { method, headers, body: JSON.stringify(body), signal: limit });
    text = await response.text();
  } catch {
    signal?.throwIfAborted();
    throw new ApiError(0, "The server does not answer.");
  }
  if (response.status === 401) dispatchEvent(new Event("key-needed"));
  return answerOf(response, text);
}

export function get(path, query, signal) {
  return request("GET", path, { query, signal });
}

/** A post id. `crypto.randomUUID` is missing from pages served over plain HTTP. */
export function randomId(bytes = 12) {
  const values = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(values, (value) => value.toString(16).padStart(2, "0")).join("");
}

function answerOf({ ok, status, headers }, text) {
  const answer = headers.get("Content-Type")?.includes("json") && text ? JSON.parse(text) : null;
  if (ok && (answer || status === 204)) return answer;
  throw new ApiError(
    status,
    answer?.detail ?? `The server gave no usable answer (HTTP ${status}).`,
  );
}
