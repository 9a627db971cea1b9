// What an agent said and did in a turn, with each result under its call.

/** @import { Step } from "./wire" */
import { get } from "./api.js";
import { h, versioned } from "./dom.js";
import { prose } from "./words.js";

/** The steps of one turn. They come from the store, so none is missed while the tab is hidden or the daemon is away. */
export class Transcript {
  /** @type {Step[]} */
  steps = [];
  ended = false;

  /** @param {number} turn */
  constructor(turn) {
    this.turn = turn;
  }

  async grow() {
    if (this.ended) return;
    const after = this.steps.length;
    const { steps, ended } = await get(`turns/${this.turn}/transcript`, { after });
    this.steps = this.steps.concat(steps.slice(this.steps.length - after)); // another fetch may have come back first
    this.ended ||= ended;
  }

  /** @param {string} answer is shown elsewhere, so last words that only repeat it are left out */
  draw(answer) {
    const entries = toEntries(this.steps);
    const last = entries.at(-1)?.step;
    if (last?.kind === "text" && last.text?.trim() === answer) entries.pop();
    return entries.length > 0 && versioned("ol.calls", `${this.steps.length} ${entries.length} ${this.ended}`, () => entries.map((e) => entry(e, this.ended)));
  }
}

/** @typedef {{step: Step, result?: Step}} Entry */

/** Joins the pieces of each text, and gives each call its result. @param {Step[]} steps */
function toEntries(steps) {
  /** @type {Entry[]} */
  const entries = [];
  /** @type {Map<number | undefined, Entry>} */
  const calls = new Map();
  for (const step of steps) {
    const last = entries.at(-1);
    const call = step.kind === "result" && calls.get(step.call);
    if (call) call.result = step;
    else if (step.kind === "text" && last?.step.kind === "text") last.step = { ...step, text: `${last.step.text ?? ""}${step.text ?? ""}` };
    else {
      const entry = { step };
      entries.push(entry);
      if (step.kind === "call") calls.set(step.call, entry);
    }
  }
  return entries.filter(({ step }) => step.kind !== "text" || step.text?.trim());
}

/** Writes an input whose values are all text without its JSON escapes, and any other as it is. @param {string} input */
function readable(input) {
  try {
    const fields = input.startsWith("{") ? Object.entries(JSON.parse(input)) : undefined;
    return fields?.every(([, value]) => typeof value === "string") ? fields.map(([name, value]) => `${name}: ${value}`).join("\n") : input;
  } catch {
    return input;
  }
}

/** @param {Step} step */
const outcome = ({ failed, text }) => h(failed ? "div.result.failed" : "div.result", {}, failed && h("b", {}, "Error "), text || h("span.hint", {}, "No output."));

/** @param {Entry} entry @param {boolean} ended */
function entry({ step, result }, ended) {
  switch (step.kind) {
    case "text":
      return h("li.said", { dir: "auto" }, step.text?.trim());
    case "call":
      return h("li.call", {},
        h("div", {}, h("b", {}, step.tool), " ", readable(step.input ?? "")),
        result ? outcome(result) : h("div.result.hint", {}, ended ? "No result is on record." : "No result yet."));
    case "result":
      return h("li.call", {}, outcome(step));
    case "steer":
      return h("li.callout.coming", { dir: "auto" }, h("b", {}, "Steered: "), step.text);
    case "notice":
      return h("li.hint", { dir: "auto" }, prose(step.text ?? ""));
  }
}
