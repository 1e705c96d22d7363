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
        _check_names([each for kind in self._kinds for each in kind.items()], design.experiment)
        taken = {label.lower() for kind in self._kinds for own in kind.values() for label in own}
        self.spare = [shape for shape in SHAPES if shape not in taken]  # for practice
        self._symbols = [self._reserve(kind, draws_symbols) for kind in self._kinds]
        self.has_symbols = bool(self._symbols[0])
        self.written = [
            name
            for kind, symbols in zip(self._kinds, self._symbols, strict=True)
            for name in looks(kind, design.experiment, symbols)[1]
        ]

    def _reserve(self, dimensions: Mapping[str, Sequence[str]], draws: bool) -> list[Fields]:
        """The looks that are dealt to symbols: their own pictures, or else spare shapes."""
        labels = dimensions.get(SYMBOL, ())
        if (own := _own_pictures(SYMBOL, labels, self._experiment)) or not draws:
            return own
        room = 0 if "shape" in dimensions else len(self.spare)
        if len(labels) > room:
            raise InputError(
                f"Dimension '{SYMBOL}' needs {len(labels)} shapes of its own, and has room for "
                f"{room}. Give it pictures, or another name to show its labels in words."
            )
        reserved, self.spare = self.spare[: len(labels)], self.spare[len(labels) :]
        return [{"shape": shape} for shape in reserved]

    def deal(self, seed: int) -> tuple[list[Fields], list[Fields]]:
        """One person's look of each feature, and of each cue."""
        random = np.random.default_rng(seed)
        features, cues = (
            looks(kind, self._experiment, [own[i] for i in random.permutation(len(own))])[0]
            for kind, own in zip(self._kinds, self._symbols, strict=True)
        )
        return features, cues

    def symbol_on(self, card: Fields) -> str | None:
        """The shape of an option's symbol, or the label that its picture is listed under."""
        for label, look in zip(self._kinds[0].get(SYMBOL, ()), self._symbols[0], strict=False):
            if set(look.get("images", ())) & set(card.get("images", ())):
                return label
            if "shape" in look and look["shape"] == card.get("shape"):
                return str(look["shape"])
        return None


def _check_names(dimensions: Sequence[tuple[str, Sequence[str]]], experiment: Experiment) -> None:
    features = [name for kind, own in dimensions for each in own for name in _names(kind, each)]
    require_known("experiment.pictures", "feature", experiment.pictures, features)
    names = features + [kind for kind, _ in dimensions]
    require_known("experiment.labels", "name", experiment.labels, names)


def _own_pictures(dimension: str, features: Sequence[str], experiment: Experiment) -> list[Fields]:
    """A look for each feature, or none if the design gives this dimension no pictures."""
    found = [_entry(experiment.pictures, dimension, feature) for feature in features]
    if not any(found):
        return []
    for index, own in enumerate(found):
        if own is None or own in found[:index]:
            raise InputError(
                f"experiment.pictures: '{features[index]}' needs a picture of its own, like the "
                f"other features of '{dimension}'."
            )
    return [{"images": [own]} for own in found]


def looks(
    dimensions: Mapping[str, Sequence[str]], experiment: Experiment, symbols: Sequence[Fields] = ()
) -> tuple[list[Fields], list[str]]:
    """How each feature is shown, and the dimensions that have to be written out."""
    found: list[Fields] = []
    written = []
    for dimension, features in dimensions.items():
        given = symbols if dimension == SYMBOL else _own_pictures(dimension, features, experiment)
        picture = _picture_of(dimension, features)
        # Two features that would be drawn alike, such as red and its code, are told apart in words.
        is_clear = picture and len(set(picture[1])) == len(features)
        if given:
            found += given
        elif picture and is_clear and not any(picture[0] in look for look in found):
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
    for aspect in merged.keys() & {"words", "images"}:
        merged[aspect] = [each for look in own for each in look.get(aspect, ())]
    return merged


def spoken(dimension: str, experiment: Experiment) -> str:
    usual = "colour" if dimension == "color" else dimension.replace("_", " ")
    return experiment.labels.get(dimension, usual)


def caption(dimension: str, feature: str, look: Fields, experiment: Experiment) -> str:
    """What a question writes beside a feature. A drawing's own name is English, or else a code."""
    if "words" in look:
        return str(look["words"][0][1])
    is_name = experiment.is_english and "images" not in look and not feature.startswith("#")
    usual = feature if is_name else ""
    return usual if dimension == SYMBOL else _entry(experiment.labels, dimension, feature) or usual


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
