// One agent in full.

/** @import { Source } from "./drawer.js" */
/** @import { Agent } from "./wire" */
import { action, pauseButton, resumeButton } from "./actions.js";
import { go, to } from "./address.js";
import { get, getAgents, send } from "./api.js";
import { openApproval, standingApproval } from "./approvals.js";
import { composer } from "./composer.js";
import { h } from "./dom.js";
import { count, relative } from "./format.js";
import { scheduleList } from "./schedules.js";
import { meter, units } from "./spend.js";
import { advice, pastOf } from "./why.js";
import { agentStatus, badge, link, section } from "./widgets.js";

/** @param {string} id @returns {Source} */
export function agentSheet(id) {
  const past = pastOf(id);
  return async () => {
    const [agents, schedules, open, always, why] = await Promise.all([
      getAgents(),
      get("schedules", { agent: id }),
      get("approvals", { agent: id }),
      get("approvals", { agent: id, always: true }),
      past.load(),
    ]);
    const agent = agents.items.find((a) => a.id.toLowerCase() === id.toLowerCase());
    return () => ({
      title: agent?.id ?? id,
      badge: agent ? badge(agent.state, agentStatus(agent)) : badge("silent", "Not in the config"),
      body: [
        ...open.items.map(openApproval),
        agent && h("div.actions", { key: "actions" }, controls(agent)),
        agent && (agent.hold || agent.holds) && section("Held", holds(agent)),
        agent && section("Send a message", composer(agent.id)),
        agent && section("Today", h("div.meters", {}, units.map(([unit, name]) => meter(name, agent, unit)))),
        advice(why),
        past.list(why),
        section("Schedules",
          schedules.items.length ? scheduleList(schedules.items) : h("p.hint", {}, "None."),
          schedules.next && h("p.hint", {}, "There are more; ", h("code", {}, `rouse schedules ${id}`), " lists them all.")),
        always.items.length > 0 && section("Approved for always", always.items.map(standingApproval)),
      ],
    });
  };
}

/** @param {Agent} agent */
function controls({ id, paused, hold, turns }) {
  return [
    (paused ? resumeButton : pauseButton)(id, `agents/${id}`),
    hold && !paused && action("End the wait", id, () => send("POST", `agents/${id}/resume`), `${id} tries again now.`),
    ...(turns ?? []).map((turn) => h("button", { key: turn.id, onclick: () => go(to.turn(turn.id)) }, `Watch turn ${turn.id}`)),
  ];
}

/** @param {Agent} agent */
const holds = ({ hold, holds = [] }) => [
  hold && h("p.callout.held", {}, `No turn starts, since ${hold.reason}.`),
  ...holds.map(({ count: n, schedule, reason, until }) =>
    h("p.callout.held", {},
      h("b", {}, count(n, "message"), schedule && [" of ", link(to.schedule(schedule), schedule)], ` · goes on ${relative(until)}`), `\n${reason}`)),
];
