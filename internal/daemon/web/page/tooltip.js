// Shows the data-tip of what is under the pointer, or has the keyboard's focus.

import { byId } from "./dom.js";

const MARGIN = 8;
const tooltip = byId("tooltip");

/** @param {Event} event */
function show({ type, target }) {
  const selector = type === "focusin" ? "[data-tip]:focus-visible" : "[data-tip]";
  const owner = target instanceof Element ? target.closest(selector) : null;
  tooltip.hidden = !owner;
  if (!owner) return;
  tooltip.textContent = owner.getAttribute("data-tip");
  const box = owner.getBoundingClientRect();
  const rightmost = document.documentElement.clientWidth - tooltip.offsetWidth - MARGIN;
  const x = Math.max(MARGIN, Math.min(box.left + (box.width - tooltip.offsetWidth) / 2, rightmost));
  tooltip.style.translate = `${x}px ${box.top - tooltip.offsetHeight - MARGIN}px`;
}

export function bindTooltip() {
  for (const type of ["pointerover", "focusin"]) addEventListener(type, show);
  for (const type of ["focusout", "scroll", "click"]) addEventListener(type, () => (tooltip.hidden = true));
}
