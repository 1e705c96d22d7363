// One visit to a room. Moves show at once; whether a goal pays is known only to the server.

import { html, svg } from "./dom.js";
import { listen } from "./input.js";
import { keyCap } from "./keys.js";
import { fill } from "./language.js";
import { arranged, columnsFor } from "./layout.js";
import { figure, inkOn, pictures } from "./shapes.js";
import { winnings, words } from "./stage.js";

const CELL = 100;
const FRAME = 26;
const PICTURE = 72; // of a goal
const NORTH = 0;
const EAST = 2;
const STEPS = [[0, 1], [0, -1], [1, 0], [-1, 0]]; // north, south, east, west; north is +y

const SMALLEST_CELL = 11; // CSS pixels

export function draw(screen) {
  const { width, blocked, color, goals, goal_looks: looks } = screen;
  const height = blocked.length / width;
  const centre = (cell) => [
    ((cell % width) + 0.5) * CELL,
    (height - Math.floor(cell / width) - 0.5) * CELL,
  ];
  const at = (cell) => `translate(${centre(cell).join("px, ")}px)`;
  const isBlocked = (cell, move) => (blocked[cell] >> move) & 1;

  function side(cell, move) {
    const [[x, y], [east, north]] = [centre(cell), STEPS[move]];
    const [middleX, middleY, half] = [x + (east * CELL) / 2, y - (north * CELL) / 2, CELL / 2];
    return `M${middleX - north * half} ${middleY - east * half}l${north * CELL} ${east * CELL}`;
  }

  const inner = blocked.flatMap((_, cell) => [
    ...(cell < blocked.length - width ? [[cell, NORTH]] : []),
    ...(cell % width < width - 1 ? [[cell, EAST]] : []),
  ]);
  const path = (sides) => sides.map(([cell, move]) => side(cell, move)).join("");
  const floor = { width: width * CELL, height: height * CELL };
  const outer = { x: -FRAME, y: -FRAME, width: floor.width + 2 * FRAME, height: floor.height + 2 * FRAME };
  const tiles = goals.map(([label, cell]) =>
    svg(
      "g",
      { class: "goal", transform: `translate(${centre(cell)})` },
      svg("rect", { x: -42, y: -42, width: 84, height: 84, rx: 10, fill: looks ? "#fff" : color }),
      !looks && svg("text", { fill: inkOn(color) }, label),
    ),
  );
  const body = svg("g", {}, svg("g", { transform: "scale(.72)" }, figure({ shape: screen.marker, color }, 6)));
  const marker = svg("g", { class: "marker" }, body);
  const hit = svg("path", { class: "hit" });
  const board = svg(
    "svg",
    { class: "board", viewBox: Object.values(outer).join(" "), "aria-hidden": "true" },
    svg("rect", { ...outer, rx: 20, fill: color }),
    svg("rect", { ...floor, fill: "#fff" }),
    svg("rect", { ...floor, fill: color, opacity: 0.13 }),
    svg("path", { class: "lines", d: path(inner) }),
    tiles,
    svg("path", { class: "walls", d: path(inner.filter(([cell, move]) => isBlocked(cell, move))) }),
    hit,
    marker,
  );
  // Pictures are canvases, which lie over the board because an SVG cannot hold them.
  const goalPictures = goals.flatMap(([label, cell]) =>
    pictures(looks?.[label] ?? {}).map((picture) => {
      const [x, y] = centre(cell);
      picture.style.left = `${(100 * (x + FRAME)) / outer.width}%`;
      picture.style.top = `${(100 * (y + FRAME)) / outer.height}%`;
      picture.style.width = `${(100 * PICTURE) / outer.width}%`;
      return picture;
    }),
  );
  const outcome = html("p", { class: "outcome", "aria-live": "polite" }, words.find_goal);
  const name = screen.room_label ?? (screen.room && fill(words.room, { number: screen.room }));
  const room = (name || screen.room_look) && html("div", { class: "room" }, pictures(screen.room_look ?? {}), name && html("h1", { dir: "auto" }, name));
  const caps = screen.keys.map(keyCap);

  const panel = html("div", { class: "panel" }, room, outcome, html("p", { class: "caps", dir: "ltr" }, caps));

  // The size is that of the board's longer side. The keys go under the board, or else beside it.
  const longer = Math.max(outer.width, outer.height);
  const shape = { width: outer.width / longer, height: outer.height / longer };
  const arrangements = ["column", "row"].flatMap((flow) => columnsFor(caps.length).map((columns) => ({ ...shape, flow, columns })));
  const layout = { arrangements, least: Math.max(150, (SMALLEST_CELL * longer) / CELL), ample: 300, most: 672 };

  let cell = screen.cell ?? screen.start;
  let presses = screen.presses ?? 0;
  const goalHere = () => goals.findIndex(([, place]) => place === cell);
  marker.style.transform = at(cell);

  function go(move) {
    const [east, north] = STEPS[move];
    if (isBlocked(cell, move)) {
      const nudge = `translate(${east * 26}px, ${-north * 26}px)`;
      body.animate({ transform: ["none", nudge, "none"] }, 220);
      hit.setAttribute("d", side(cell, move));
      hit.animate({ opacity: [1, 1, 0] }, 500);
    } else {
      cell += east + north * width;
      marker.style.transform = at(cell);
    }
  }

  function arrive() {
    tiles[goalHere()]?.classList.add("reached");
    marker.classList.toggle("arrived", goalHere() >= 0); // so that the letter can be read
    outcome.textContent = "";
  }

  return {
    example: () => arranged(html("div", {}, board), { ...layout, least: 64, arrangements: [shape] }),
    element: arranged(html("div", { class: "trial" }, html("div", { class: "floor" }, board, goalPictures), panel), layout),
    play: (connection, signal) =>
      listen({ keys: screen.keys, targets: caps }, connection, signal, (key, ms) => {
        if (key === null) { // the deadline has passed
          connection.send(null, null);
          return true;
        }
        caps[key].animate({ background: ["#b9c7d8", "#fff"] }, 250);
        if (STEPS[screen.moves[key]]) go(screen.moves[key]);
        connection.send(key, ms);
        const hasEnded = goalHere() >= 0 || ++presses >= screen.max_presses;
        if (hasEnded) arrive();
        return hasEnded;
      }),
    reveal({ answer, reward }) {
      arrive();
      outcome.classList.add("revealed", reward ? "paid" : "unpaid");
      const goal = goals[goalHere()];
      if (!goal) outcome.textContent = answer === null ? words.too_slow : words.timed_out;
      else outcome.textContent = looks ? winnings(reward) : `${goal[0]}: ${winnings(reward)}`;
    },
  };
}
