// Whether the participant can see the whole trial. Nothing is timed or answered while they cannot.

import { byId, sleep } from "./dom.js";

const SMALLEST_SCALE = 0.5;
const changes = new EventTarget();
const changed = () => new Promise((resolve) => changes.addEventListener("change", resolve, { once: true }));
let fits = true;
let couldSee = !document.hidden;
const away = { ms: 0, since: null };

export const canSee = () => fits && !document.hidden;

// Shrinks the trial to the window, or else asks for a larger one.
export function fit() {
  const [stage, trial] = [byId("stage"), document.querySelector(".trial")];
  const scale = trial ? Math.min(1, stage.clientWidth / trial.offsetWidth, stage.clientHeight / trial.offsetHeight) : 1;
  trial?.style.setProperty("scale", scale);
  fits = scale >= SMALLEST_SCALE;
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

export async function until(isSeen) {
  while (canSee() !== isSeen) await changed();
}

// Resolves once the screen has been in view for this long without a break.
export async function watched(ms) {
  do await until(true);
  while (!(await Promise.race([sleep(ms).then(canSee), until(false)])));
}

addEventListener("resize", fit);
addEventListener("blur", countAway);
addEventListener("focus", countAway);
document.addEventListener("visibilitychange", fit);
