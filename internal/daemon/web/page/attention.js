// What needs the operator, each with what to do about it.

/** @import { Child } from "./dom.js" */
/** @import { Approval, Concern } from "./wire" */
import { action, resumeButton } from "./actions.js";
import { go, to } from "./address.js";
import { schedulePath, send } from "./api.js";
import { openApproval } from "./approvals.js";
import { byId, h, patch } from "./dom.js";
import { count, relative } from "./format.js";
import { redraw } from "./state.js";

const SHOWN_AT_FIRST = 3;

let expanded = false;

const sign = () => h("span.sign", { "aria-hidden": "true" }, "!");

/** @param {Approval[]} approvals @param {Concern[]} concerns */
export function drawAttention(approvals, concerns) {
  const total = approvals.length + concerns.length;
  const toggle = () => ((expanded = !expanded), redraw());
  document.title = total ? `(${total}) rouse` : "rouse";
  patch(byId("attention"),
    total === 0
      ? h("p.calm", {}, h("span.tick"), "Nothing needs your attention.")
      : h("div.card", {},
          h("header", {},
            h("h2", {}, "Needs attention"), h("span.badge.failed", {}, String(total)),
            concerns.length > SHOWN_AT_FIRST &&
              h("div.controls", {}, h("button.quiet", { "aria-expanded": String(expanded), onclick: toggle }, expanded ? "Show fewer" : `Show all ${total}`))),
          h("ul.concerns", {},
            approvals.map((approval) => h("li.held", { key: `approval ${approval.id}` }, sign(), openApproval(approval))),
            (expanded ? concerns : concerns.slice(0, SHOWN_AT_FIRST)).map(entry))));
}

/** @param {Concern} concern */
function entry(concern) {
  const { kind, agent, schedule, channel, turn, since, until, reason } = concern;
  const { tone, title, remedies } = describe(concern);
  const when = until ? `goes on ${relative(until)}` : since && relative(since);
  const details = turn ? to.turn(turn) : schedule ? to.schedule(schedule) : agent && to.agent(agent);
  return h(`li.${tone}`, { key: [kind, agent, schedule, channel, kind === "held" ? reason : ""].join() },
    sign(),
    h("div.lead", {}, h("p", {}, h("b", {}, title), " ", when && h("span.hint.when", {}, when)), reason && h("p.hint.reason", { dir: "auto" }, reason)),
    h("div.actions", {}, details && h("button.quiet", { key: "details", onclick: () => go(details) }, "Details"), remedies));
}

/** @param {Concern} concern @returns {{tone: "failed" | "held", title: string, remedies?: Child[]}} */
function describe({ kind, agent = "", schedule = "", channel = "", count: n }) {
  const messages = count(n, "message");
  const subject = schedule || agent;
  const failures = { query: { schedule: schedule || "none" } };
  const resend = action("Send again", channel, () => send("POST", `channels/${encodeURIComponent(channel)}/retry`), `Sending to ${channel} again.`);
  switch (kind) {
    case "undelivered":
      return { tone: "failed", title: `${count(n, "delivery", "deliveries")} did not reach ${channel}`, remedies: [resend] };
    case "channel":
      return { tone: "held", title: `${channel} is failing`, remedies: [n > 0 && resend] };
    case "suspended":
      return {
        tone: "failed",
        title: `${schedule} is paused after ${count(n, "failure")}`,
        remedies: [resumeButton(schedule, schedulePath(schedule))],
      };
    case "failed":
      return {
        tone: "failed",
        title: schedule ? `${schedule} failed${n > 1 ? ` ${n} times` : ""}` : `${agent} failed on ${messages}`,
        remedies: [
          action("Dismiss", subject, () => send("POST", `agents/${agent}/dismiss`, failures), "Dismissed.", { question: `Give up for good what ${subject} failed on?`, look: "quiet" }),
          action("Retry", subject, () => send("POST", `agents/${agent}/retry`, failures), (queued) => `Queued ${count(queued.count, "message")} again.`),
        ],
      };
    case "held":
      return { tone: "held", title: `${subject} has ${messages} held at a limit` };
    case "retrying":
      return { tone: "held", title: `${subject} failed and will be retried` };
    case "paused":
      return {
        tone: "held",
        title: `${agent} is paused with ${messages} waiting`,
        remedies: [resumeButton(agent, `agents/${agent}`)],
      };
  }
}
