"""The shapes, textures and colours that the page's shapes.js can draw."""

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

_FILLS = [texture for texture in TEXTURES if texture != "solid"]  # which is drawn as plain is
_SWATCH_COLORS = [*COLORS.values(), "#808000", "#8d98a5"]  # with olive and grey

# Looks, in the order in which they are given out.
SYMBOLS = [{"shape": shape} for shape in SHAPES] + [
    {"texture": fill, "shape": shape} for fill in _FILLS if fill != "plain" for shape in SHAPES
]
# Neighbours differ in both colour and texture. With 13 of one and 7 of the other, no pair repeats.
SWATCHES = [
    {"texture": fill, "color": color}
    for fill, color in zip(_FILLS * len(_SWATCH_COLORS), _SWATCH_COLORS * len(_FILLS), strict=True)
]
