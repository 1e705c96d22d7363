// One step of a trial. The page learns where a choice led only from the server, once it is stored.

import { fill, html, oneChoice, stimulus, study, winnings, words } from "./helpers.js";

const written = (amount, signDisplay) => fill("{amount}", { amount }, { signDisplay, maximumFractionDigits: 10 });

// A column for each feature, with its price and room for the amount that is found.
function market({ features = [], prices }) {
  const amounts = features.map(() => html("b", { class: "amount" }));
  const headings = html("div", { class: "good quiet" }, html("span"), html("span", {}, words.price), html("span", {}, words.found));
  const goods = features.map((look, index) =>
    html("div", { class: "good" }, stimulus(look), html("b", { class: "price", dir: "ltr" }, written(prices[index], "exceptZero")), amounts[index]));
  return { amounts, element: features.length > 0 && html("div", { class: "market" }, headings, goods) };
}

export function draw(screen) {
  const { amounts, element: prices } = market(screen);
  const place = html("div", { class: "place" });
  const choices = screen.options.map((look, position) => ({ key: screen.keys[position], action: position, look }));
  const step = oneChoice(screen, { choices, above: [prices, place], prompt: words.choose, most: screen.keys.length });
  const [display, outcome] = [".display", ".outcome"].map((part) => step.element.querySelector(part));

  function enter(look) {
    place.replaceChildren(stimulus(look));
    display.style.setProperty("--tint", look.color ? `${look.color}30` : "#fff");
  }

  function pay({ found, reward }) {
    amounts.forEach((cell, index) => (cell.textContent = found ? written(found[index]) : "?"));
    outcome.classList.toggle("revealed", reward !== null);
    outcome.textContent = reward === null ? words.unseen : winnings(reward, screen.decimals);
  }

  enter(screen.state);
  if ("found" in screen) pay(screen);
  return {
    ...step,
    holdMs: study.step_ms,
    reveal(feedback) {
      step.reveal(feedback);
      if (feedback.answer === null) return;
      display.classList.add("ended");
      enter(feedback.screen.state);
      pay(feedback);
    },
  };
}
