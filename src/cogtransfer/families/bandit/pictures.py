"""How a bandit's features and cues look on a page."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from cogtransfer.core.errors import InputError, require_distinct, require_known
from cogtransfer.core.experiment import Experiment
from cogtransfer.families.bandit.design import BanditDesign
from cogtransfer.families.bandit.task import NOT_SHOWN
from cogtransfer.server.shapes import SHAPES, TEXTURES
from cogtransfer.server.steps import Fields

MOST_WRITTEN = 6  # dimensions shown as words on one card
SYMBOL = "symbol"  # the dimension whose labels are never shown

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


class Pictures:
    def __init__(self, design: BanditDesign, draws_symbols: bool) -> None:
        self._kinds, self._experiment = (design.dimensions, design.cues), design.experiment
        dimensions = [each for kind in self._kinds for each in kind.items()]
        features = [(name, feature) for name, own in dimensions for feature in own]
        names = [name for name, _ in dimensions] + [
            name for own in features for name in _names(*own)
        ]
        require_known("experiment.labels", "name", design.experiment.labels, names)
        taken = {label.lower() for kind in self._kinds for own in kind.values() for label in own}
        self.spare = [shape for shape in SHAPES if shape not in taken]  # for practice
        self._symbols = [self._reserve(kind) if draws_symbols else [] for kind in self._kinds]
        self.has_symbols = bool(self._symbols[0])
        self.written = [
            name
            for kind, symbols in zip(self._kinds, self._symbols, strict=True)
            for name in looks(kind, design.experiment, symbols)[1]
        ]

    def _reserve(self, dimensions: Mapping[str, Sequence[str]]) -> list[str]:
        count = len(dimensions.get(SYMBOL, ()))
        room = 0 if "shape" in dimensions else len(self.spare)
        if count > room:
            raise InputError(
                f"Dimension '{SYMBOL}' needs {count} shapes of its own, and has room for {room}. "
                "Give it another name to show its labels in words."
            )
        reserved, self.spare = self.spare[:count], self.spare[count:]
        return reserved

    def deal(self, seed: int) -> tuple[list[Fields], list[Fields]]:
        """One person's look of each feature, and of each cue."""
        random = np.random.default_rng(seed)
        features, cues = (
            looks(kind, self._experiment, random.permutation(symbols).tolist())[0]
            for kind, symbols in zip(self._kinds, self._symbols, strict=True)
        )
        return features, cues


def looks(
    dimensions: Mapping[str, Sequence[str]], experiment: Experiment, symbols: Sequence[str] = ()
) -> tuple[list[Fields], list[str]]:
    """How each feature is shown, and the dimensions that have to be written out."""
    found: list[Fields] = []
    written = []
    for dimension, features in dimensions.items():
        is_symbol = dimension == SYMBOL and symbols
        picture = ("shape", symbols) if is_symbol else _picture_of(dimension, features)
        # Two features that would be drawn alike, such as red and its code, are told apart in words.
        is_clear = picture and len(set(picture[1])) == len(features)
        if picture and is_clear and not any(picture[0] in look for look in found):
            found += [{picture[0]: value} for value in picture[1]]
        else:
            written.append(dimension)
            labels = [_entry(experiment.labels, dimension, own) or own for own in features]
            require_distinct(f"{dimension} label", labels)
            found += [{"words": [[spoken(dimension, experiment), label]]} for label in labels]
    if len(written) > MOST_WRITTEN:
        raise InputError(
            f"The dimensions {', '.join(written)} have no drawing, and an option has room for at "
            f"most {MOST_WRITTEN} in words."
        )
    return found, written


def card(looks: Sequence[Fields], features: Sequence[int]) -> Fields:
    """Features that are seen together."""
    own = [looks[feature] for feature in features if feature != NOT_SHOWN]
    merged = {aspect: value for look in own for aspect, value in look.items()}
    if "words" in merged:
        merged["words"] = [line for look in own for line in look.get("words", ())]
    return merged


def spoken(dimension: str, experiment: Experiment) -> str:
    usual = "colour" if dimension == "color" else dimension.replace("_", " ")
    return experiment.labels.get(dimension, usual)


def caption(dimension: str, feature: str, look: Fields, experiment: Experiment) -> str:
    """What a question writes beside a feature. A drawing's own name is English, or else a code."""
    if "words" in look:
        return str(look["words"][0][1])
    usual = feature if experiment.is_english and not feature.startswith("#") else ""
    return _entry(experiment.labels, dimension, feature) or usual


def _names(dimension: str, feature: str) -> tuple[str, str]:
    """Those that a feature can be listed under, with the more exact one first."""
    return f"{dimension}:{feature}".lower(), feature.lower()


def _entry(table: Mapping[str, str], dimension: str, feature: str) -> str | None:
    return next((table[name] for name in _names(dimension, feature) if name in table), None)


def _picture_of(dimension: str, features: Sequence[str]) -> tuple[str, list[str]] | None:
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
