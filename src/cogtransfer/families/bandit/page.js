// One choice among options. Outcomes come from the server, after the choice is stored.

import { html } from "./dom.js";
import { listen } from "./input.js";
import { keyCap } from "./keys.js";
import { pictures } from "./shapes.js";
import { signed, winnings, words } from "./stage.js";

export const kind = "choice";

const face = (look) =>
  html(
    "div",
    { class: "face" },
    pictures(look),
    (look.words ?? []).map(([dimension, label]) => html("p", { dir: "auto" }, html("small", {}, dimension), label)),
  );

export function draw(screen) {
  const isForced = "forced" in screen;
  const isAvailable = (index) => screen.available?.[index] ?? true;
  const isAllowed = (index) => (isForced ? index === screen.forced : isAvailable(index));
  const cards = screen.options.map((option, index) => {
    const card = html("div", { class: "option" }, face(option), keyCap(screen.keys[index]));
    card.classList.toggle("unavailable", !isAvailable(index));
    card.classList.toggle("barred", !isAllowed(index));
    card.classList.toggle("forced", index === screen.forced);
    return card;
  });
  const options = html("div", { class: "options", dir: "ltr" }, cards);
  const cue = screen.cue && html("div", { class: "cue" }, face(screen.cue));
  cue?.classList.toggle("absent", !Object.keys(screen.cue).length);
  const display = html("div", { class: "display" }, cue, options);
  const prompt = isForced ? words.choose_forced : words.choose;
  const outcome = html("p", { class: "outcome", "aria-live": "polite" }, prompt);

  function mark(index) {
    options.classList.add("decided");
    cards[index]?.classList.add("chosen");
    outcome.textContent = "";
  }

  return {
    picture: display,
    element: html("div", { class: "trial" }, display, outcome),
    play: (connection, signal) =>
      listen({ keys: screen.keys, targets: cards, isAllowed }, signal, (index, ms) => {
        mark(index);
        connection.send(index, ms);
        return true;
      }),
    reveal({ answer, reward, outcomes }) {
      mark(answer);
      outcome.classList.toggle("revealed", reward !== null || answer === null);
      outcome.textContent = answer === null ? words.too_slow : reward === null ? words.unseen : winnings(reward, screen.decimals);
      options.classList.toggle("compared", Boolean(outcomes));
      outcomes?.forEach((amount, index) => {
        if (amount !== null) cards[index].append(html("b", { class: "amount" }, signed(amount, screen.decimals)));
      });
    },
  };
}
