// Says when the trigger in the form would fire. The daemon reads what is typed; the page parses none of it.

/** @import { Child } from "./dom.js" */
/** @import { Values } from "./draft.js" */
/** @import { Next, Schedule } from "./wire" */
import { explain, get, schedulePath } from "./api.js";
import { byId, h, patch } from "./dom.js";
import { fieldOf, triggerOf } from "./draft.js";
import { instant, minute, relative } from "./format.js";
import { prose } from "./words.js";

const TYPING_PAUSE = 120;
const TIMES_SHOWN = 3;

export const triggers = {
  cron: { label: "Cron expression", example: "30 7 * * mon-fri", hint: "Five fields: minute, hour, day of the month, month and weekday. Or `@daily`, `@every 90m`, or a recurrence rule." },
  after: { label: "Delay", example: "1h30m", hint: "It fires once, after a delay such as `90s`, `1h30m`, `2d` or `1w`." },
  at: { label: "Date and time", example: "YYYY-MM-DD 09:00", hint: "It fires once, at this time in the time zone." },
  follows: { label: "The job that it follows", example: "NAME or AGENT/NAME", hint: "It fires after each turn of that job, whose answer joins the prompt." },
};

/** The fields that decide when a schedule fires. */
export const timing = ["trigger", "when", "timeZone", ...["when", "startAt", "endAt", "calendar", "roll", "count"].map(fieldOf)];

/** Counts the edits, so that a slow answer never replaces a newer one. */
let edits = 0;

/** @param {Values} values @param {Schedule} [unmoved] the schedule that is edited, while its times are as they were */
export async function preview(values, unmoved) {
  const edit = ++edits;
  /** @type {Child[]} */
  let content = [h("p.hint", {}, prose(triggers[triggerOf(values)].hint))];
  if (unmoved?.nextAt && unmoved.state === "active") {
    content = describe({ description: unmoved.kind === "cron" ? unmoved.description : "once", timeZone: unmoved.timeZone, next: [unmoved.nextAt] });
  } else if (values.when?.trim()) {
    await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE));
    if (edit !== edits) return;
    content = await ask(values).catch((error) => [h("p.error", {}, prose(explain(error)))]);
  }
  if (edit === edits) patch(byId("preview"), content);
}

/** @param {Values} values */
async function ask(values) {
  const [trigger, when, timeZone] = [triggerOf(values), values.when?.trim() ?? "", values.timeZone?.trim() ?? ""];
  const option = (/** @type {string} */ name) => values[fieldOf(name)]?.trim() ?? "";
  if (trigger === "follows") {
    const leader = await get(schedulePath(when.includes("/") ? when : `${values.agent}/${when}`));
    const next = leader.state === "active" && leader.nextAt;
    return [h("b", {}, `Each time ${leader.id} has ${option("when") || "succeeded"}`), next && h("p.hint", {}, `That fires next ${relative(next)}.`)];
  }
  if (trigger !== "cron") return describe(await get("next/once", { [trigger]: when, timeZone }));
  const bounds = Object.fromEntries(["startAt", "endAt", "calendar", "roll"].map((name) => [name, option(name)]));
  return describe(await get("next", { expression: when, timeZone, count: Math.min(Number(option("count")) || TIMES_SHOWN, TIMES_SHOWN), ...bounds }));
}

/** @param {Next} answer */
const describe = ({ description, next, timeZone }) => [
  h("b", {}, description),
  next.length
    ? h("ol", {}, next.map((time) => h("li", {}, (new Date(time ?? 0).getSeconds() ? instant : minute)(time, timeZone), h("span.hint", {}, relative(time)))))
    : h("p.error", {}, "No date matches it, so it would never fire."),
];
