// Lay a trial out from the room that the screen has. Its style sheet measures everything by --size.

import { html } from "./dom.js";

const layouts = new WeakMap();
const WORTH_REARRANGING = 1.1; // times the size
const TALLEST_EXAMPLE = 800; // CSS pixels
const LONG_WORD = /[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}]{6,}/gu;
const VOWELS = "aeiouyàáâäåèéêëìíîïòóôöøùúûüаеиоуыэюяαεηιουω";
const SYLLABLE = new RegExp(`(?:sch[lmnrw]?|ch|st|[bdfgkpt]r|[^${VOWELS}])[${VOWELS}](?=.)`, "gi"); // its start, roughly

// `arrangements` are sets of CSS variables, from the most wanted to the least. The first that has
// room for the size `ample` is taken, or else the one with the most room. `least` must fit.
export function arranged(element, layout) {
  element.classList.add("arranged");
  layouts.set(element, layout);
  return element;
}

// The numbers of columns that share `count` things most evenly among one row, two, and so on.
export const columnsFor = (count) => [...new Set(Array.from({ length: count }, (_, row) => Math.ceil(count / (row + 1))))];

function arrange(element) {
  const { arrangements, least, ample, most } = layouts.get(element);
  const room = { width: element.parentNode.clientWidth, height: element.parentNode.clientHeight };
  function fits(arrangement, size) {
    for (const [name, value] of Object.entries({ ...arrangement, size: `${size}px` })) element.style.setProperty(`--${name}`, value);
    return element.offsetWidth <= room.width && element.offsetHeight <= room.height;
  }
  let best = { arrangement: arrangements[0], size: 0 };
  for (const arrangement of arrangements) {
    let [size, tooLarge] = [Math.min(most, Math.ceil(Math.max(least, best.size * WORTH_REARRANGING))), most + 1];
    if (!fits(arrangement, size)) continue;
    while (tooLarge - size > 1) {
      const middle = Math.floor((size + tooLarge) / 2);
      if (fits(arrangement, middle)) size = middle;
      else tooLarge = middle;
    }
    best = { arrangement, size };
    if (size >= ample) break;
  }
  fits(best.arrangement, best.size || least);
  return best.size > 0;
}

// Gives a hyphen to each word that is too long for its line, and says whether there was one.
function hyphenate(root) {
  const [walker, broken] = [document.createTreeWalker(root, NodeFilter.SHOW_TEXT), []];
  while (walker.nextNode()) {
    const text = walker.currentNode;
    if (text.parentNode.closest(".hyphenated, .verbatim, textarea")) continue;
    for (const { 0: word, index } of text.data.matchAll(LONG_WORD)) {
      const range = new Range();
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      if (range.getClientRects().length > 1) broken.unshift(range);
    }
  }
  for (const range of broken) {
    const word = html("span", { class: "hyphenated" });
    range.surroundContents(word);
    // A browser that has no dictionary for the language leaves it whole.
    if (word.getClientRects().length === 1) word.textContent = word.textContent.replace(SYLLABLE, (start, at) => (at > 1 ? `\u00ad${start}` : start));
    word.classList.add("breakable");
  }
  return broken.length > 0;
}

// Whether all of a trial fits. An example of one is on a page that scrolls, and is given more room.
export function layOut(stage) {
  const element = stage.querySelector(".arranged");
  let fits = !element || arrange(element);
  if (hyphenate(stage) && element) fits = arrange(element);
  const example = stage.querySelector(".example");
  while (example && !fits && example.clientHeight < TALLEST_EXAMPLE) {
    example.style.height = `${example.clientHeight + 50}px`;
    fits = arrange(element);
  }
  return fits || Boolean(example);
}
