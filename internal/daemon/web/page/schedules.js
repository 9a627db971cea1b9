// The list of schedules.

/** @import { PageSchedule, Schedule } from "./wire" */
import { to } from "./address.js";
import { byId, h, patch } from "./dom.js";
import { relative } from "./format.js";
import { badge, row, titled } from "./widgets.js";

/** @param {PageSchedule} schedules */
export function drawSchedules({ items, next }) {
  patch(byId("schedules"),
    h("header", {}, h("h2", {}, "Schedules"), items.length > 0 && h("span.hint", {}, next ? `The first ${items.length}; each agent lists its own` : String(items.length))),
    items.length
      ? h("div.scroll", {}, scheduleList(items))
      : h("div.empty", {}, h("b", {}, "No schedules yet"), h("p", {}, "Add one with New schedule, or with ", h("code", {}, "rouse schedule"), ".")));
}

/** @param {Schedule[]} schedules */
export const scheduleList = (schedules) =>
  h("ul.rows", {}, schedules.map((s) =>
    h("li", { key: s.id },
      row(to.schedule(s.id),
        [titled(s.id, s.title), h("span.hint", { dir: "auto" }, s.body.slice(0, 200))],
        [
          s.state === "active" && s.nextAt ? relative(s.nextAt) : stateBadge(s),
          h("span.hint.mono", {}, { cron: s.expression, once: "once", wake: "appointment", follow: `after ${s.follows}` }[s.kind]),
        ]))));

/** @param {Schedule} schedule */
export const stateBadge = ({ state }) => ({ active: badge("coming", "Active"), due: badge("running", "Due"), paused: badge("held", "Paused") })[state];
