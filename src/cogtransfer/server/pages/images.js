// The study's own pictures. All are loaded first, so that each shows in the frame of its trial.

import { html, sleep } from "./dom.js";
import { announce, words } from "./stage.js";

const SIDE = 512; // pixels; twice what the largest card shows
const RETRY_MS = 2000;
const loaded = new Map();

async function load(address) {
  const source = new Image();
  source.src = `pictures/${address}`;
  await source.decode();
  // A small copy, since a phone cannot keep many large photographs decoded.
  const copy = html("canvas", { width: SIDE, height: SIDE });
  const [width, height] = [source.width, source.height].map((side) => (side * SIDE) / Math.max(source.width, source.height));
  const pen = Object.assign(copy.getContext("2d"), { imageSmoothingQuality: "high" });
  pen.drawImage(source, (SIDE - width) / 2, (SIDE - height) / 2, width, height);
  loaded.set(address, copy);
}

export async function loadImages(addresses) {
  for (const address of addresses) {
    announce(words.loading);
    while (!loaded.has(address)) {
      await load(address).catch(() => {
        announce(words.offline);
        return sleep(RETRY_MS);
      });
    }
    announce(null);
  }
}

export function image(address) {
  const canvas = html("canvas", { class: "picture", width: SIDE, height: SIDE, "aria-hidden": "true" });
  canvas.getContext("2d").drawImage(loaded.get(address), 0, 0);
  return canvas;
}
