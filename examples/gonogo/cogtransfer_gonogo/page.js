// One cue. Pressing goes, and letting the deadline pass holds back.

import { oneChoice, words } from "./helpers.js";

const [NO_GO, GO] = [0, 1];

export const draw = (screen) =>
  oneChoice(screen, {
    choices: [{ key: screen.keys[0], action: GO, look: screen.look }],
    atDeadline: NO_GO,
    prompt: words.press_or_wait,
  });
