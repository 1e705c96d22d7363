// What every screen shares: the study's words, the stage, the banner and the markup of texts.

import { byId, html } from "./dom.js";
import { letterKeys } from "./keys.js";
import { decimals, fill, number } from "./language.js";
import { fit } from "./visibility.js";

export const words = { ...document.body.dataset }; // those that are needed before the rest have come

export const study = {}; // its settings, and who is taking part

export function show(kind, ...children) {
  byId("stage").dataset.screen = kind;
  byId("stage").replaceChildren(...children);
  byId("stage").classList.toggle("playing", Boolean(document.querySelector(".trial")));
  scrollTo(0, 0);
  fit();
}

export function announce(text) {
  byId("banner").textContent = text ?? "";
  byId("banner").hidden = !text;
}

const rewardFormat = (digits) => ({ ...decimals(digits), signDisplay: "exceptZero" });

export const signed = (points, digits) => number(points, rewardFormat(digits));

// As in "+3 points".
export const winnings = (points, digits) =>
  fill((points === 1 && !digits && words.won_one) || words.won, { points }, rewardFormat(digits));

const escape = (text) => text.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);

// HTML that the server has made of a text, with `values` put in as plain text.
export function prose(rendered, values) {
  const template = Object.assign(html("template"), { innerHTML: fill(rendered, values, undefined, escape) });
  letterKeys(template.content);
  return template.content;
}

// One of the study's words, as paragraphs.
export const say = (name, values) => prose(study.html[name], values);
