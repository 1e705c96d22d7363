"""The shapes, colours and textures that pages/shapes.js can draw."""

import re
from collections.abc import Sequence

SHAPES = (
    "circle", "square", "triangle", "star", "diamond", "cross",
    "heart", "moon", "hexagon", "hourglass", "arrow", "ring", "pentagon", "oval",
)  # fmt: skip
TEXTURES = ("hatched", "dotted", "wavy", "striped", "checkered", "grid", "plain", "solid")

# Red, green and blue differ in lightness too, for those who confuse their hues.
COLORS = {
    "red": "#d1361b",
    "green": "#2fbf8f",
    "blue": "#1f62d0",
    "yellow": "#f0e442",
    "orange": "#e69f00",
    "purple": "#7b3294",
    "pink": "#f29bc8",
    "brown": "#7a4b22",
    "cyan": "#7fd8f5",
    "black": "#22262b",
    "white": "#ffffff",
}

# Chosen to lie far apart in CIELAB under normal vision and all three kinds of dichromacy.
ROOM_COLORS = (
    "#6655ee", "#ee8833", "#00eeff", "#771133", "#bbddaa", "#eedd00",
    "#cc00aa", "#664400", "#cc88aa", "#ee3355", "#77aaff", "#443366",
)  # fmt: skip
PRACTICE_COLOR = "#9aa3ad"
*MARKERS, PRACTICE_MARKER = (shape for shape in SHAPES if shape != "square")  # goals are square


def drawing_of(dimension: str, features: Sequence[str]) -> tuple[str, list[str]] | None:
    """The aspect of a picture that shows this dimension, and its value for each feature."""
    names = [feature.lower() for feature in features]
    if dimension == "shape" and set(names) <= set(SHAPES):
        return "shape", names
    is_twice_blank = {"plain", "solid"} <= set(names)
    if dimension in ("texture", "pattern") and set(names) <= set(TEXTURES) and not is_twice_blank:
        return "texture", names
    colors = [COLORS.get(name, name) for name in names]
    if dimension in ("color", "colour") and all(re.fullmatch("#[0-9a-f]{6}", c) for c in colors):
        return "color", colors
    return None
