// The keyboard. Tab stops once in each lane; the arrows move among its marks, and between lanes.

import { byId } from "./dom.js";

/** @param {Element} element */
const left = (element) => element.getBoundingClientRect().left;

/** @param {Element | null} lane */
const stops = (lane) => [...(lane?.querySelectorAll("button") ?? [])];

/** @param {Element | null} lane @param {number} x */
const nearest = (lane, x) => stops(lane).slice(1).sort((a, b) => Math.abs(left(a) - x) - Math.abs(left(b) - x))[0] ?? stops(lane)[0];

/** @param {HTMLButtonElement} from @param {string} key */
function destination(from, key) {
  const lane = from.closest(".lane");
  const row = stops(lane);
  const index = row.indexOf(from);
  const across = (/** @type {Element | null} */ other = null) => (index === 0 ? stops(other)[0] : nearest(other, left(from)));
  switch (key) {
    case "ArrowRight":
      return index === 0 ? nearest(lane, left(byId("axis").querySelector(".now") ?? from)) : row[index + 1];
    case "ArrowLeft":
      return row[index - 1];
    case "ArrowUp":
      return across(lane?.previousElementSibling);
    case "ArrowDown":
      return across(lane?.nextElementSibling);
    case "Home":
      return row[1];
    case "End":
      return row.at(-1);
    default:
      return undefined;
  }
}

/** @param {Record<string, () => void>} shortcuts by key; they apply unless something is being typed or a dialog is open */
export function bindKeys(shortcuts) {
  addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof Element)) return;
    if (target.matches("input, textarea, select") || document.querySelector("dialog[open]") || byId("screens").hidden) return;
    const next = target instanceof HTMLButtonElement && target.closest(".lane") ? destination(target, key) : undefined;
    if (next || shortcuts[key]) event.preventDefault();
    next?.focus();
    shortcuts[key]?.();
  });
}
