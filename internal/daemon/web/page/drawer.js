// The panel at the side, which shows one thing in full and keeps it up to date.

/** @import { Child } from "./dom.js" */
import { explain } from "./api.js";
import { isRepeat } from "./clicks.js";
import { byId, h, patch } from "./dom.js";
import { prose } from "./words.js";

/**
 * @typedef {object} Sheet
 * @property {string} title
 * @property {string} [suffix] follows the title, and is never cut off
 * @property {Child} [badge]
 * @property {Child[]} body
 * @property {() => Promise<void>} [grow] fetches what changes with no event
 */
/** Fetches what a sheet needs, and returns what draws it. @typedef {() => Promise<() => Sheet>} Source */
/**
 * A sheet at one entry of the browser's history.
 * @typedef {object} Visit
 * @property {Source} source
 * @property {boolean} nested it was reached from another sheet
 * @property {() => void} close
 * @property {() => Sheet} [draw]
 * @property {number} asked counts its fetches
 * @property {number} answered the latest of them that has come back
 * @property {{nodes: Node[], scroll: number, focus: Element | null}} [left] how the reader left it
 */

const MAX_VISITS = 20;

const dialog = byId("drawer", HTMLDialogElement);
const body = byId("drawer-body");

/** @type {Map<string, Visit>} */
const visits = new Map();
/** The one that the address names. It is shown once it is fetched. @type {Visit | undefined} */
let wanted;
/** @type {Visit | undefined} */
let shown;
let pressedOutside = false;
let growing = false;

export const closeDrawer = () => shown?.close();

dialog.addEventListener("pointerdown", (event) => (pressedOutside = event.target === dialog));
dialog.addEventListener("pointerup", (event) => (pressedOutside &&= event.target === dialog));
dialog.addEventListener("click", (event) => pressedOutside && event.target === dialog && !isRepeat(event) && closeDrawer());
dialog.addEventListener("cancel", closeDrawer);
dialog.addEventListener("close", () => dialog.open || closeDrawer()); // a browser may close it without asking

/** @param {string} key tells the entries of the history apart @param {Source} source @param {Pick<Visit, "nested" | "close">} way */
export async function showSheet(key, source, way) {
  const visit = (wanted = visits.get(key) ?? { source, ...way, asked: 0, answered: 0 });
  visits.set(key, visit);
  for (const old of [...visits.keys()].slice(0, -MAX_VISITS)) visits.delete(old);
  if (visit.draw) present(visit);
  await refreshDrawer();
}

export function hideDrawer() {
  leave();
  wanted = undefined;
  dialog.close();
}

function leave() {
  if (shown) shown.left = { nodes: [...body.childNodes], scroll: body.scrollTop, focus: document.activeElement };
  shown = undefined;
}

/** @param {Visit} visit */
function present(visit) {
  if (visit === shown) return drawDrawer();
  leave();
  shown = visit;
  const { nodes = [], scroll = 0, focus } = visit.left ?? {};
  body.replaceChildren(...nodes);
  if (!dialog.open) dialog.showModal();
  drawDrawer();
  (focus instanceof HTMLElement && body.contains(focus) ? focus : body).focus({ preventScroll: true });
  body.scrollTop = scroll;
}

/** Fetches the sheet again. If that fails, what was fetched before stays. */
export async function refreshDrawer() {
  const visit = wanted;
  if (!visit) return;
  const asked = ++visit.asked;
  const draw = await visit.source().catch((error) => visit.draw ?? (() => ({ title: "Not available", body: [h("p.empty", {}, prose(explain(error)))] })));
  if (asked < visit.answered) return;
  Object.assign(visit, { draw, answered: asked });
  if (visit === wanted) present(visit);
}

function drawDrawer() {
  if (!shown?.draw) return;
  const sheet = shown.draw();
  patch(byId("drawer-head"),
    shown.nested && h("button.icon", { key: "back", "aria-label": "Back", onclick: () => history.back() }, h("span.chevron.left")),
    h("h2", { id: "drawer-title" }, h("span", {}, sheet.title), sheet.suffix && h("span", {}, sheet.suffix)),
    sheet.badge,
    h("button.icon.close", { key: "close", "aria-label": "Close", onclick: closeDrawer }, h("span.cross")));
  patch(body, sheet.body);
  return sheet;
}

/** Draws the sheet again, and fetches what has been added to it, such as the steps of a running turn. */
export async function advanceDrawer() {
  const grow = drawDrawer()?.grow;
  if (!grow || growing) return;
  growing = true;
  await grow().catch(() => {}); // the warning comes from the snapshot and the stream
  growing = false;
  drawDrawer();
}
