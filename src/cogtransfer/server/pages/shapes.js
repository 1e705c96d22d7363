// Shapes, colours and textures, in a box from −50 to 50. The names are those in shapes.py.

import { svg } from "./dom.js";
import { image } from "./images.js";

const INK = "#1c2127";
const PALE_INK = "#9aa3ad";
const UNCOLORED = "#cfd5dc";

function polygon(corners, outer, inner = outer, down = 0) {
  const points = Array.from({ length: corners }, (_, index) => {
    const angle = (2 * Math.PI * index) / corners;
    const radius = index % 2 ? inner : outer;
    return `${radius * Math.sin(angle)} ${down - radius * Math.cos(angle)}`;
  });
  return `M${points.join("L")}Z`;
}

const ellipse = (x, y) => `M${-x} 0a${x} ${y} 0 1 0 ${2 * x} 0a${x} ${y} 0 1 0 ${-2 * x} 0Z`;

const OUTLINES = {
  circle: ellipse(42, 42),
  square: "M-38-38H38V38H-38Z",
  triangle: "M0-42L46 39H-46Z",
  star: polygon(10, 48, 22, 4),
  diamond: "M0-47L36 0L0 47L-36 0Z",
  cross: "M-15-43H15V-15H43V15H15V43H-15V15H-43V-15H-15Z",
  heart: "M0 42C-70-6-34-62 0-24C34-62 70-6 0 42Z",
  moon: "M28-39A44 44 0 1 0 28 39A44 44 0 0 1 28-39Z",
  hexagon: polygon(6, 45),
  hourglass: "M-36-42H36L10 0L36 42H-36L-10 0Z",
  arrow: "M0-45L42 2H17V43H-17V2H-42Z",
  ring: ellipse(42, 42) + ellipse(19, 19),
  pentagon: polygon(5, 46, 46, 4),
  oval: ellipse(46, 28),
};
const SWATCH = "M-40-24H40q7 0 7 7V17q0 7-7 7H-40q-7 0-7-7V-17q0-7 7-7Z"; // where no shape is shown

// Marks cover well under half, or black on white would look like white on black.
const TEXTURES = {
  hatched: { d: "M-3 3L3-3M0 12L12 0M9 15L15 9M-3 9L3 15M0 0L12 12M9-3L15 3", width: 1.3 },
  dotted: { d: "M3 3h.01M9 9h.01", width: 4 },
  wavy: { d: "M-6 6q3 5 6 0t6 0t6 0t6 0", width: 2.2 },
  striped: { d: "M6-2V14", width: 4 },
  checkered: { d: "M.5 3h5M6.5 9h5", width: 5, cap: "butt" },
  grid: { d: "M6-2V14M-2 6H14", width: 1.3 },
};
let patterns = 0;

function lightness(color) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
  return (0.299 * red + 0.587 * green + 0.114 * blue) / 255;
}

export const inkOn = (color) => (lightness(color) > 0.55 ? INK : "#ffffff");

export function figure({ shape, color = UNCOLORED, texture }, edge = 2.5) {
  const outline = { d: OUTLINES[shape] ?? SWATCH, "fill-rule": "evenodd" };
  const group = svg("g", {}, svg("path", { ...outline, fill: color }));
  if (TEXTURES[texture]) {
    const { d, width, cap = "round" } = TEXTURES[texture];
    const id = `texture-${++patterns}`;
    // One ink for all but the darkest colours, so that a texture looks the same on each.
    const stroke = lightness(color) > 0.25 ? INK : PALE_INK;
    const mark = svg("path", { d, fill: "none", stroke, "stroke-width": width, "stroke-linecap": cap });
    group.append(
      svg("pattern", { id, width: 12, height: 12, patternUnits: "userSpaceOnUse" }, mark),
      svg("path", { ...outline, fill: `url(#${id})` }),
    );
  }
  const pen = { fill: "none", stroke: INK, "stroke-width": edge, "stroke-linejoin": "round" };
  group.append(svg("path", { ...outline, ...pen }));
  return group;
}

// A look's drawing, and its own pictures.
export function pictures(look) {
  const isDrawn = look.shape || look.color || look.texture;
  const drawing = isDrawn && svg("svg", { viewBox: "-50 -50 100 100", class: "picture", "aria-hidden": "true" }, figure(look));
  return [drawing, ...(look.images ?? []).map(image)].filter(Boolean);
}
