// What every screen shares: the study's words, the stage, the banner and the markup of texts.

import { byId, fill, html } from "./dom.js";
import { keyCap } from "./keys.js";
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

export const number = (value, fewest = 0, most = fewest) =>
  value
    .toLocaleString("en", { minimumFractionDigits: fewest, maximumFractionDigits: most })
    .replace("-", "−");

export const signed = (reward, decimals) => (reward > 0 ? "+" : "") + number(reward, decimals);

export function winnings(reward, decimals = 0) {
  const points = signed(reward, decimals);
  return fill(reward === 1 && !decimals ? words.won_one : words.won, { points });
}

// **bold**, [[KeyA]] for a key, and bare https:// links.
export function inline(text) {
  const marked = /(\*\*.+?\*\*|\[\[\w+\]\]|https:\/\/\S*[\w/])/s;
  return text.split(marked).map((part, index) => {
    if (index % 2 === 0) return part;
    if (part.startsWith("**")) return html("b", {}, inline(part.slice(2, -2)));
    if (part.startsWith("[[")) return keyCap(part.slice(2, -2));
    return html("a", { href: part, target: "_blank", rel: "noreferrer" }, part);
  });
}

// Paragraphs lie between blank lines. One may be a list of "- " lines, or a "# " heading.
export function prose(text) {
  return text.split(/\n\s*\n/).map((block) => {
    if (block.startsWith("# ")) return html("h2", {}, block.slice(2));
    if (!block.startsWith("- ")) return html("p", {}, inline(block));
    return html("ul", {}, block.slice(2).split("\n- ").map((item) => html("li", {}, inline(item))));
  });
}
