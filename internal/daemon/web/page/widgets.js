// The small pieces that several parts of the page are made of.

/** @import { Child } from "./dom.js" */
/** @import { Agent, Mark, Occurrence, Usage } from "./wire" */
import { isLost } from "./contact.js";
import { h } from "./dom.js";
import { amount, duration, epoch, now, number, relative } from "./format.js";

/** @typedef {Mark["kind"]} Kind */

/** @type {Record<Kind | Occurrence["fate"], string>} */
export const kindNames = {
  running: "Running",
  ok: "Answered",
  answered: "Answered",
  sending: "Being sent",
  undelivered: "Undelivered",
  silent: "Silent",
  failed: "Failed",
  stopped: "Stopped",
  interrupted: "Interrupted",
  skipped: "Skipped",
  missed: "Missed",
  held: "Held",
  released: "Held at first",
  gated: "Check found nothing",
  dropped: "Dropped",
  coming: "Coming",
  retrying: "Will be retried",
  waiting: "Waiting",
  paused: "Paused",
  resumed: "Resumed",
  removed: "Removed",
};

/** Reports whether a kind tells why something did not run when it was due. @param {Kind} kind */
export const isPassedOver = (kind) => ["skipped", "missed", "held", "released", "gated", "dropped"].includes(kind);

/** @param {string} tone a class that sets a colour @param {string} text */
export const badge = (tone, text) => h(`span.badge.${tone}`, {}, text);

/** @param {keyof typeof kindNames} kind */
export const kindBadge = (kind) => (kind === "running" && isLost() ? badge("silent", "Was running") : badge(kind, kindNames[kind]));

/** @param {string} href @param {...Child} content */
export const link = (href, ...content) => h("a", { href }, ...content);

/**
 * An entry of a list, which is a link if it has an address.
 * @param {string | undefined} href @param {Child[]} lead @param {Child[]} trail
 */
export const row = (href, lead, trail) => h(href ? "a.row" : "div.row", { href }, h("span.lead", {}, lead), h("span.trail", {}, trail));

/** Names a schedule, with its title if it has one. @param {string} id @param {string} [title] */
export const titled = (id, title) => h("b", {}, title ? [h("bdi", {}, title), " ", h("span.hint", {}, id)] : id);

/** @param {Usage} usage */
export const cost = ({ inputTokens, outputTokens, usd }) =>
  [usd > 0 && amount("usd", usd), inputTokens + outputTokens > 0 && `${number(inputTokens)} tokens in, ${number(outputTokens)} out`].filter(Boolean).join(" · ");

/**
 * Buttons of which one is chosen.
 * @template T
 * @param {string} label @param {[T, string][]} choices @param {T} chosen @param {(value: T) => void} choose
 */
export const segments = (label, choices, chosen, choose) =>
  h("div.segments", { role: "group", "aria-label": label },
    choices.map(([value, text]) => h("button", { "aria-pressed": String(value === chosen), onclick: () => choose(value) }, text)));

/** Lists the names that have a value. @param {Record<string, Child>} values */
export const facts = (values) =>
  h("dl.facts", {}, Object.entries(values).flatMap(([name, value]) => (value ? [h("dt", { key: name }, name), h("dd", { key: name }, value)] : [])));

/** @param {string} title @param {...(Child | Child[])} content */
export const section = (title, ...content) => h("section", { key: title }, h("h3", {}, title), ...content);

/** Shows text that someone else wrote, as it is. @param {string} text */
export const quote = (text) => h("div.quote", { dir: "auto" }, text);

/** Words how an agent stands. @param {Agent} agent */
export function agentStatus(agent) {
  if (agent.turn) return isLost() ? "was running" : agent.approvals ? "waits for approval" : `running for ${duration(now() - epoch(agent.turn.startedAt))}`;
  if (agent.paused) return agent.queued ? `paused · ${agent.queued} waiting` : "paused";
  if (agent.hold) return `held · resumes ${relative(agent.hold.until)}`;
  if (agent.retryAt) return `${agent.state === "held" ? "held · resumes" : "retries"} ${relative(agent.retryAt)}`;
  if (agent.queued) return `${agent.queued} waiting`;
  return agent.nextAt ? `wakes ${relative(agent.nextAt)}` : "nothing scheduled";
}
