// The timeline: a lane for each agent, with what ran to the left of now and what is coming to the right.

/** @import { Time } from "./format.js" */
/** @import { Board } from "./state.js" */
/** @import { Kind } from "./widgets.js" */
/** @import { Agent, Lane, Mark } from "./wire" */
import { go, to } from "./address.js";
import { ticks } from "./axis.js";
import { lastKnown } from "./contact.js";
import { byId, h, patch } from "./dom.js";
import { count, epoch, instant, now, weekday } from "./format.js";
import { markAddress } from "./moments.js";
import { changeView, LANES_PER_PAGE, matching, spans, view } from "./state.js";
import { remember } from "./storage.js";
import { agentStatus, isPassedOver, kindNames, segments } from "./widgets.js";

/** How close to the word "Now" a tick's label may come, in pixels. */
const NOW_CLEARANCE = 48;

/** @type {[Kind, string][]} */
const legend = [["ok", "Answered"], ["silent", "Silent"], ["failed", "Failed"], ["undelivered", "Undelivered"], ["stopped", "Cut short"], ["running", "Running"], ["skipped", "Skipped or held"], ["coming", "Coming"]];

const axis = byId("axis");
const lanes = byId("lanes");

/** Where a bar that began before the view is cut off, as a share of the track. */
const LEFT_EDGE = -0.01;

/** The mark that last had the focus, until anything else outside a dialog has it. @type {{mark: HTMLElement, lane: Element | null} | undefined} */
let focus;

addEventListener("focusin", ({ target }) => {
  if (!(target instanceof HTMLElement) || target.closest("dialog")) return;
  focus = target.matches(".mark") ? { mark: target, lane: target.closest(".lane") } : undefined;
});
addEventListener("pointerdown", ({ target }) => target instanceof Element && !target.closest("dialog, .mark") && (focus = undefined));

/** If the focused mark is gone, such as a wakeup that has fired, focuses the one nearest in time. */
function keepFocus() {
  if (!focus || focus.mark.isConnected || document.querySelector("dialog[open]")) return;
  const then = Number(focus.mark.dataset.at);
  const distance = (/** @type {HTMLElement} */ mark) => Math.abs(Number(mark.dataset.at) - then);
  const [head, ...marks] = focus.lane?.querySelectorAll("button") ?? [];
  (marks.sort((a, b) => distance(a) - distance(b))[0] ?? head)?.focus({ preventScroll: true });
}

/** Returns how many marks fit side by side, each large enough to hit. */
export function slots() {
  const pitch = matchMedia("(pointer: coarse)").matches ? 11 : 9;
  return Math.min(Math.max(Math.floor((axis.clientWidth || innerWidth) / pitch), 10), 500);
}

/** @param {Board} board @param {Agent[]} agents */
export function drawTimeline(board, agents) {
  const grid = ticks(board.from, board.span, axis.clientWidth).map(({ at, label }) => ({ at, label, x: (at - board.from) / board.span }));
  const running = agents.filter((agent) => agent.turn).length;
  patch(byId("summary"), count(agents.length, "agent"), running > 0 && ` · ${running} running`);
  patch(byId("controls"), controls());
  patch(byId("days"), [...new Set([board.from, board.from + board.span].map((at) => weekday(at)))].join(" – "));
  patch(axis,
    h("div.layer", {}, grid.map(({ at, label, x }) => h("span.label", { key: at, "data-at": at, style: `--x: ${x}` }, label))),
    h("span.now", {}, "Now"));
  patch(lanes,
    h("div.lane.backdrop", { key: "/backdrop" }, h("div"),
      h("div.track", {}, h("div.future"), h("div.layer", {}, grid.map(({ at, x }) => h("i", { key: at, style: `--x: ${x}` }))))),
    board.lanes.map((lane) => drawLane(lane, board)),
    board.lanes.length === 0 && h("p.empty", {}, agents.length ? "No agent has such a name." : "The config has no agents."));
  patch(byId("legend"),
    legend.map(([kind, name]) => h("span", {}, h(`i.${shapeOf(kind)}.${kind}`), name)),
    board.partial && h("span", {}, "Only the soonest schedules are shown."),
    pager(matching(agents).length));
}

/** Moves the timeline on with the clock, without building it again. @param {Board} board @param {Agent[]} agents */
export function advanceTimeline(board, agents) {
  const present = (now() - board.from) / board.span;
  const drift = board.moving ? present - 0.5 : 0;
  byId("timeline").style.cssText = `--present: ${present}; --known: ${(lastKnown() - board.from) / board.span}; --drift: ${drift}`;
  keepFocus();
  for (const label of axis.querySelectorAll(".label")) {
    const x = (Number(label.getAttribute("data-at")) - board.from) / board.span;
    const room = Math.min(Math.abs(x - present), 2 * (x - drift), 2 * (1 - x + drift)) * axis.clientWidth;
    label.classList.toggle("covered", room < NOW_CLEARANCE);
  }
  const agentsById = new Map(agents.map((agent) => [agent.id, agent]));
  for (const head of lanes.querySelectorAll(".head")) {
    const agent = agentsById.get(head.parentElement?.dataset.key ?? "");
    if (agent) patch(head, h(`i.dot.${agent.state}`), h("b", {}, agent.id), h("span.hint", {}, agentStatus(agent)));
  }
  return drift;
}

function controls() {
  const shift = (/** @type {number} */ by) => () => changeView({ centre: (view.centre || now()) + (by * view.span) / 2 });
  return [
    h("div.segments", { key: "move", role: "group", "aria-label": "Move" },
      h("button", { "aria-label": "Earlier", onclick: shift(-1) }, h("span.chevron.left")),
      h("button", { "aria-pressed": String(!view.centre), onclick: () => changeView({ centre: 0 }) }, "Now"),
      h("button", { "aria-label": "Later", onclick: shift(1) }, h("span.chevron"))),
    segments("Span", spans, view.span, (span) => (remember("span", String(span)), changeView({ span }))),
  ];
}

/** @param {number} total */
function pager(total) {
  const first = view.page * LANES_PER_PAGE;
  const last = Math.min(first + LANES_PER_PAGE, total);
  return total > LANES_PER_PAGE && h("div.controls", {},
    `${first + 1}–${last} of ${total}`,
    h("div.segments", {},
      h("button", { "aria-label": "Previous agents", disabled: first === 0, onclick: () => changeView({ page: view.page - 1 }) }, h("span.chevron.left")),
      h("button", { "aria-label": "Next agents", disabled: last === total, onclick: () => changeView({ page: view.page + 1 }) }, h("span.chevron"))));
}

/** @param {Kind} kind */
const shapeOf = (kind) => (kind === "coming" ? "ring" : isPassedOver(kind) ? "diamond" : "pillar");

/**
 * Returns where each mark begins, as a share of the track. Marks of neighbouring slots
 * may be a moment apart, so each makes way for those of its shape that are nearer to now.
 * @param {Mark[]} marks @param {(time: Time | number) => number} place @param {number} pitch
 */
function spread(marks, place, pitch) {
  const present = place(now());
  const edge = { ring: present - pitch * 0.75, diamond: present, pillar: present };
  const outwards = [...marks.filter(({ kind }) => kind !== "coming").reverse(), ...marks.filter(({ kind }) => kind === "coming")];
  return new Map(outwards.map((mark) => {
    const shape = shapeOf(mark.kind);
    edge[shape] = shape === "ring" ? Math.max(place(mark.at) - pitch / 2, edge.ring + pitch) : Math.min(place(mark.at), edge[shape] - pitch);
    return [mark, edge[shape]];
  }));
}

/** @param {Lane} lane @param {Board} board */
function drawLane({ agent, marks }, { from, span, slots }) {
  const place = (/** @type {Time | number} */ time) => (epoch(time) - from) / span;
  const starts = spread(marks, place, 1 / slots);
  const buttons = marks.map((mark) => {
    const shape = shapeOf(mark.kind);
    const x = starts.get(mark) ?? 0;
    const end = mark.kind === "running" ? "min(var(--known), 1.1)" : mark.endedAt ? x + place(mark.endedAt) - place(mark.at) : x;
    const label = describe(mark);
    return h(`button.mark.${shape}.${mark.kind}`, {
      key: `${shape} ${mark.at}`,
      style: `--x: ${Math.max(x, LEFT_EDGE)}; --end: ${end}`,
      "data-at": epoch(mark.at),
      tabindex: -1,
      "aria-label": label,
      "data-tip": label,
      onclick: () => go(markAddress(agent, mark)),
    });
  });
  return h("div.lane", { key: agent, role: "group", "aria-label": agent },
    h("button.head", { onclick: () => go(to.agent(agent)) }),
    h("div.track", {}, h("div.layer", {}, buttons)));
}

/** @param {Mark} mark */
function describe({ kind, count: n, at, schedule }) {
  const name = kindNames[kind];
  if (n === 1) return `${name}${schedule ? ` · ${schedule}` : ""}\n${instant(at)}`;
  const several = kind === "coming" ? `${n} schedules fire` : isPassedOver(kind) ? `${n} skipped or held` : `${n} turns`;
  return `${several}${["failed", "undelivered", "stopped", "interrupted"].includes(kind) ? `, at least one ${kind}` : ""}\nFrom ${instant(at)}`;
}
