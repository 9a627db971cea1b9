// Buttons that ask the daemon for something, and the line that tells how it went.

import { explain, send } from "./api.js";
import { isRepeat } from "./clicks.js";
import { byId, h, patch } from "./dom.js";
import { refresh } from "./state.js";
import { prose } from "./words.js";

const toast = byId("toast");
let hiding = 0;

/** The actions that the daemon has yet to answer. @type {Set<string>} */
const underWay = new Set();

/** @param {string} text */
export function announce(text, failed = false) {
  toast.togglePopover(false); // so that it rises above a dialog that has opened since
  toast.togglePopover(true);
  toast.classList.toggle("bad", failed);
  patch(toast, prose(text));
  clearTimeout(hiding);
  hiding = setTimeout(() => toast.togglePopover(false), failed ? 10_000 : 4000);
}

/**
 * Returns a button that acts once, however often it is clicked meanwhile.
 * @template T
 * @param {string} label
 * @param {string | number} subject what it acts on
 * @param {() => Promise<T>} ask
 * @param {string | ((answer: T) => string)} done what to say once it is done
 * @param {{question?: string, look?: "primary" | "danger" | "quiet"}} [options] question is asked first, of what cannot be undone
 */
export function action(label, subject, ask, done, { question, look } = {}) {
  const name = `${label} ${subject}`;
  const onclick = async (/** @type {Event} */ click) => {
    if (isRepeat(click) || underWay.has(name) || (question && !confirm(question))) return;
    underWay.add(name);
    await ask().then((answer) => announce(typeof done === "string" ? done : done(answer)), (error) => announce(explain(error), true));
    underWay.delete(name);
    refresh();
  };
  return h(look ? `button.${look}` : "button", { onclick }, label);
}

/** @typedef {`agents/${string}` | `schedules/${string}/${string}`} Pausable */

/** @param {string} id an agent's or a schedule's @param {Pausable} path */
export const pauseButton = (id, path) => action("Pause", id, () => send("POST", `${path}/pause`), `Paused ${id}.`);

/** @param {string} id @param {Pausable} path */
export const resumeButton = (id, path) => action("Resume", id, () => send("POST", `${path}/resume`), `Resumed ${id}.`);
