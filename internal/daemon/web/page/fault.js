// The banner for a fault of the host, such as a full disk.

import { explain, get, Refusal } from "./api.js";
import { byId, h, patch } from "./dom.js";
import { SECOND } from "./format.js";
import { prose } from "./words.js";

/** The least time between checks while all is well, since each makes the daemon try its disk and its store. */
const CHECK_INTERVAL = 5 * SECOND;

let checkedAt = 0;
let pending = 0;

export function checkHealthSoon() {
  pending ||= setTimeout(check, Math.max(checkedAt + CHECK_INTERVAL - Date.now(), 0));
}

async function check() {
  const error = await get("health").then(() => undefined, (error) => error);
  checkedAt = Date.now();
  pending = 0;
  if (!(error instanceof Refusal)) return patch(byId("fault"));
  patch(byId("fault"), h("b", {}, "No turn can start."), " ", prose(explain(error) + "."));
  checkHealthSoon();
}
