// Spend per day, against the limits.

/** @import { Agent, DailySpend, Spend } from "./wire" */
import { byId, h, patch } from "./dom.js";
import { amount, date } from "./format.js";
import { changeView, redraw, view } from "./state.js";
import { segments } from "./widgets.js";

const MAX_METERS = 4;

/** @type {[keyof Spend, string][]} */
export const units = [["usd", "Cost"], ["tokens", "Tokens"], ["turns", "Turns"], ["wakeups", "Own wakeups"]];

/** @type {keyof Spend | undefined} */
let chosen;

/** @param {DailySpend} spend @param {Agent[]} agents */
export function drawSpend({ days, limits }, agents) {
  const unit = chosen ?? defaultUnit(days, agents);
  const limit = limits[unit];
  const noun = unit === "usd" ? "" : ` ${(limit || days.at(-1)?.[unit]) === 1 ? unit.slice(0, -1) : unit}`;
  const top = Math.max(limit, ...days.map((day) => day[unit])) || 1;
  const total = days.reduce((sum, day) => sum + day[unit], 0);
  const chooseUnit = (/** @type {keyof Spend} */ value) => ((chosen = value), redraw());
  const onchange = (/** @type {Event} */ { target }) => target instanceof HTMLSelectElement && changeView({ spendOf: target.value });

  patch(byId("spend"),
    h("header", {},
      h("h2", {}, "Spend"),
      h("select", { "aria-label": "Whose spend", onchange }, h("option", { value: "" }, "All agents"), agents.map(({ id }) => h("option", { key: id }, id))),
      h("div.controls", {}, segments("Unit", units, unit, chooseUnit))),
    h("div.body", {},
      h("p.figure", {},
        h("b", {}, amount(unit, days.at(-1)?.[unit] ?? 0)), limit > 0 && ` of ${amount(unit, limit)}`, `${noun} today`,
        h("span.hint", {}, `${amount(unit, total)} in ${days.length} days`)),
      h("div.chart", { key: "chart" },
        limit > 0 && h("div.limit", { key: "limit", style: `--share: ${limit / top}` }, h("span", {}, `Daily limit ${amount(unit, limit)}`)),
        days.map((day) => {
          const name = date(day.day, "UTC");
          const label = `${name}: ${amount(unit, day[unit])}`;
          return h(`div.day.${tone(day[unit], limit)}`, { key: day.day, role: "img", "aria-label": label, "data-tip": label },
            h("i", { style: `--share: ${day[unit] / top}` }), h("span", {}, day === days.at(-1) ? "Today" : name));
        })),
      !view.spendOf && h("div.meters", { key: "meters" }, nearestLimit(agents, unit).map((agent) => meter(agent.id, agent, unit)))));
}

/** Returns the unit in which a limit is reached, or else the first that runners report. @param {Spend[]} days @param {Agent[]} agents */
function defaultUnit(days, agents) {
  const reached = units.find(([unit]) => agents.some(({ today, limits }) => tone(today[unit], limits[unit]) === "over"));
  return (reached ?? units.find(([unit]) => days.some((day) => day[unit] > 0)))?.[0] ?? "turns";
}

/** Returns the agents that are closest to their limit, and then those that have used most. @param {Agent[]} agents @param {keyof Spend} unit */
function nearestLimit(agents, unit) {
  const share = (/** @type {Agent} */ { today, limits }) => limits[unit] && today[unit] / limits[unit];
  return agents
    .filter(({ today, limits }) => today[unit] > 0 || limits[unit] > 0)
    .sort((a, b) => share(b) - share(a) || b.today[unit] - a.today[unit])
    .slice(0, MAX_METERS);
}

/** @param {number} used @param {number} limit */
const tone = (used, limit) => (!limit || used < 0.8 * limit ? "within" : used < limit ? "near" : "over");

/** Shows what an agent has used today. @param {string} label @param {Agent} agent @param {keyof Spend} unit */
export function meter(label, { today, limits }, unit) {
  const [used, limit] = [today[unit], limits[unit]];
  return h(`div.meter.${tone(used, limit)}`, { key: label },
    h("span", {}, label),
    h("span.gauge", {}, limit > 0 && h("i", { style: `--share: ${Math.min(used / limit, 1)}` })),
    h("span", {}, amount(unit, used), h("span.hint", {}, limit ? ` of ${amount(unit, limit)}` : " · no agent limit")));
}
