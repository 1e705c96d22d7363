// Keys are named by their place (event.code), and lettered as on the participant's own keyboard.

import { html } from "./dom.js";

const US = {
  Semicolon: ";", Quote: "'", Comma: ",", Period: ".", Slash: "/", BracketLeft: "[",
  BracketRight: "]", Minus: "-", Equal: "=",
  ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→",
};
const letters = new Map();

export const nameSpaceBar = (word) => letters.set("Space", word);

const letter = (code) =>
  (letters.get(code) ?? US[code] ?? code.replace(/^(Key|Digit)/, "")).toUpperCase();

function learn(code, printed) {
  // Digits are printed on their keys even where they need Shift.
  if (printed?.trim().length !== 1 || code.startsWith("Digit")) return;
  letters.set(code, printed);
  letterKeys(document);
}

export function letterKeys(root) {
  for (const cap of root.querySelectorAll("kbd")) cap.textContent = letter(cap.dataset.code);
}

// Not every browser tells the layout, so it is also learned from each press.
navigator.keyboard?.getLayoutMap().then(
  (layout) => layout.forEach((printed, code) => learn(code, printed)),
  () => {},
);

export const keyCap = (code) => html("kbd", { "data-code": code }, letter(code));

// Which of `codes` was pressed, or −1. Until the layout is known a cap may be lettered wrongly, so
// the key that prints a cap's letter comes before the key in its place.
export function keyIndex(codes, event) {
  const lettered = codes.findIndex((code) => letter(code) === event.key.toUpperCase());
  if (lettered >= 0) return lettered;
  const code = event.code.replace("Numpad", "Digit");
  if (codes.includes(code) && !event.shiftKey) learn(code, event.key);
  return codes.indexOf(code);
}
