"""The shapes and textures that the page's shapes.js can draw."""

SHAPES = (
    "circle", "square", "triangle", "star", "diamond", "cross",
    "heart", "moon", "hexagon", "hourglass", "arrow", "ring", "pentagon", "oval",
)  # fmt: skip
TEXTURES = ("hatched", "dotted", "wavy", "striped", "checkered", "grid", "plain", "solid")
