// Whether the participant can see the whole trial. Nothing is timed or answered while they cannot.

import { byId, sleep } from "./dom.js";
import { layOut } from "./layout.js";

const changes = new EventTarget();
const changed = () => new Promise((resolve) => changes.addEventListener("change", resolve, { once: true }));
let fits = true;
let couldSee = !document.hidden;
const away = { ms: 0, since: null };

export const canSee = () => fits && !document.hidden;

// Lays the screen out, or else asks for a larger window.
export function fit() {
  fits = layOut(byId("stage"));
  byId("cramped").hidden = fits;
  if (couldSee !== canSee()) changes.dispatchEvent(new Event("change"));
  couldSee = canSee();
  countAway();
}

function countAway() {
  const now = performance.now();
  away.ms += now - (away.since ?? now);
  away.since = canSee() && document.hasFocus() ? null : now;
}

// The time in other tabs or windows, or in too small a one, since this was last called.
export function takeAwayMs() {
  countAway();
  const ms = Math.round(away.ms);
  away.ms = 0;
  return ms;
}

export async function untilVisible(isSeen) {
  while (canSee() !== isSeen) await changed();
}

// Calls `call` each time that the screen comes back into view.
export const onReturn = (call, signal) => changes.addEventListener("change", () => canSee() && call(), { signal });

// Resolves once the screen has been in view for this long without a break.
export async function inViewFor(ms) {
  do await untilVisible(true);
  while (!(await Promise.race([sleep(ms).then(canSee), untilVisible(false)])));
}

addEventListener("resize", fit);
addEventListener("blur", countAway);
addEventListener("focus", countAway);
document.addEventListener("visibilitychange", fit);
