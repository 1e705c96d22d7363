// All that a plug-in's page.js may import. The manual's page on adding a family describes each.

import { html, svg } from "./dom.js";
import { listen } from "./input.js";
import { keyCap } from "./keys.js";
import { fill } from "./language.js";
import { arranged, columnsFor } from "./layout.js";
import { pictures } from "./shapes.js";
import { study, winnings, words } from "./stage.js";

export { arranged, fill, html, keyCap, listen, study, svg, winnings, words };

// Of one stimulus, in CSS pixels.
const SIZES = { least: 48, ample: 72, most: 240 };
const EXAMPLE_SIZES = { least: 44, ample: 44, most: 120 };

// A card with a look's shape, picture or label.
export const stimulus = (look) =>
  html("div", { class: "stimulus", dir: "auto" }, pictures(look), (look.words ?? []).map(([, label]) => label));

// A screen that takes one action. Each of its `choices` is { key, action, look }, and `above` is
// any element over them. If the deadline passes, the action is `atDeadline`, or else it is a miss.
// There is room for `most` choices, so that cards keep their size when their number varies.
export function oneChoice(screen, { choices, above = null, prompt = "", atDeadline = null, most = choices.length }) {
  const arrangements = columnsFor(most || 1).map((columns) => ({ columns, rows: Math.ceil(most / columns) }));
  const targets = choices.map(({ key, look }) => html("div", { class: "choice" }, look && stimulus(look), keyCap(key)));
  const display = html("div", { class: "display" }, above, html("div", { class: "choice-row", dir: "ltr" }, targets));
  const outcome = html("p", { class: "outcome", "aria-live": "polite" }, prompt);

  function mark(action) {
    choices.forEach((choice, index) => targets[index].classList.toggle("chosen", choice.action === action));
    outcome.classList.remove("revealed");
    outcome.textContent = "";
  }

  return {
    element: arranged(html("div", { class: "trial one-choice" }, display, outcome), { ...SIZES, arrangements }),
    example: () => arranged(html("div", { class: "one-choice" }, display), { ...EXAMPLE_SIZES, arrangements }),
    play: (connection, signal) =>
      listen({ keys: choices.map(({ key }) => key), targets }, connection, signal, (index, ms) => {
        const action = index === null ? atDeadline : choices[index].action;
        mark(action);
        connection.send(action, ms);
        return true;
      }),
    reveal({ answer, reward }) {
      mark(answer);
      outcome.classList.toggle("revealed", reward !== null || answer === null);
      if (answer === null) outcome.textContent = words.too_slow;
      else if (reward !== null) outcome.textContent = winnings(reward, screen.decimals);
    },
  };
}
