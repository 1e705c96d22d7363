"""How a bandit's features and cues look on a page."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.task import NOT_SHOWN
from cogtransfer.core.errors import InputError, require_distinct, require_known
from cogtransfer.core.experiment import Experiment
from cogtransfer.server.screens.screen import Fields
from cogtransfer.server.screens.shapes import SHAPES, TEXTURES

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
        renewed = [n for n, each in enumerate(design.experiment.sessions, 1) if each.new_stimuli]
        dimensions = [each for kind in self._kinds for each in kind.items()]
        _check_names(dimensions, design.experiment, renewed)
        taken = {label.lower() for kind in self._kinds for own in kind.values() for label in own}
        self.spare = [shape for shape in SHAPES if shape not in taken]  # for practice
        # The looks of the options' symbols and of the cues', by the session that brings them in.
        self._symbols = {
            session: [self._reserve(kind, draws_symbols, session) for kind in self._kinds]
            for session in (1, *renewed)
        }
        self.has_symbols, self.has_symbol_cues = map(bool, self._symbols[1])
        self.written = [
            name
            for kind, symbols in zip(self._kinds, self._symbols[1], strict=True)
            for name in looks(kind, design.experiment, symbols)[1]
        ]

    def _reserve(
        self, dimensions: Mapping[str, Sequence[str]], draws: bool, session: int
    ) -> list[Fields]:
        """The looks that are dealt to symbols: their own pictures, or else spare shapes."""
        labels = dimensions.get(SYMBOL, ())
        own = _own_pictures(SYMBOL, labels, self._experiment, session)
        if not own and _own_pictures(SYMBOL, labels, self._experiment):
            raise InputError(
                f"Session {session} has new_stimuli, so experiment.pictures needs a new file for "
                f'each symbol, as in "{_in_session(session)}{labels[0]}" = "new.png".'
            )
        if own or not draws:
            return own
        room = 0 if "shape" in dimensions else len(self.spare)
        if len(labels) > room:
            raise InputError(
                f"Dimension '{SYMBOL}' needs {len(labels)} shapes of its own"
                f"{f' in session {session}' * (session > 1)}, and has room for {room}. Give it "
                "pictures, or another name to show its labels in words."
            )
        reserved, self.spare = self.spare[: len(labels)], self.spare[len(labels) :]
        return [{"shape": shape} for shape in reserved]

    def deal(self, seed: int, session: int) -> list[list[Fields]]:
        """One person's look of each feature, and of each cue, from this session on."""
        random = np.random.default_rng(seed)
        return [
            looks(kind, self._experiment, [own[i] for i in random.permutation(len(own))])[0]
            for kind, own in zip(self._kinds, self._symbols[session], strict=True)
        ]

    def symbol_on(self, card: Fields) -> str | None:
        """The shape of an option's symbol, or the label that its picture is listed under."""
        for symbols, _ in self._symbols.values():
            for label, look in zip(self._kinds[0].get(SYMBOL, ()), symbols, strict=False):
                if set(look.get("images", ())) & set(card.get("images", ())):
                    return label
                if "shape" in look and look["shape"] == card.get("shape"):
                    return str(look["shape"])
        return None

    def unlabelled(self, named: Collection[str]) -> list[str]:
        """What is read under the design's own name. Texts have the dimensions that are `named`."""
        labels, found = self._experiment.labels, []
        for dimension, features in (each for kind in self._kinds for each in kind.items()):
            if dimension in (*named, *self.written) and dimension not in labels:
                found.append(dimension)
            if dimension in self.written:
                found += [each for each in features if not _entry(labels, dimension, each)]
        return found

    @property
    def longest_word(self) -> int:
        """The letters of the longest that any card has."""
        every_look = [look for kind in self.deal(0, 1) for look in kind]
        texts = [text for look in every_look for pair in look.get("words", ()) for text in pair]
        return max(map(len, " ".join(texts).split()), default=0)


def _in_session(session: int) -> str:
    """What starts the name of a symbol's picture."""
    return f"session {session}:" if session > 1 else ""


def _check_names(
    dimensions: Sequence[tuple[str, Sequence[str]]], experiment: Experiment, renewed: Sequence[int]
) -> None:
    features = [name for kind, own in dimensions for each in own for name in _names(kind, each)]
    symbols = [
        name
        for kind, own in dimensions
        for each in own
        for name in _names(kind, each)
        if kind == SYMBOL
    ]
    later = [_in_session(session) + name for session in renewed for name in symbols]
    require_known("experiment.pictures", "feature", experiment.pictures, features + later)
    names = features + [kind for kind, _ in dimensions]
    require_known("experiment.labels", "name", experiment.labels, names)


def _own_pictures(
    dimension: str, features: Sequence[str], experiment: Experiment, session: int = 1
) -> list[Fields]:
    """A look for each feature, or none if the design gives this dimension no pictures."""
    prefix, files = _in_session(session), experiment.pictures
    found = [_entry(files, dimension, feature, prefix) for feature in features]
    if not any(found):
        return []
    others = [files[name] for name in files if not name.startswith(prefix)]
    for index, own in enumerate(found):
        if own is None or own in found[:index] + others:
            raise InputError(
                f"experiment.pictures: '{prefix}{features[index]}' needs a picture of its own, "
                f"like the other features of '{dimension}'."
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


def _entry(table: Mapping[str, str], dimension: str, feature: str, prefix: str = "") -> str | None:
    names = [prefix + name for name in _names(dimension, feature)]
    return next((table[name] for name in names if name in table), None)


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
