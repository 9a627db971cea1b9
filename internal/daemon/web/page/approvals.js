// A call that waits for the operator, and those that are approved for always.

/** @import { Approval } from "./wire" */
import { action } from "./actions.js";
import { to } from "./address.js";
import { send } from "./api.js";
import { h } from "./dom.js";
import { relative } from "./format.js";
import { link } from "./widgets.js";

/** The whole of a call is shown as it will be made, so that nothing is approved unseen. @param {Approval} approval */
const call = ({ tool, input }) => h("div.quote.mono.exact", {}, h("b", {}, tool), " ", input);

/** @param {Approval} approval */
export function openApproval(approval) {
  const { id, agent, job, conversation, trust, turn, expiresAt } = approval;
  const approve = (/** @type {boolean} */ always) => () => send("POST", `approvals/${id}/approve`, { body: { always } });
  return h("div.approval", { key: `approval ${id}` },
    h("p", {}, h("b", {}, `${job ?? agent} asks for approval`), " ",
      h("span.hint", {}, link(to.turn(turn), `turn ${turn}`), ` · ${trust} trust · expires ${relative(expiresAt)}`)),
    call(approval),
    h("div.actions", {},
      action("Approve", id, approve(false), "Approved.", { look: "primary" }),
      action("Always", id, approve(true), "Approved for always.", { question: `Allow this exact call from now on, in ${job ?? `the conversation ${conversation}`}?` }),
      action("Deny", id, () => send("POST", `approvals/${id}/deny`), "Denied.", { look: "danger" })));
}

/** @param {Approval} approval */
export function standingApproval(approval) {
  const { id, job, conversation } = approval;
  return h("div.message", { key: id },
    h("p.hint", {}, `In ${job ?? conversation}`),
    call(approval),
    h("div.actions", {}, action("Revoke", id, () => send("POST", `approvals/${id}/revoke`), "It will be asked about again.")));
}
