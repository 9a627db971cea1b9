// Signing in and out.

import { announce } from "./actions.js";
import { authorization, UNREACHABLE } from "./api.js";
import { byId, patch } from "./dom.js";
import { recall, remember } from "./storage.js";

export const BAD_TOKEN = "The daemon does not take that token.";

/** Finds the token, or the one-time code, in an address that `rouse open` gave. @param {string} address */
function credentialIn(address) {
  const given = new URLSearchParams(/#((?:token|code)=[^\s"'<>]*)/.exec(address)?.[1]);
  return given.size ? { token: given.get("token"), code: given.get("code") } : undefined;
}

/**
 * Keeps a token only once the daemon has taken it, so that an old link never costs a good one. Returns why it did not.
 * @param {{token: string | null, code?: string | null}} credential
 */
async function adopt({ token, code }) {
  const asking = code ? fetch("page/sign-in", { method: "POST", body: code }) : fetch("v1/info", { headers: authorization(token ?? "") });
  const response = await asking.catch(() => undefined);
  if (response?.status === 401) return code ? "That address is used up or too old. Run rouse open again." : BAD_TOKEN;
  if (!response?.ok) return UNREACHABLE;
  remember("token", code ? await response.text() : (token ?? ""));
  return "";
}

/** Calls start once there is a token. @param {() => void} start */
export function bindSession(start) {
  const input = byId("token", HTMLInputElement);
  let started = false;

  /** @param {string} [refusal] */
  const proceed = (refusal) => {
    const signedIn = recall("token") !== "";
    byId("sign-in").hidden = signedIn;
    patch(byId("sign-in-error"), !signedIn && refusal);
    if (!signedIn) return started ? startAfresh() : input.focus();
    if (refusal) announce(`${refusal} You are still signed in.`);
    input.value = "";
    if (!started) start();
    started = true;
  };
  const takeFromAddress = async () => {
    const credential = credentialIn(location.hash);
    if (!credential) return false;
    history.replaceState(null, "", location.pathname + location.search); // out of sight and history
    proceed(await adopt(credential));
    return true;
  };

  byId("sign-in").onsubmit = async (event) => {
    event.preventDefault();
    proceed(await adopt(credentialIn(input.value) ?? { token: input.value.trim() }));
  };
  addEventListener("storage", ({ key }) => (key === null || key === "rouse.token") && proceed()); // another tab has signed in or out
  addEventListener("pageshow", ({ persisted }) => persisted && proceed());
  addEventListener("hashchange", takeFromAddress);
  void takeFromAddress().then((taken) => taken || proceed(history.state?.signedOut));
}

/** Loads the page again, which leaves nothing of what it has shown. */
function startAfresh() {
  document.body.hidden = true; // a daemon that hangs holds up the load
  location.reload();
}

/** Forgets the token. @param {string} [reason] */
export function signOut(reason) {
  remember("token", "");
  history.replaceState({ signedOut: reason }, "");
  startAfresh();
}
