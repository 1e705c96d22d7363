// One choice among options. The reward comes from the server, after the choice is stored.

import { html } from "./dom.js";
import { keyCap, listen } from "./keys.js";
import { picture } from "./shapes.js";
import { winnings, words } from "./stage.js";

export const kind = "choice";

export function draw(screen) {
  const cards = screen.options.map((option, index) =>
    html(
      "div",
      { class: "option" },
      html(
        "div",
        { class: "face" },
        picture(option),
        (option.words ?? []).map(([dimension, label]) =>
          html("p", {}, html("small", {}, dimension), label),
        ),
      ),
      keyCap(screen.keys[index]),
    ),
  );
  const options = html("div", { class: "options" }, cards);
  const outcome = html("p", { class: "outcome", "aria-live": "polite" }, words.choose);

  function mark(index) {
    options.classList.add("decided");
    cards[index].classList.add("chosen");
    outcome.textContent = "";
  }

  return {
    picture: options,
    element: html("div", { class: "trial" }, options, outcome),
    play: (connection, signal) =>
      listen(screen.keys, signal, (index, ms) => {
        mark(index);
        connection.send(index, ms);
        return true;
      }),
    reveal({ answer, reward }) {
      mark(answer);
      outcome.classList.add("revealed");
      outcome.textContent = winnings(reward, screen.decimals);
    },
  };
}
