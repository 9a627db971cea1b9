// The form that adds a schedule, or edits one.

/** @import { Values } from "./draft.js" */
/** @import { Option } from "./options.js" */
/** @import { Agent, Schedule } from "./wire" */
import { announce } from "./actions.js";
import { go, to } from "./address.js";
import { explain, get, Refusal, schedulePath, send } from "./api.js";
import { byId, h, patch } from "./dom.js";
import { applies, changesOf, fieldOf, requestOf, triggerOf, valuesOf } from "./draft.js";
import { defaultZone, relative } from "./format.js";
import { options } from "./options.js";
import { preview, timing, triggers } from "./preview.js";
import { refresh } from "./state.js";
import { prose } from "./words.js";

/** What the daemon shows in place of a secret. */
const REDACTED = "[redacted]";

const dialog = byId("form-dialog", HTMLDialogElement);
const form = byId("form", HTMLFormElement);
const submit = byId("form-submit", HTMLButtonElement);

/** The schedule that the form is about, unless it is new, and what its fields held at first. @type {{schedule?: Schedule, initial: Values}} */
let subject = { initial: {} };
/** What was changed and not yet saved, by the schedule's id, or "" for a new one. @type {Map<string, Values>} */
const drafts = new Map();
/** The drafts that the daemon has yet to answer. @type {Set<Values | undefined>} */
const underWay = new Set();

/** The zones of the agents that have their own. @type {Map<string, string | undefined>} */
let zones = new Map();

const draftId = () => subject.schedule?.id ?? "";

/** @param {string} name */
const field = (name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));

/** @returns {Values} */
const read = () => Object.fromEntries(["agent", ...Object.keys(valuesOf())].map((name) => [name, field(name).value]));

/** @param {Values} values */
function write(values) {
  for (const [name, value] of Object.entries(values)) field(name).value = value;
}

/** @param {Agent[]} agents */
export const noteZones = (agents) => void (zones = new Map(agents.map(({ id, timeZone }) => [id, timeZone])));

/** @param {Schedule} schedule */
export const isEditable = ({ inConfig, kind }) => !inConfig && kind !== "wake";

/** @param {Agent[]} agents */
export const openNew = (agents) => open(agents.map(({ id }) => id));

/** @param {Schedule} schedule */
export const openEdit = (schedule) => open([schedule.agent], schedule);

/** @param {string[]} agents @param {Schedule} [schedule] */
function open(agents, schedule) {
  patch(field("agent"), agents.map((id) => h("option", { key: id }, id)));
  field("agent").value = agents[0] ?? "";
  write(valuesOf(schedule));
  subject = { schedule, initial: read() }; // as the fields hold it, since they even out line ends
  write(drafts.get(draftId()) ?? {});

  patch(byId("form-title"), schedule ? `Edit ${schedule.id}` : "New schedule");
  patch(submit, schedule ? "Save" : "Add schedule");
  byId("form-identity").hidden = schedule !== undefined;
  byId("form-more", HTMLDetailsElement).open = schedule !== undefined;
  dialog.showModal();
  dialog.scrollTop = 0;
  drawForm();
  void fillSuggestions();
}

async function fillSuggestions() {
  const offer = (/** @type {string} */ list, /** @type {string[]} */ values) => patch(byId(list), values.map((value) => h("option", { value })));
  offer("zones", Intl.supportedValuesOf("timeZone"));
  const [calendars, schedules] = await Promise.all([get("calendars"), get("schedules")]).catch(() => []); // the form works without them
  offer("calendars", calendars?.items.map(({ name }) => name) ?? []);
  offer("leaders", schedules?.items.filter(({ kind }) => kind !== "wake").map(({ id }) => id) ?? []);
}

/** Names what Save would change, since a field may be out of view and hold an earlier draft. @param {Values} changes @param {Values} values */
function labelsOf(changes, values) {
  const labels = {
    body: "Prompt", trigger: "When", when: "When", timeZone: "Time zone", channel: "Answer to",
    ...Object.fromEntries(options.filter((option) => applies(option, values)).map(({ name, label }) => [fieldOf(name), label])),
  };
  return [...new Set(Object.entries(labels).flatMap(([name, label]) => (name in changes ? [label] : [])))];
}

/** Brings the form in step with what it holds. */
function drawForm() {
  const values = read();
  const changes = changesOf(values, subject.initial);
  const { label, example } = triggers[triggerOf(values)];
  patch(byId("when-label"), label);
  field("when").placeholder = example;
  const ownZone = zones.get(values.agent ?? "") ?? "";
  field("timeZone").placeholder = ownZone || defaultZone();
  field("when").setAttribute("list", values.trigger === "follows" ? "leaders" : "");
  for (const option of options) field(fieldOf(option.name)).parentElement?.toggleAttribute("hidden", !applies(option, values));
  const changed = subject.schedule ? labelsOf(changes, values) : [];
  patch(byId("form-changes"), changed.length > 0 && `Changed: ${changed.join(", ")}`);
  patch(byId("form-error"));
  form.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
  submit.disabled = underWay.has(drafts.get(draftId()));
  void preview({ ...values, timeZone: values.timeZone?.trim() || ownZone }, timing.some((name) => name in changes) ? undefined : subject.schedule);
}

/** @param {Option} option */
function control({ name, type, choices, hint }) {
  const props = { name: fieldOf(name), placeholder: hint, spellcheck: "false", autocapitalize: "off" };
  if (type === "command") return h("textarea.mono", { ...props, rows: 2 });
  if (!choices && type !== "flag") return h("input", { ...props, list: name === "calendar" && "calendars" });
  return h("select", { name: props.name }, h("option", { value: "" }, choices ? "default" : "no"), (choices ?? ["yes"]).map((choice) => h("option", {}, choice)));
}

/** Shows an error, and takes the reader to the field that it names. @param {unknown} error */
function showError(error) {
  const name = error instanceof Refusal ? error.field : "";
  const option = options.find((option) => option.name === name || option.name.startsWith(`${name}.`) || name.startsWith(`${option.name}[`));
  patch(byId("form-error"), option && `${option.label}: `, prose(explain(error)));
  const culprit = form.elements.namedItem(option ? fieldOf(option.name) : name === "expression" || name in triggers ? "when" : name);
  if (!(culprit instanceof HTMLElement)) return;
  culprit.closest("details")?.setAttribute("open", "");
  culprit.setAttribute("aria-invalid", "true");
  culprit.focus();
}

/** @param {Schedule} existing has the name that a new schedule asked for */
function warnNameTaken(existing) {
  const onclick = () => (dialog.close(), isEditable(existing) ? openEdit(existing) : go(to.schedule(existing.id)));
  patch(byId("form-error"), `${existing.id} exists already, and was left as it is. Give this one another name, or change that one.`,
    h("button", { type: "button", onclick }, isEditable(existing) ? "Edit it" : "Show it"));
}

/** @param {Values} values @param {typeof subject} about @returns {Promise<Schedule & {existed?: boolean}>} */
async function save(values, { schedule, initial }) {
  const body = requestOf(values, initial);
  if (!schedule) return send("POST", "schedules", { body: { ...body, agent: values.agent, name: values.name?.trim(), ifAbsent: true } });
  const masked = Object.keys(changesOf(values, initial)).find((name) => initial[name]?.includes(REDACTED) && values[name]?.includes(REDACTED));
  if (masked) {
    throw new Refusal(422, { errors: [{ location: masked.replace(fieldOf(""), ""), message: `a secret is hidden here; type it again in place of ${REDACTED}, or take that out` }] });
  }
  return send("PATCH", schedulePath(schedule.id), { body });
}

form.addEventListener("input", () => {
  drafts.set(draftId(), changesOf(read(), subject.initial));
  drawForm();
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [id, draft] = [draftId(), drafts.get(draftId())];
  // The answer may come late. It touches the form only if that still holds what was sent.
  const stillShown = () => dialog.open && draftId() === id && drafts.get(id) === draft;
  underWay.add(draft);
  submit.disabled = true;
  try {
    const saved = await save(read(), subject);
    if (saved.existed) return stillShown() ? warnNameTaken(saved) : announce(`${saved.id} exists already, and was left as it is.`, true);
    if (stillShown()) dialog.close();
    if (drafts.get(id) === draft) drafts.delete(id);
    announce(`${id ? "Saved" : "Added"} ${saved.id}.${saved.nextAt && saved.state === "active" ? ` It fires ${relative(saved.nextAt)}.` : ""}`);
    refresh();
  } catch (error) {
    if (stillShown()) showError(error);
    else announce(explain(error), true);
  } finally {
    underWay.delete(draft);
    submit.disabled = underWay.has(drafts.get(draftId()));
  }
});

byId("form-cancel").onclick = () => {
  if (subject.schedule) drafts.delete(draftId());
  dialog.close();
};

patch(byId("form-options"), [...Map.groupBy(options, ({ group }) => group)].map(([group, members]) =>
  h("section", {}, h("h3", {}, group), h("div.pair", {}, members.map((option) => h("label", {}, option.label, control(option)))))));
