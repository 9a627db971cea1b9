// One schedule in full: how it stands, all its options, and its past turns.

/** @import { Source } from "./drawer.js" */
/** @import { Time } from "./format.js" */
/** @import { Fired, Schedule } from "./wire" */
import { action, pauseButton, resumeButton } from "./actions.js";
import { to } from "./address.js";
import { get, Refusal, schedulePath, send, unlessGone } from "./api.js";
import { isRepeat } from "./clicks.js";
import { h } from "./dom.js";
import { closeDrawer } from "./drawer.js";
import { isEditable, openEdit } from "./form.js";
import { count, epoch, instant, relative } from "./format.js";
import { options, shownValue } from "./options.js";
import { stateBadge } from "./schedules.js";
import { advice, chainOf, pastOf } from "./why.js";
import { badge, facts, link, quote, section } from "./widgets.js";
import { prose, sentence } from "./words.js";

/** @param {string} id @param {Time} at the coming wakeup that led here @returns {Source} */
export function scheduleSheet(id, at) {
  const past = pastOf(id);
  return async () => {
    const [s, why] = await Promise.all([get(schedulePath(id)).catch(unlessGone), past.load()]);
    if (!s && !why) throw new Refusal(404, { detail: `there is no schedule ${id}` });
    const standing = () => why && h(`p.callout.${s ? "held" : "silent"}`, { key: "standing" }, prose(why.standing));
    const held = why?.occurrences.findLast(({ fate }) => fate === "held");
    if (!s) return () => ({ title: id, badge: badge("silent", "Over"), body: [standing(), past.list(why), advice(why), chainOf(why?.chain)] });
    return () => ({
      title: s.id,
      badge: stateBadge(s),
      body: [
        s.state !== "active" && standing(),
        held && h("p.callout.held", { key: "held" }, "A wakeup waits, since ", held.reason, "."),
        h("div.actions", { key: "actions" }, controls(s)),
        s.inConfig && whereToEdit(s),
        describe(s, at),
        section(s.kind === "wake" ? "The agent's note" : "Prompt", quote(s.body)),
        advice(why),
        past.list(why),
        chainOf(why?.chain),
      ],
    });
  };
}

/** @param {Schedule} schedule */
const whereToEdit = ({ source }) =>
  h("p.hint", { key: "source" },
    "To change it, edit ", source ? [h("code", {}, source.file), ` at line ${source.line}`] : "the config that declares it",
    source?.bodyFile && [", or its prompt in ", h("code", {}, source.bodyFile)], ", and run ", h("code", {}, "rouse reload"), ".");

/** @param {Schedule} s @param {Time} at */
function describe(s, at) {
  const when = (/** @type {Time} */ time) => time && `${instant(time, s.timeZone)} (${relative(time)})`;
  return facts({
    Title: s.title,
    Agent: link(to.agent(s.agent), s.agent),
    Repeats: s.kind === "cron" && h("span", {}, `${sentence(s.description)} `, h("code", {}, s.expression)),
    Follows: s.follows && link(to.schedule(s.follows), s.follows),
    "This wakeup": epoch(at) > epoch(s.nextAt) && when(at),
    [s.kind === "cron" ? "Next" : "Fires once"]: (s.state === "active" || s.kind !== "cron") && when(s.nextAt),
    Paused: s.dormant ? "Its agent is no longer in the config" : !!s.pausedAfter && `After ${count(s.pausedAfter, "failure")} in a row`,
    Last: when(s.lastAt),
    "Paused until": when(s.pausedUntil),
    "Time zone": s.timeZone,
    "Answers to": s.channel,
    Conversation: s.conversation,
    ...Object.fromEntries(options.map((option) => [option.label, shownValue(option, s)])),
    Count: !!s.count && `${s.posted ?? 0} of ${s.count}`,
    Calendar: s.calendar && link(to.calendar(s.calendar), s.calendar),
  });
}

/** @param {Schedule} s */
function controls(s) {
  const { id, kind, state, nextAt } = s;
  const path = schedulePath(id);
  const fired = (/** @type {Fired} */ { skipped }) => (skipped ? `Skipped: ${id} already has a wakeup waiting.` : `Fired ${id}.`);
  const removed = () => (closeDrawer(), `Removed ${id}.`);
  const usesItUp = (kind === "once" || kind === "wake") && nextAt;
  const question = usesItUp ? `${id} fires only once. Use it up now, in place of ${instant(nextAt, s.timeZone)}?` : undefined;
  return [
    isEditable(s) && h("button", { key: "edit", onclick: (click) => isRepeat(click) || openEdit(s) }, "Edit"),
    action("Fire now", id, () => send("POST", `${path}/fire`), fired, { question }),
    (state === "paused" ? resumeButton : pauseButton)(id, path),
    !s.inConfig && action("Remove", id, () => send("DELETE", path), removed, { question: `Remove ${id}?`, look: "danger" }),
  ];
}
