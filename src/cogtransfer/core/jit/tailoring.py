"""Compile a model for one data set, with whatever all its trials share as constants.

General code loops over any number of options, and asks at each trial whether the choice was
forced. Without that a likelihood is nearly twice as fast, and differs at most by rounding.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from cogtransfer.core.model import Model
from cogtransfer.core.rule import Episode


class Alike(NamedTuple):
    """What some arrays have in common. None stands for what differs."""

    shape: tuple[int | None, ...]
    entry: int | None = None  # the one number that they hold throughout


Shared = tuple[tuple[str, int | Alike], ...]  # by the name of a named tuple's field

# Scoring makes no choices, and writes down nothing but their probabilities.
SCORING: Shared = (
    ("stream", Alike((0,))),
    ("p_action", Alike((0, 0))),
    ("hidden", Alike((0, 0))),
    ("errors", Alike((0,))),
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Tailored(Model):
    """Its code is right only for scoring those episodes, so `agent.run` uses the general one."""

    general: Model
    shared: Shared


def tailor(model: Model, episodes: Sequence[Episode]) -> Model:
    """The model for scoring these episodes, and no others."""
    if not model.fast:
        return model
    distinct = list({id(each): each for each in episodes}.values())
    columns = zip(distinct[0]._fields, zip(*distinct, strict=True), strict=True)
    shared = tuple((name, own) for name, column in columns if (own := _shared(column)) is not None)
    declared = {each.name: getattr(model, each.name) for each in fields(Model)}
    return Tailored(**declared, general=general(model), shared=shared)


def general(model: Model) -> Model:
    return model.general if isinstance(model, Tailored) else model


def shared_by(model: Model) -> Shared:
    return model.shared if isinstance(model, Tailored) else ()


def _shared(column: Sequence[Any]) -> int | Alike | None:
    """Of one field of all the episodes. Their lengths are left open, so that code can be reused."""
    if isinstance(column[0], int | np.integer):
        return _only(column)
    if not isinstance(column[0], np.ndarray) or not column[0].ndim:
        return None
    _, *sizes = (_only(each) for each in zip(*(array.shape for array in column), strict=True))
    if column[0].dtype.kind not in "bi":
        return Alike((None, *sizes))
    entries = np.concatenate([array.ravel() for array in column])
    # Only flags and codes: a count of trials would have each table compiled anew.
    is_uniform = entries.size and -1 <= entries.min() == entries.max() <= 1
    return Alike((None, *sizes), int(entries[0]) if is_uniform else None)


def _only(numbers: Sequence[Any]) -> int | None:
    return int(numbers[0]) if len(set(numbers)) == 1 else None
