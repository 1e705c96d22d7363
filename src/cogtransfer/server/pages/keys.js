// Keys are read by their place (event.code), and lettered as on the participant's own keyboard.

import { html } from "./dom.js";

const US = {
  Semicolon: ";", Quote: "'", Comma: ",", Period: ".", Slash: "/", BracketLeft: "[",
  BracketRight: "]", Minus: "-", Equal: "=",
  ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→",
};
const letters = new Map();

const letter = (code) =>
  (letters.get(code) ?? US[code] ?? code.replace(/^(Key|Digit)/, "")).toUpperCase();

function learn(code, printed) {
  // Digits are printed on their keys even where they need Shift.
  if (printed?.trim().length !== 1 || code.startsWith("Digit")) return;
  letters.set(code, printed);
  for (const cap of document.querySelectorAll("kbd")) cap.textContent = letter(cap.dataset.code);
}

// Not every browser tells the layout, so it is also learned from each press.
navigator.keyboard?.getLayoutMap().then(
  (layout) => layout.forEach((printed, code) => learn(code, printed)),
  () => {},
);

export const keyCap = (code) => html("kbd", { "data-code": code }, letter(code));

// Calls pressed(index, ms) until it returns true. The time runs from the frame that shows the
// trial, and then from the press before.
export function listen(codes, signal, pressed) {
  return new Promise((resolve) => {
    let since = performance.now();
    const frame = requestAnimationFrame(() => (since = performance.now()));
    const onKey = (event) => {
      const index = codes.indexOf(event.code);
      if (index < 0 || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      // A press can be handled after the trial appears, and yet have been made before.
      if (event.repeat || event.timeStamp < since) return;
      if (!event.shiftKey) learn(event.code, event.key);
      cancelAnimationFrame(frame);
      const ms = event.timeStamp - since;
      since = event.timeStamp;
      if (pressed(index, ms)) {
        removeEventListener("keydown", onKey);
        resolve();
      }
    };
    addEventListener("keydown", onKey, { signal });
  });
}
