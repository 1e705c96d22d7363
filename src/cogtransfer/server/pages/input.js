// What counts as a response: one press, made while its screen could be seen.

import { keyIndex } from "./keys.js";
import { study } from "./stage.js";
import { canSee, inViewFor, onReturn, takeAwayMs, untilVisible } from "./visibility.js";

const NARROWEST_TABLET = 600; // CSS pixels
const SLIP = 16; // CSS pixels that a pointer may move within one tap, or between those of a double
const DOUBLE_MS = 500;
const POINTERS = ["mouse", "touch", "pen"];

let input = null; // of the latest press
addEventListener("keydown", () => (input = "key"), { capture: true });
addEventListener("pointerdown", (event) => (input = POINTERS.find((kind) => kind === event.pointerType) ?? null), { capture: true });

function device() {
  if (!matchMedia("(pointer: coarse)").matches) return "computer";
  return Math.min(screen.width, screen.height) < NARROWEST_TABLET ? "phone" : "tablet";
}

// How the response that is being sent now was given.
export const deviceReport = () => ({
  input,
  device: device(),
  window_width: innerWidth,
  window_height: innerHeight,
  away_ms: takeAwayMs(),
});

// A held Enter or a double click must not answer the next screen too.
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && !event.target.matches("textarea")) event.preventDefault();
});
const onStage = () => document.querySelector("#stage > *");
let down = null; // the latest press of a pointer, and the screen that it was made on
addEventListener("pointerdown", (event) => {
  const isNear = down && Math.hypot(event.clientX - down.event.clientX, event.clientY - down.event.clientY) < SLIP;
  const isDouble = isNear && event.timeStamp - down.event.timeStamp < DOUBLE_MS && down.screen?.matches(".sheet");
  if (!isDouble) down = { event, screen: onStage() };
  if (down.screen !== onStage() && onStage()?.matches(".trial")) event.stopPropagation();
}, { capture: true });
let clickedOn = null;
addEventListener("click", (event) => {
  // A finger that answers a trial may lift on the screen after it.
  if (event.detail <= 1) clickedOn = event.detail && down?.screen?.matches(".trial") ? down.screen : onStage();
  if (clickedOn === onStage()) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

// A browser makes no click of a tap while another finger is on the glass, so the page does.
const touches = new Map(); // where each began, and whether it has had company
addEventListener("touchstart", (event) => {
  for (const { identifier, clientX, clientY } of event.changedTouches) touches.set(identifier, { clientX, clientY });
  if (event.touches.length > 1) touches.forEach((touch) => (touch.isShared = true));
}, { passive: true });
addEventListener("touchend", (event) => {
  for (const { identifier, clientX, clientY, target } of event.changedTouches) {
    const began = touches.get(identifier);
    touches.delete(identifier);
    const control = target.closest("button, a, label, input, textarea");
    if (!began?.isShared || !control || Math.hypot(clientX - began.clientX, clientY - began.clientY) > SLIP) continue;
    if (event.cancelable) event.preventDefault();
    control.focus();
    control.click();
  }
});

// Calls pressed(index, ms) until it returns true. The time runs from the frame that shows the
// trial, and then from the press before. Each of the `keys` has an element among the `targets`.
// If the trial is in view for all of the study's deadline with no press, both arguments are null.
export async function listen({ keys, targets, isAllowed = () => true }, connection, signal, pressed) {
  await untilVisible(true);
  if (signal.aborted) return;
  return new Promise((resolve) => {
    let since = Infinity; // when the wait for this press began, or Infinity if none is awaited
    let deadline = Infinity;
    const countShowing = () => connection.timesShown++;
    countShowing();
    onReturn(countShowing, signal);
    onReturn(() => (deadline = Infinity), signal); // a press's time then includes the time away
    requestAnimationFrame(() => awaitPress(performance.now()));
    function awaitPress(from) {
      [since, deadline] = [from, study.deadline_ms ?? Infinity];
      if (study.deadline_ms) inViewFor(deadline).then(() => since === from && miss());
    }
    function miss() {
      if (signal.aborted) return;
      [since, input] = [Infinity, null];
      resolve(pressed(null, null));
    }
    function take(index, event) {
      // A press can be handled after the trial appears, and yet have been made before.
      const ms = event.timeStamp - since;
      if (ms < 0 || ms > deadline || !isAllowed(index) || !canSee()) return;
      if (pressed(index, ms)) {
        since = Infinity;
        resolve();
      } else {
        awaitPress(event.timeStamp);
        countShowing();
      }
    }
    addEventListener("keydown", (event) => {
      const index = event.ctrlKey || event.metaKey || event.altKey ? -1 : keyIndex(keys, event);
      if (index < 0) return;
      event.preventDefault();
      if (!event.repeat) take(index, event);
    }, { signal });
    if (study.needs_keyboard) return;
    targets.forEach((target, index) => {
      if (isAllowed(index)) target.setAttribute("role", "button");
      // Each finger has a pointerdown of its own. A screen reader or voice control has only a click.
      target.addEventListener("pointerdown", (event) => event.button || take(index, event), { signal });
      target.addEventListener("click", (event) => event.detail || take(index, event), { signal });
    });
  });
}
