// Whether the daemon is heard from, and the warning, in the page and in each dialog, while it is not.

import { longestWait, UNREACHABLE } from "./api.js";
import { byId, h, patch } from "./dom.js";
import { now, SECOND } from "./format.js";
import { prose } from "./words.js";

/** How long a request may wait before the daemon counts as hung. */
const MAX_WAIT = 4 * SECOND;

export const contact = {
  /** @type {"connecting" | "open" | "broken"} */
  stream: "connecting",
  /** Why the last snapshot could not be fetched. */
  problem: "",
};

let lostAt = 0;

export const isLost = () => lostAt > 0;

/** Returns the time up to which the page knows what has happened. */
export const lastKnown = () => lostAt || now();

export function drawContact() {
  const hung = longestWait() > MAX_WAIT;
  const warning = hung ? "The daemon does not answer." : contact.problem || (contact.stream === "broken" ? UNREACHABLE : "");
  lostAt = warning ? lostAt || now() - longestWait() : 0;
  const state = contact.stream === "broken" ? "Reconnecting…" : warning ? "Out of date" : contact.stream === "open" && "Live";
  patch(byId("link"), state && [h(warning ? "i.dot.held" : "i.dot.ok"), state]);
  for (const place of document.querySelectorAll(".contact")) patch(place, warning && [...prose(warning), " What you see may be out of date."]);
}
