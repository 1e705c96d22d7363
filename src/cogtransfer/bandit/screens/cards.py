"""How a bandit's features and cues look on their cards: drawn, pictured or written."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.task import NOT_SHOWN
from cogtransfer.core.designs.experiment import Experiment
from cogtransfer.core.errors import InputError, require_distinct
from cogtransfer.server.screens.screen import Fields
from cogtransfer.server.screens.shapes import COLORS, SHAPES, TEXTURES
from cogtransfer.server.screens.stimuli import Symbols, check_names, label_of, picture_looks

Dimensions = Mapping[str, Sequence[str]]

MOST_WRITTEN = 6  # dimensions shown as words on one card
SYMBOL = "symbol"  # the dimension whose labels are never shown


class Cards:
    """The looks of a design's options, and of its cues."""

    def __init__(self, design: BanditDesign) -> None:
        self._experiment = experiment = design.experiment
        self._card_kinds = design.dimensions, design.cues
        self._groups = [group for dimensions in self._card_kinds for group in dimensions.items()]
        check_names(experiment, self._groups, renewable=[SYMBOL], labels_kinds=True)
        taken = {feature.lower() for _, features in self._groups for feature in features}
        self.symbols = Symbols(
            experiment.model_copy(update={"labels": {}}),  # a bandit's symbols are never words
            [(SYMBOL, self._symbol_names(dimensions)) for dimensions in self._card_kinds],
            shapes=[{"shape": shape} for shape in SHAPES if shape not in taken],
        )
        self.has_symbols, self.has_symbol_cues = map(bool, self.symbols.looks[1])
        self.written = [  # the dimensions that are shown in words
            name
            for dimensions, symbols in zip(self._card_kinds, self.symbols.looks[1], strict=True)
            for name in feature_looks(dimensions, experiment, symbols)[1]
        ]

    def _symbol_names(self, dimensions: Dimensions) -> Sequence[str]:
        names = dimensions.get(SYMBOL, ())
        if picture_looks(self._experiment, SYMBOL, names):
            return names
        if self._experiment.began_with_written_symbols:
            return ()
        if names and "shape" in dimensions:
            raise InputError(
                f"Dimension '{SYMBOL}' is drawn as shapes, so its card cannot have a 'shape' too. "
                "Give it pictures, or another name to show its labels in words."
            )
        return names

    def draw(self, seed: int, session: int) -> list[list[Fields]]:
        """One person's look of each feature, and of each cue, from this session on."""
        shuffled = self.symbols.shuffle(np.random.default_rng(seed), session)
        return [
            feature_looks(dimensions, self._experiment, symbols)[0]
            for dimensions, symbols in zip(self._card_kinds, shuffled, strict=True)
        ]

    def unlabelled(self, named: Collection[str]) -> list[str]:
        """What is read under the design's own name. Texts have the dimensions that are `named`."""
        experiment, found = self._experiment, []
        for dimension, features in self._groups:
            if dimension in (*named, *self.written) and dimension not in experiment.labels:
                found.append(dimension)
            if dimension in self.written:
                found += [name for name in features if not label_of(experiment, dimension, name)]
        return found

    @property
    def longest_word(self) -> int:
        """The number of letters in the longest word that any card has."""
        every_look = [look for looks in self.draw(0, 1) for look in looks]
        texts = [text for look in every_look for pair in look.get("words", ()) for text in pair]
        return max(map(len, " ".join(texts).split()), default=0)


def feature_looks(
    dimensions: Dimensions, experiment: Experiment, symbols: Sequence[Fields] = ()
) -> tuple[list[Fields], list[str]]:
    """How each feature is shown, and the dimensions that have to be written out."""
    looks: list[Fields] = []
    written = []
    for dimension, features in dimensions.items():
        given = symbols if dimension == SYMBOL else picture_looks(experiment, dimension, features)
        aspect, values = _drawing_of(dimension, features) or ("", [])
        if given:
            looks += given
        # Two features that would be drawn alike, such as red and its code, are told apart in words.
        elif len(set(values)) == len(features) and not any(aspect in look for look in looks):
            looks += [{aspect: value} for value in values]
        else:
            written.append(dimension)
            labels = [label_of(experiment, dimension, name) or name for name in features]
            require_distinct(f"{dimension} label", labels)
            heading = dimension_label(dimension, experiment)
            looks += [{"words": [[heading, label]]} for label in labels]
    if len(written) > MOST_WRITTEN:
        raise InputError(
            f"The dimensions {', '.join(written)} have no drawing, and an option has room for at "
            f"most {MOST_WRITTEN} in words."
        )
    return looks, written


def card(looks: Sequence[Fields], features: Sequence[int]) -> Fields:
    """The look of features that are seen together."""
    parts = [looks[feature] for feature in features if feature != NOT_SHOWN]
    merged = {aspect: value for look in parts for aspect, value in look.items()}
    for aspect in merged.keys() & {"words", "images"}:
        merged[aspect] = [value for look in parts for value in look.get(aspect, ())]
    return merged


def dimension_label(dimension: str, experiment: Experiment) -> str:
    usual = "colour" if dimension == "color" else dimension.replace("_", " ")
    return experiment.labels.get(dimension, usual)


def caption(dimension: str, feature: str, look: Fields, experiment: Experiment) -> str:
    """What a question writes beside a feature. A drawing's own name is English, or else a code."""
    if "words" in look:
        return str(look["words"][0][1])
    is_name = experiment.is_english and "images" not in look and not feature.startswith("#")
    usual = feature if is_name else ""
    return usual if dimension == SYMBOL else label_of(experiment, dimension, feature) or usual


def _drawing_of(dimension: str, features: Sequence[str]) -> tuple[str, list[str]] | None:
    """The aspect of a drawing that shows this dimension, and its value for each feature."""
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
