// One turn in full: its answer, prompt, transcript, cost and delivery.

/** @import { Source } from "./drawer.js" */
/** @import { Block, Delivery, Message, TurnDetail } from "./wire" */
import { action } from "./actions.js";
import { go, to } from "./address.js";
import { get, send } from "./api.js";
import { openApproval } from "./approvals.js";
import { isLost, lastKnown } from "./contact.js";
import { h } from "./dom.js";
import { fileList } from "./files.js";
import { count, duration, epoch, instant, SECOND } from "./format.js";
import { formatted } from "./formatted.js";
import { Transcript } from "./transcript.js";
import { advice, chainOf, fate } from "./why.js";
import { badge, cost, facts, kindBadge, link, quote, section, titled } from "./widgets.js";

/** @param {number} id @returns {Source} */
export function turnSheet(id) {
  const transcript = new Transcript(id);
  /** @type {Block[] | undefined} */
  let blocks;
  return async () => {
    const turn = await get(`turns/${id}`);
    const running = turn.status === "running";
    const [why, approvals] = await Promise.all([
      get("why", { id: `#${id}` }),
      running ? get("approvals", { agent: turn.agent }) : { items: [] },
      transcript.grow(),
      turn.answer && !blocks && get(`turns/${id}/answer`).then((answer) => (blocks = answer.blocks)),
    ]);
    return () => {
      const steps = transcript.draw(turn.answer);
      return {
        title: turn.agent,
        suffix: ` · turn ${id}`,
        badge: kindBadge(outcome(turn)),
        grow: running ? () => transcript.grow() : undefined,
        body: [
          turn.reason && h(`p.callout.${turn.status}`, { dir: "auto" }, turn.reason),
          ...approvals.items.filter((approval) => approval.turn === id).map(openApproval),
          h("div.actions", { key: "actions" }, controls(turn)),
          answer(turn, blocks),
          figures(turn),
          section("Prompt", turn.messages.map((m) => message(id, m)),
            turn.prompt && h("details", {}, h("summary", {}, "As the model got it"), quote(turn.prompt))),
          steps && section(running ? "So far" : "Transcript", steps),
          !running && section("Delivery", deliveries(turn)),
          !running && why.occurrences.length > 0 && section("What became of it", why.occurrences.map(fate)),
          !running && advice(why),
          chainOf(why.chain),
        ],
      };
    };
  };
}

/** Returns a turn's status, unless its answer has not got through. @param {TurnDetail} turn */
function outcome({ status, deliveries }) {
  const states = deliveries.filter((d) => d.kind === "answer").map((d) => d.state);
  return states.includes("undelivered") ? "undelivered" : states.includes("pending") ? "sending" : status;
}

/** @param {TurnDetail} turn */
function controls({ id, agent, status, messages, deliveries, retriedIn }) {
  const lost = deliveries.filter((d) => d.state === "undelivered");
  const stop = () => send("POST", `agents/${agent}/stop`, { query: { turn: id } });
  const resend = () => Promise.all(lost.map((d) => send("POST", `channels/${encodeURIComponent(d.id)}/retry`)));
  return [
    status === "running" && action("Stop", id, stop, `Stopped turn ${id}.`, { question: `Stop turn ${id} of ${agent}?`, look: "danger" }),
    messages.some((m) => m.retriable) && action("Retry", id, () => send("POST", `turns/${id}/retry`), "Queued again."),
    !!retriedIn && h("button", { key: "retried", onclick: () => go(to.turn(retriedIn)) }, `Retried in turn ${retriedIn}`),
    lost.length > 0 && action("Send again", id, resend, "Sending it again."),
  ];
}

/** @param {TurnDetail} turn @param {Block[]} [blocks] */
function answer({ id, agent, status, files }, blocks) {
  if (!blocks && !files) return status === "ok" && section("Answer", h("p.hint", {}, `${agent} had nothing to add.`));
  return section(status === "ok" ? "Answer" : "What it wrote, which was not sent", blocks && formatted(id, blocks), fileList(id, files));
}

/** @param {TurnDetail} turn */
function figures({ agent, status, startedAt, endedAt, crashed, attempt, conversation, usage, tree }) {
  const running = status === "running";
  const took = epoch(endedAt ?? lastKnown()) - epoch(startedAt);
  const length = !running && took < SECOND ? `${took} ms` : duration(took);
  return facts({
    Agent: link(to.agent(agent), agent),
    Started: instant(startedAt),
    [!running ? "Took" : isLost() ? "Had run for" : "Running for"]: !crashed ? length : took < SECOND ? "Not known" : `At least ${length}`,
    Attempt: attempt > 1 && String(attempt),
    Conversation: conversation,
    Cost: !running && (cost(usage) || "None reported"),
    "Working tree": tree && [tree.path, tree.commits > 0 && `${count(tree.commits, "commit")} on ${tree.branch}`, tree.unsaved].filter(Boolean).join("\n"),
  });
}

/** @param {number} turn @param {Message} m */
function message(turn, m) {
  const origin = { wakeup: ["Wakeup from ", link(to.schedule(m.schedule), titled(m.schedule, m.title))], result: "A worker's result", user: `Message on ${m.channel}` }[m.source];
  return h("div.message", {},
    h("p.hint", {}, origin, m.sender && [" from ", h("bdi", {}, m.sender)], ` · ${m.trust} trust`),
    m.body && quote(m.body),
    m.enclosed && h("details", {}, h("summary", {}, "What came with it"), quote(m.enclosed)),
    fileList(turn, m.files));
}

/** @type {Record<Delivery["state"], [string, string]>} */
const deliveryBadges = { delivered: ["ok", "Delivered"], pending: ["held", "Pending"], undelivered: ["failed", "Undelivered"] };

/** @param {TurnDetail} turn */
function deliveries(turn) {
  const local = turn.channels.filter((channel) => !turn.deliveries.some((d) => d.kind === "answer" && d.channel === channel));
  if (local.length + turn.deliveries.length === 0) return h("p.hint", {}, "Nothing was sent.");
  return h("ul.deliveries", {},
    local.map((channel) => h("li", {}, h("span", {}, `The answer, to ${channel}`), badge("silent", "In the history"))),
    turn.deliveries.map((d) =>
      h("li", {}, h("span", {}, `The ${d.kind}, to ${d.channel}`), badge(...deliveryBadges[d.state]),
        d.error && h("p.hint", {}, `After ${count(d.attempts, "attempt")}: ${d.error}`))));
}
