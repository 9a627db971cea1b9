// Calls to the API. The types of their answers come from its OpenAPI document.

/** @import { ErrorModel, Replies } from "./wire" */
import { MINUTE } from "./format.js";
import { recall } from "./storage.js";
import { sentence } from "./words.js";

/** How long an answer is waited for. The reader is warned much sooner. */
const REQUEST_TIMEOUT = MINUTE;

export const UNREACHABLE = "The daemon cannot be reached.";

/** The daemon's answer to a request that it did not carry out. */
export class Refusal extends Error {
  /** @param {number} status @param {ErrorModel} problem */
  constructor(status, problem) {
    const first = problem.errors?.[0];
    super(first?.message ?? problem.detail ?? `the daemon answered with status ${status}`);
    this.status = status;
    this.field = first?.location?.replace(/^(body|query)\./, "") ?? "";
  }
}

/** @param {unknown} error */
export function explain(error) {
  if (error instanceof Refusal) return sentence(error.message);
  if (error instanceof Error && error.name === "TimeoutError") return "The daemon has not answered. It may still do what it was asked.";
  return UNREACHABLE;
}

/** For a catch: turns "not found" into undefined. @param {unknown} error */
export function unlessGone(error) {
  if (error instanceof Refusal && error.status === 404) return undefined;
  throw error;
}

/** The requests that have had no answer, oldest first. @type {Set<{since: number}>} */
const unanswered = new Set();

/** Returns for how long the oldest request has waited. */
export const longestWait = () => Date.now() - (unanswered.values().next().value?.since ?? Date.now());

/** @param {string} token */
export const authorization = (token) => ({ Authorization: `Bearer ${encodeURIComponent(token)}` });

/** @param {string} path @param {RequestInit} init @returns {Promise<Response>} */
async function request(path, init) {
  const token = recall("token");
  const waiting = { since: Date.now() };
  unanswered.add(waiting);
  const response = await fetch(`v1/${path}`, { ...init, headers: { ...init.headers, ...authorization(token) } }).finally(() => unanswered.delete(waiting));
  if (response.status === 401 && token !== recall("token")) return request(path, init); // another tab has signed in meanwhile
  if (!response.ok) throw new Refusal(response.status, await response.json().catch(() => ({})));
  return response;
}

/** @typedef {Record<string, string | number | boolean>} Query */

/**
 * @template {keyof Replies<string>} Method
 * @template {string} Path
 * @param {Method} method @param {Path} path @param {{query?: Query, body?: object, key?: string}} [options] with a key, a repeat does nothing
 * @returns {Promise<Replies<Path>[Method]>}
 */
export async function send(method, path, { query = {}, body, key } = {}) {
  const search = new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)]));
  const headers = { "Content-Type": "application/json", ...(key && { "Idempotency-Key": key }) };
  const response = await request(`${path}?${search}`, { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(REQUEST_TIMEOUT) });
  return JSON.parse((await response.text()) || "null");
}

/** @template {string} Path @param {Path} path @param {Query} [query] */
export const get = (path, query) => send("GET", path, { query });

export const getAgents = () => get("agents", { limit: 10_000 });

/** Returns a file's bytes with no type, so that no browser runs them. @param {number} id */
export const getFile = async (id) => new Blob([await (await request(`files/${id}`, {})).blob()], { type: "application/octet-stream" });

/** @param {string} id @returns {`schedules/${string}/${string}`} */
export function schedulePath(id) {
  const [agent = "", ...name] = id.split("/");
  return `schedules/${encodeURIComponent(agent)}/${encodeURIComponent(name.join("/"))}`;
}

/**
 * Reads the event stream until it ends. EventSource will not do, since it cannot send a token.
 * @param {AbortSignal} signal
 * @param {(type: string) => void} changed is given "connected", and then the type of each event
 */
export async function follow(signal, changed) {
  const { body } = await request("events/stream", { signal });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; (chunk = (await reader?.read())?.value) !== undefined; ) {
    const frames = (rest + chunk).split("\n\n");
    rest = frames.pop() ?? "";
    for (const lines of frames.map((frame) => frame.split("\n"))) {
      const data = lines.find((line) => line.startsWith("data: "))?.slice("data: ".length);
      if (data && !lines.includes("event: activity")) changed(JSON.parse(data).type ?? "connected");
    }
  }
}
