// What counts as a response: one press, made while its screen could be seen.

import { keyIndex } from "./keys.js";
import { study } from "./stage.js";
import { canSee, takeAwayMs, until, watched } from "./watching.js";

const NARROWEST_TABLET = 600; // CSS pixels
const POINTERS = ["mouse", "touch", "pen"];

let input = null; // of the latest press
addEventListener("keydown", () => (input = "key"), { capture: true });
addEventListener("pointerdown", (event) => (input = POINTERS.find((kind) => kind === event.pointerType) ?? null), { capture: true });

function device() {
  if (!matchMedia("(pointer: coarse)").matches) return "computer";
  return Math.min(screen.width, screen.height) < NARROWEST_TABLET ? "phone" : "tablet";
}

// Of a response that is being given now.
export const circumstances = () => ({
  input,
  device: device(),
  window_width: innerWidth,
  window_height: innerHeight,
  away_ms: takeAwayMs(),
});

// A held Enter or a double click must not answer the next screen too.
let clickedOn = null;
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && !event.target.matches("textarea")) event.preventDefault();
});
addEventListener("click", (event) => {
  const shown = document.querySelector("#stage > *");
  if (event.detail <= 1) clickedOn = shown;
  if (shown === clickedOn) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

// Calls pressed(index, ms) until it returns true. The time runs from the frame that shows the
// trial, and then from the press before. Each of the `keys` has an element among the `targets`.
// If the trial is in view for all of the study's deadline first, both arguments are null.
export async function listen({ keys, targets, isAllowed = () => true }, signal, pressed) {
  await until(true);
  return new Promise((resolve) => {
    let since = Infinity;
    let deadline = study.deadline_ms ?? Infinity;
    requestAnimationFrame(() => {
      since = performance.now();
      if (!study.deadline_ms) return;
      watched(deadline).then(miss);
      until(false).then(() => (deadline = Infinity)); // a press's time then includes the time away
    });
    function miss() {
      if (since === Infinity || signal.aborted) return;
      [since, input] = [Infinity, null];
      resolve(pressed(null, null));
    }
    function take(index, event) {
      // A press can be handled after the trial appears, and yet have been made before.
      const ms = event.timeStamp - since;
      if (ms < 0 || ms > deadline || !isAllowed(index) || !canSee()) return;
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
    if (study.needs_keyboard) return;
    targets.forEach((target, index) => {
      if (isAllowed(index)) target.role = "button";
      target.addEventListener("click", (event) => take(index, event), { signal });
    });
  });
}
