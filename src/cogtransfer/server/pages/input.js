// What counts as a response: one press, made while its screen could be seen.

import { keyIndex } from "./keys.js";
import { canSee, until } from "./watching.js";

// A held Enter or a double click must not answer the next screen too.
let clickedOn = null;
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && !event.target.matches("textarea")) event.preventDefault();
});
addEventListener("click", (event) => {
  const screen = document.querySelector("#stage > *");
  if (event.detail <= 1) clickedOn = screen;
  if (screen === clickedOn) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

// Calls pressed(index, ms) until it returns true. The time runs from the frame that shows the
// trial, and then from the press before.
export async function listen({ keys, isAllowed = () => true }, signal, pressed) {
  await until(true);
  return new Promise((resolve) => {
    let since = Infinity;
    requestAnimationFrame(() => (since = performance.now()));
    function take(index, event) {
      // A press can be handled after the trial appears, and yet have been made before.
      if (event.timeStamp < since || !isAllowed(index) || !canSee()) return;
      const ms = event.timeStamp - since;
      since = event.timeStamp;
      if (!pressed(index, ms)) return;
      since = Infinity;
      resolve();
    }
    addEventListener("keydown", (event) => {
      const index = event.ctrlKey || event.metaKey || event.altKey ? -1 : keyIndex(keys, event);
      if (index < 0) return;
      event.preventDefault();
      if (!event.repeat) take(index, event);
    }, { signal });
  });
}
