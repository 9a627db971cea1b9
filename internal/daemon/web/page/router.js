// Shows what the address names: a screen, or a sheet over the screen that it was opened from.

/** @import { Source } from "./drawer.js" */
import { go, parse, to } from "./address.js";
import { agentSheet } from "./agent.js";
import { showAnswers } from "./answers.js";
import { calendarSheet } from "./calendar.js";
import { byId } from "./dom.js";
import { hideDrawer, showSheet } from "./drawer.js";
import { fileSheet } from "./files.js";
import { momentsSheet } from "./moments.js";
import { scheduleSheet } from "./schedule.js";
import { refresh } from "./state.js";
import { turnSheet } from "./turn.js";

let screen = to.overview();
let sheetIsOpen = false;

/** @param {string} hash @returns {Source | undefined} */
function sheetAt(hash) {
  const { path: [kind, id, ...rest], query } = parse(hash);
  if (!id) return undefined;
  switch (kind) {
    case "turns":
      return rest[0] === "files" ? fileSheet(Number(id), Number(rest[1])) : turnSheet(Number(id));
    case "schedules":
      return scheduleSheet([id, ...rest].join("/"), query.get("at"));
    case "agents":
      return agentSheet(id);
    case "calendars":
      return calendarSheet(id);
    case "timeline":
      return momentsSheet(id, query);
    default:
      return undefined;
  }
}

export function route() {
  const source = sheetAt(location.hash);
  sheetIsOpen &&= source !== undefined;
  if (source) {
    // An entry of the browser's history remembers how it was reached, for Back and for a reload.
    if (!history.state?.visit) history.replaceState({ visit: Math.random(), screen, nested: sheetIsOpen }, "");
    showScreen(history.state.screen);
    void showSheet(`${history.state.visit} ${location.hash}`, source, { nested: history.state.nested, close: () => go(screen) });
    sheetIsOpen = true;
  } else {
    showScreen(location.hash.startsWith("#/") ? location.hash : to.overview());
    hideDrawer();
  }
}

/** @param {string} hash */
function showScreen(hash) {
  screen = hash;
  const { path, query } = parse(hash);
  const reading = path[0] === "answers";
  const switched = byId("answers").hidden === reading;
  byId("main").hidden = reading;
  byId("answers").hidden = !reading;
  byId("screens").querySelectorAll("a").forEach((tab, i) => (tab.ariaCurrent = i === Number(reading) ? "page" : null));
  if (reading) showAnswers(query.get("search") ?? "", query.get("show") === "all", switched);
  else if (switched) refresh(); // the timeline can be measured again
}

export function bindRouter() {
  addEventListener("hashchange", route);
  addEventListener("click", (event) => {
    const hash = event.target instanceof Element && event.target.closest('a[href^="#/"]')?.getAttribute("href");
    if (!hash || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(hash);
  });
}
