// Requests to web/api.py.

const PATIENCE_MS = 20_000;
const MOST_KEPT_ALIVE = 30_000;

export const UNREACHABLE = 0;
export const OTHER_PROJECT = 409;

export class RequestError extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error */
export function statusOf(error) {
  return error instanceof RequestError ? error.status : null;
}

/** @param {string} route @param {Record<string, string | number | boolean>} query @returns {Promise<any>} */
export function get(route, query) {
  const parameters = new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)]));
  return request(`${route}?${parameters}`, {}, (response) => response.json());
}

/**
 * A small request that is `lasting` goes on after its tab closes.
 * @param {string} route @param {object} message
 */
export function post(route, message, { lasting = false } = {}) {
  const body = JSON.stringify(message);
  const keepalive = lasting && body.length < MOST_KEPT_ALIVE;
  const headers = { "Content-Type": "application/json" };
  return request(route, { method: "POST", headers, body, keepalive }, (response) => response.json());
}

/** @param {string} name */
export function getImage(name) {
  return request(`images/${name}`, {}, (response) => response.blob());
}

/** @param {number} frame */
export function getRaw(frame) {
  return request(`frames/${frame}/raw`, {}, async (response) => new Float32Array(await response.arrayBuffer()));
}

/** @param {number} frame */
export function getColour(frame) {
  return request(`frames/${frame}/colour`, {}, (response) => response.blob());
}

/** crypto.randomUUID is missing from pages that a team reaches over plain HTTP. */
export function newKey() {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(16).padStart(8, "0")).join("");
}

/** @template T @param {string} route @param {RequestInit} options @param {(response: Response) => Promise<T>} read */
async function request(route, options, read) {
  let response, text;
  try {
    response = await fetch(`/api/${route}`, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
    if (response.ok) return await read(response);
    const isJson = response.headers.get("Content-Type") === "application/json";
    text = isJson ? (await response.json()).error : (await response.text()).slice(0, 200);
  } catch {
    response = null;
  }
  if (!response || response.status > 501) throw new RequestError(UNREACHABLE, "The server can't be reached.");
  throw new RequestError(response.status, text);
}
