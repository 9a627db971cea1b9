// Recognises the second half of a double click or tap, which may land on whatever the first has put under the pointer.

const REPEAT_TIME = 500;
const REPEAT_DISTANCE = 12;

/** @type {MouseEvent | undefined} */
let previous;
/** @type {WeakSet<Event>} */
const repeats = new WeakSet();

addEventListener("click", (event) => {
  const near = previous && Math.hypot(event.clientX - previous.clientX, event.clientY - previous.clientY) < REPEAT_DISTANCE;
  if (event.detail > 1 || (previous && near && event.timeStamp - previous.timeStamp < REPEAT_TIME)) repeats.add(event);
  previous = event;
}, { capture: true });

/** @param {Event} click */
export const isRepeat = (click) => repeats.has(click);
