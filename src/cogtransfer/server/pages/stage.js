// What every screen shares: the study's words, the stage, the banner and the markup of texts.

import { byId, html } from "./dom.js";
import { keyCap } from "./keys.js";
import { decimals, fill, number } from "./language.js";
import { fit } from "./watching.js";

export const words = { offline: "Connecting…", lost: "Please reload this page." };

export const study = {}; // its settings, and who is taking part

export function show(kind, ...children) {
  byId("stage").dataset.screen = kind;
  byId("stage").replaceChildren(...children);
  scrollTo(0, 0);
  fit();
}

export function announce(text) {
  byId("banner").textContent = text ?? "";
  byId("banner").hidden = !text;
}

const reward = (digits) => ({ ...decimals(digits), signDisplay: "exceptZero" });

export const signed = (points, digits) => number(points, reward(digits));

export const winnings = (points, digits) =>
  fill((points === 1 && !digits && words.won_one) || words.won, { points }, reward(digits));

// **bold**, [[KeyA]] for a key, and bare https:// links.
export function inline(text) {
  const marked = /(\*\*.+?\*\*|\[\[\w+\]\](?: \[\[\w+\]\])*|https:\/\/\S*[\w/])/s;
  return fill(text).split(marked).map((part, index) => {
    if (index % 2 === 0) return part;
    if (part.startsWith("**")) return html("b", {}, inline(part.slice(2, -2)));
    // A row of keys runs as on the keyboard, whichever way the text does.
    if (part.startsWith("[[")) return html("span", { dir: "ltr" }, part.match(/\w+| /g).map((code) => (code === " " ? code : keyCap(code))));
    return html("a", { href: part, target: "_blank", rel: "noreferrer" }, part);
  });
}

// Paragraphs lie between blank lines. One may be a "# " heading, or end in a list of "- " lines.
export function prose(text) {
  return text.split(/\n\s*\n/).flatMap((block) => {
    const [opening, ...items] = block.split(/(?:^|\n)- /);
    const first = opening.startsWith("# ") ? html("h2", {}, inline(opening.slice(2))) : html("p", {}, inline(opening));
    return [opening ? first : null, items.length ? html("ul", {}, items.map((item) => html("li", {}, inline(item)))) : null];
  });
}
