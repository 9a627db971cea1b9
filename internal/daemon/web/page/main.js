// Keeps the page in step with the daemon: any event makes it fetch its snapshot again, and draw that.

/** @import { Snapshot } from "./state.js" */
import { noteNewAnswer } from "./answers.js";
import { explain, follow, get, longestWait, Refusal } from "./api.js";
import { drawAttention } from "./attention.js";
import { contact, drawContact } from "./contact.js";
import { byId, h, patch } from "./dom.js";
import { advanceDrawer, refreshDrawer } from "./drawer.js";
import { checkHealthSoon } from "./fault.js";
import { noteZones, openNew } from "./form.js";
import { minute, MINUTE, now, SECOND } from "./format.js";
import { bindKeys } from "./keys.js";
import { bindRouter, route } from "./router.js";
import { drawSchedules } from "./schedules.js";
import { BAD_TOKEN, bindSession, signOut } from "./session.js";
import { drawSpend } from "./spend.js";
import { changeView, load, signals } from "./state.js";
import { bindTheme } from "./theme.js";
import { advanceTimeline, drawTimeline, slots } from "./timeline.js";
import { bindTooltip } from "./tooltip.js";

/** The least time between fetches that events cause, so that a busy daemon is not made busier. */
const EVENT_INTERVAL = SECOND;
/** Some things change with no event: the day, the config, a channel's health. */
const MAX_SNAPSHOT_AGE = MINUTE / 2;
/** A daemon that hangs leaves the stream open, so only a request can tell. */
const PING_INTERVAL = 4 * SECOND;
const RECONNECT_DELAY = SECOND;
/** How far the timeline may slide, as a share of its width, before it is fetched again. */
const MAX_DRIFT = 0.02;

/** @type {Snapshot | undefined} */
let snapshot;
/** Set while signed in. @type {AbortController | undefined} */
let connection;
let fetching = false;
let stale = false;
let fetchedAt = 0;
let pingedAt = 0;
let slotsAsked = 0;
let pending = 0;

async function update() {
  checkHealthSoon();
  stale = true;
  if (fetching) return;
  fetching = true;
  while (stale && connection) {
    stale = false;
    fetchedAt = pingedAt = Date.now();
    slotsAsked = slots();
    await Promise.all([load(slotsAsked).then(show, fail), refreshDrawer()]);
  }
  fetching = false;
}

function updateSoon() {
  pending ||= setTimeout(() => ((pending = 0), update()), fetchedAt + EVENT_INTERVAL - Date.now());
}

/** @param {Snapshot} loaded */
function show(loaded) {
  snapshot = loaded;
  contact.problem = "";
  noteZones(loaded.agents);
  byId("main").classList.remove("loading");
  for (const id of ["screens", "new"]) byId(id).hidden = false;
  patch(byId("about"), `rouse ${loaded.info.version} · times in ${loaded.info.timeZone}`, h("button.quiet", { onclick: () => leave() }, "Sign out"));
  draw();
}

/** @param {unknown} error */
function fail(error) {
  if (error instanceof Refusal && error.status === 401) return connection && leave(BAD_TOKEN);
  contact.problem = explain(error);
  drawContact();
}

/** @param {string} [reason] */
function leave(reason) {
  connection?.abort();
  connection = undefined;
  signOut(reason);
}

function draw() {
  if (!snapshot) return;
  drawTimeline(snapshot.board, snapshot.agents);
  drawSpend(snapshot.spend, snapshot.agents);
  tick();
}

/** Draws what changes with the clock alone. */
function tick() {
  if (!connection || document.hidden) return;
  drawContact();
  if (!snapshot) return;
  patch(byId("clock"), minute(now()));
  drawAttention(snapshot.approvals, snapshot.concerns);
  drawSchedules(snapshot.schedules);
  void advanceDrawer();
  const drift = advanceTimeline(snapshot.board, snapshot.agents);
  if (drift > MAX_DRIFT || Date.now() - fetchedAt > MAX_SNAPSHOT_AGE) updateSoon();
  if (Date.now() - pingedAt > PING_INTERVAL && longestWait() === 0) {
    pingedAt = Date.now();
    get("info").catch(connect); // the stream may be dead too
  }
}

/** @param {string} type of the event */
function changed(type) {
  contact.stream = "open";
  if (type === "ended" || type === "connected") noteNewAnswer();
  if (type === "connected") drawContact();
  updateSoon();
}

/** Follows the daemon's events. A hidden tab closes the stream, since a browser allows a site only a few connections. */
async function connect() {
  connection?.abort();
  const { signal } = (connection = new AbortController());
  void update();
  while (!signal.aborted && !document.hidden) {
    const error = await follow(signal, changed).catch((error) => error);
    if (signal.aborted) return;
    contact.stream = "broken";
    fail(error);
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_DELAY));
  }
}

function start() {
  byId("main").classList.add("loading"); // unseen, but laid out, so that the timeline can be measured
  bindRouter();
  route();
  void connect();
}

const filter = byId("filter", HTMLInputElement);
const newSchedule = () => snapshot && openNew(snapshot.agents);

filter.oninput = () => changeView({ filter: filter.value.trim().toLowerCase(), page: 0 });
byId("new").onclick = newSchedule;
signals.addEventListener("stale", update);
signals.addEventListener("redraw", draw);
document.addEventListener("visibilitychange", () => connection && connect());
addEventListener("resize", () => slotsAsked !== slots() && update());
setInterval(tick, SECOND);

bindTheme();
bindTooltip();
bindKeys({ n: newSchedule, "/": () => (byId("main").hidden ? byId("search") : filter).focus() });
bindSession(start);
