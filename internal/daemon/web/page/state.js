// What the reader has chosen to see, and what the API last said of it.

/** @import { Agent, Approval, Concern, DailySpend, Info, PageSchedule, Timeline } from "./wire" */
import { get, getAgents } from "./api.js";
import { DAY, epoch, HOUR, MINUTE, now, setClock } from "./format.js";
import { recall } from "./storage.js";

export const LANES_PER_PAGE = 20;

/** @type {[number, string][]} */
export const spans = [[5 * MINUTE, "5m"], [HOUR, "1h"], [6 * HOUR, "6h"], [DAY, "24h"], [7 * DAY, "7d"]];

export const view = {
  /** Zero until one is chosen, or fitted to what there is to see. */
  span: spans.find(([span]) => String(span) === recall("span"))?.[0] ?? 0,
  /** The middle of the timeline; zero to move with the clock. */
  centre: 0,
  filter: "",
  page: 0,
  spendOf: "",
};

/** @typedef {Timeline & {from: number, span: number, slots: number, moving: boolean}} Board */
/** @typedef {{info: Info, agents: Agent[], approvals: Approval[], concerns: Concern[], spend: DailySpend, schedules: PageSchedule, board: Board}} Snapshot */

/** Tells the page that the snapshot is out of date ("stale") or only has to be drawn again ("redraw"). */
export const signals = new EventTarget();
export const refresh = () => void signals.dispatchEvent(new Event("stale"));
export const redraw = () => void signals.dispatchEvent(new Event("redraw"));

/** @param {Partial<typeof view>} change */
export function changeView(change) {
  Object.assign(view, change);
  refresh();
}

/** @param {Agent[]} agents */
export const matching = (agents) => agents.filter((agent) => agent.id.toLowerCase().includes(view.filter));

/** @param {number} slots how many marks fit side by side in a lane @returns {Promise<Snapshot>} */
export async function load(slots) {
  const [info, { items: agents }] = await Promise.all([
    get("info").then((info) => (setClock(info), info)),
    getAgents(),
  ]);
  if (!agents.some((agent) => agent.id === view.spendOf)) view.spendOf = "";
  const [approvals, concerns, spend, schedules, board] = await Promise.all([
    agents.some((agent) => agent.approvals) ? get("approvals") : { items: [] },
    get("attention"),
    get("spend/days", { agent: view.spendOf }),
    get("schedules", { limit: 50 }),
    loadBoard(matching(agents), slots),
  ]);
  return { info, agents, approvals: approvals.items, concerns: concerns.items, spend, schedules, board };
}

/** @param {Agent[]} agents @param {number} slots @returns {Promise<Board>} */
async function loadBoard(agents, slots) {
  if (view.page * LANES_PER_PAGE >= agents.length) view.page = 0;
  const ids = agents.slice(view.page * LANES_PER_PAGE, (view.page + 1) * LANES_PER_PAGE).map((agent) => agent.id);
  const span = view.span || DAY;
  const moving = !view.centre;
  const from = Math.floor((view.centre || now()) - span / 2);
  const period = { from: new Date(from).toISOString(), to: new Date(from + span).toISOString() };
  const timeline = ids.length ? await get("timeline", { ...period, slots, agents: ids.join() }) : { lanes: [], partial: false };
  view.span ||= fittingSpan(timeline);
  return view.span === span ? { ...timeline, from, span, slots, moving } : loadBoard(agents, slots);
}

/** Returns the shortest span that holds the history and the next wakeup, so that a new daemon's marks do not overlap. @param {Timeline} timeline */
function fittingSpan({ lanes }) {
  const offsets = lanes.flatMap(({ marks }) => marks.map((mark) => epoch(mark.at) - now())).sort((a, b) => a - b);
  const reach = Math.max(Math.abs(offsets[0] ?? Infinity), offsets.find((offset) => offset > 0) ?? 0);
  return spans.find(([span]) => span < DAY && span / 2 > reach)?.[0] ?? DAY;
}
