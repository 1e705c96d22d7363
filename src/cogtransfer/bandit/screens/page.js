// One choice among options. Outcomes come from the server, after the choice is stored.

import { html } from "./dom.js";
import { listen } from "./input.js";
import { keyCap } from "./keys.js";
import { arranged, columnsFor } from "./layout.js";
import { pictures } from "./shapes.js";
import { signed, study, winnings, words } from "./stage.js";

// Of one picture on a card, in CSS pixels. A long word may be wider.
const SIZES = { least: 32, ample: 72, most: 176 };
const EXAMPLE_SIZES = { least: 16, ample: 48, most: 88 };
const LETTER = 10; // wide, at a size that is easy to read

const countWords = (look) => look.words?.length ?? 0;
const countParts = (look) => (look.shape || look.color || look.texture ? 1 : 0) + (look.images?.length ?? 0) + countWords(look);

// Options in one row if they can be, as their keys are, and a card's parts under one another.
function layout({ options, cue = {} }, sizes) {
  const [parts, written] = [countParts, countWords].map((count) => Math.max(...[cue, ...options].map(count)));
  // By the study's longest word, so that the cards keep their size from trial to trial.
  const letters = written ? Math.max(study.longest_word, 8) : 1;
  const arrangements = columnsFor(options.length).flatMap((columns) =>
    columnsFor(parts || 1).reverse().map((across) => ({ columns, across, letters, "words-across": Math.min(across, written) })));
  return { ...sizes, arrangements, ample: Math.min(sizes.most, Math.max(sizes.ample, (letters * LETTER) / 2)) };
}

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
    example: () => arranged(display, layout(screen, EXAMPLE_SIZES)),
    element: arranged(html("div", { class: "trial" }, display, html("div", { class: "below" }, outcome)), layout(screen, SIZES)),
    play: (connection, signal) =>
      listen({ keys: screen.keys, targets: cards, isAllowed }, connection, signal, (index, ms) => {
        mark(index);
        connection.send(index, ms);
        return true;
      }),
    reveal({ answer, reward, outcomes }) {
      mark(answer);
      outcome.classList.toggle("revealed", reward !== null || answer === null);
      outcome.textContent = answer === null ? words.too_slow : reward === null ? words.unseen : winnings(reward, screen.decimals);
      options.classList.toggle("compared", Boolean(outcomes));
      const amounts = (outcomes ?? []).map((amount) => (amount === null ? "" : signed(amount, screen.decimals)));
      options.style.setProperty("--digits", Math.max(1, ...amounts.map((amount) => amount.length)));
      amounts.forEach((amount, index) => amount && cards[index].append(html("b", { class: "amount" }, amount)));
    },
  };
}
