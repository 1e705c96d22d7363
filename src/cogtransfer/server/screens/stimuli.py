"""A design's own pictures and labels, and symbols, for every family.

A *look* says how the page draws a stimulus. It has a "shape", "color" or "texture", or "images",
which are the addresses of pictures, or "words", which are pairs of a heading and a label.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from cogtransfer.core.designs.experiment import Experiment
from cogtransfer.core.errors import InputError, require_distinct, require_known
from cogtransfer.server.screens.screen import Fields
from cogtransfer.server.screens.shapes import SWATCHES, SYMBOLS
from cogtransfer.server.screens.wording import fill

# A kind of stimulus, such as "goal" or a bandit's dimension, and the design's names for them.
Group = tuple[str, Sequence[str]]


def check_names(
    experiment: Experiment,
    groups: Sequence[Group],
    renewable: Collection[str] = (),
    labels_kinds: bool = False,
) -> None:
    """Refuse a picture or label of nothing. The `renewable` kinds can have new pictures later."""
    listed = [
        (kind, key) for kind, names in groups for name in names for key in _keys_of(kind, name)
    ]
    keys = [key for _, key in listed]
    later_keys = [
        _session_prefix(session) + key
        for session in _renewed_sessions(experiment)
        for kind, key in listed
        if kind in renewable
    ]
    require_known("experiment.pictures", "stimulus", experiment.pictures, keys + later_keys)
    kinds = [kind for kind, _ in groups if labels_kinds]
    require_known("experiment.labels", "name", experiment.labels, keys + kinds)


def label_of(experiment: Experiment, kind: str, name: str) -> str | None:
    return _look_up(experiment.labels, kind, name)


def all_labels(experiment: Experiment, kind: str, names: Sequence[str]) -> list[str]:
    """A label for each name, or none at all, for names that participants must not read."""
    labels = {name: label_of(experiment, kind, name) for name in names}
    given = [label for label in labels.values() if label]
    if given and (lacking := [name for name in names if not labels[name]]):
        raise InputError(
            f"experiment.labels: '{lacking[0]}' needs a label, like the other {kind}s."
        )
    require_distinct(f"{kind} label", given)
    return given


def picture_looks(
    experiment: Experiment, kind: str, names: Sequence[str], session: int = 1
) -> list[Fields]:
    """A look for each name, or none at all if the design gives this kind no pictures."""
    prefix, pictures = _session_prefix(session), experiment.pictures
    addresses = [_look_up(pictures, kind, name, prefix) for name in names]
    if not any(addresses):
        return []
    of_other_sessions = [pictures[key] for key in pictures if not key.startswith(prefix)]
    for index, address in enumerate(addresses):
        if address is None or address in addresses[:index] + of_other_sessions:
            raise InputError(
                f"experiment.pictures: '{prefix}{names[index]}' needs a picture of its own, "
                f"like the others of '{kind}'."
            )
    return [{"images": [address]} for address in addresses]


def named_looks(experiment: Experiment, kind: str, names: Sequence[str]) -> list[Fields]:
    """A look for each name that participants may read: its picture, its label, or else itself."""
    labels = all_labels(experiment, kind, names) or names
    return picture_looks(experiment, kind, names) or [{"words": [["", label]]} for label in labels]


def sample_looks(experiment: Experiment, count: int) -> list[Fields]:
    """Sample 1, Sample 2 and so on, for practice where shapes will not do."""
    labels = (fill(experiment.words["sample"], {"number": str(n + 1)}) for n in range(count))
    return [{"words": [["", label]]} for label in labels]


class Symbols:
    """Stimuli whose meaning must be learned, so each person gets their looks in a random order.

    A group's looks are its pictures, or else its labels, or else shapes, or swatches if its kind
    is among `swatch_kinds`. A session with `new_stimuli` has new ones.
    """

    def __init__(
        self,
        experiment: Experiment,
        groups: Sequence[Group],
        shapes: Sequence[Fields] = SYMBOLS,
        swatch_kinds: Collection[str] = (),
    ) -> None:
        self._experiment, self._groups, self._swatch_kinds = experiment, groups, swatch_kinds
        self.spare_shapes = list(shapes)  # those that are left for practice
        self.spare_swatches = list[Fields](SWATCHES)
        self.looks = {  # of each group, by the session that brings them in
            session: [self._reserve(kind, names, session) for kind, names in groups]
            for session in (1, *_renewed_sessions(experiment))
        }

    def shuffle(self, random: np.random.Generator, session: int) -> list[list[Fields]]:
        """One person's look for each name of each group, from this session on."""
        return [
            [looks[index] for index in random.permutation(len(looks))]
            for looks in self.looks[session]
        ]

    def name_of(self, shown: Fields) -> str | None:
        """A symbol's drawing or label, or the name that its picture is listed under."""
        drawn = []  # a hatched star is a star too, so the longest name that fits is taken
        for session_looks in self.looks.values():
            for (_, names), looks in zip(self._groups, session_looks, strict=True):
                for name, look in zip(names, looks, strict=True):
                    if "images" in look and look["images"][0] in shown.get("images", ()):
                        return name
                    if "words" in look and look["words"] == shown.get("words"):
                        return str(look["words"][0][1])
                    if look.items() <= shown.items():
                        drawn.append(" ".join(look.values()))
        return max(drawn, key=len, default=None)

    def _reserve(self, kind: str, names: Sequence[str], session: int) -> list[Fields]:
        experiment = self._experiment
        if pictures := picture_looks(experiment, kind, names, session):
            return pictures
        labels = all_labels(experiment, kind, names)
        if session > 1 and (labels or picture_looks(experiment, kind, names)):
            raise InputError(
                f"Session {session} has new_stimuli, so experiment.pictures needs a new file for "
                f'each {kind}, as in "{_session_prefix(session)}{names[0]}" = "new.png".'
            )
        if labels:
            return [{"words": [["", label]]} for label in labels]
        spare = self.spare_swatches if kind in self._swatch_kinds else self.spare_shapes
        if len(names) > len(spare):
            when = f" in session {session}" if session > 1 else ""
            raise InputError(
                f"'{kind}' needs {len(names)} shapes of its own{when}, and {len(spare)} are left. "
                "Give it pictures."
            )
        return [spare.pop(0) for _ in names]


def _renewed_sessions(experiment: Experiment) -> list[int]:
    return [number for number, session in enumerate(experiment.sessions, 1) if session.new_stimuli]


def _session_prefix(session: int) -> str:
    """What starts the key of a picture that is new in this session."""
    return f"session {session}:" if session > 1 else ""


def _keys_of(kind: str, name: str) -> tuple[str, str]:
    """The keys that a stimulus can be listed under, with the more exact one first."""
    return f"{kind}:{name}".lower(), name.lower()


def _look_up(table: Mapping[str, str], kind: str, name: str, prefix: str = "") -> str | None:
    keys = [prefix + key for key in _keys_of(kind, name)]
    return next((table[key] for key in keys if key in table), None)
