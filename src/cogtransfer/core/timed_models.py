"""A model with diffusion on a given task: its deadline, and what it can be compared with."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import numpy as np

from cogtransfer.core import deadlines
from cogtransfer.core.arrays import Flags
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.designs.design import Design
from cogtransfer.core.errors import InputError
from cogtransfer.core.model import Model
from cogtransfer.core.slopes import JOIN
from cogtransfer.core.terms.diffusion import DEADLINE, LAPSE_WINDOW, LATE_LAPSES, TIME_PARAMETERS

# What some models' likelihoods are of: all of choices, all of choices and the same times, or not.
Basis = Literal["choices", "times", "mixed"]
LONGEST_LIMIT = 200  # seconds. A user who gives more means milliseconds


def with_time_limits(
    model: Model, data: Dataset | None = None, design: Design | None = None
) -> Model:
    """The model with the task's `deadline` and `lapse_window`, unless the user has fixed them."""
    if not model.has_times:
        return model
    deadline, unset = deadline_of(model), _unset(model)
    if DEADLINE.name in unset and design and design.experiment.deadline_ms:
        deadline = design.experiment.deadline_ms / 1000
    elif DEADLINE.name in unset and data:
        deadline = table_deadline(data, by_shape=LAPSE_WINDOW.name in unset)
    limits = {DEADLINE.name: deadline}
    if deadline < math.inf:
        limits[LAPSE_WINDOW.name] = deadline
    elif data:
        limits[LAPSE_WINDOW.name] = float(np.nanmax(data.seconds))
    elif LAPSE_WINDOW.name in unset:
        limits[LATE_LAPSES.name] = 0  # slow simulated people would otherwise seem to lapse
    return model.fix(**{name: limits[name] for name in unset if name in limits})


def _unset(model: Model) -> list[str]:
    """The limits that are still the term's own objects: `fix` makes a new one, of any value."""
    unset = []
    for declared in DEADLINE, LAPSE_WINDOW, LATE_LAPSES:
        limit = model.parameters[model.names.index(declared.name)]
        if limit is declared:
            unset.append(limit.name)
        elif LONGEST_LIMIT <= limit.default < math.inf:
            raise InputError(f"{limit.name} is in seconds, and must be under {LONGEST_LIMIT}.")
    return unset


def table_deadline(data: Dataset, by_shape: bool = True) -> float:
    """The longest that is stated, or else one that its misses or the shape of its times show."""
    stated, seconds = deadlines.stated_deadlines(data.table)[data.answered], data.seconds
    if not np.isnan(stated).any():
        return float(stated.max())
    limits = [deadlines.cut_off(seconds), deadlines.before_pauses(seconds)] if by_shape else []
    if deadlines.has_misses(data.table, data.answered, data.starts_trial):
        limits.append(deadlines.usual_end(seconds))
    return min(limits, default=math.inf)


def deadline_of(model: Model) -> float:
    return model.parameters[model.names.index(DEADLINE.name)].default


def is_in_time(data: Dataset, model: Model) -> Flags:
    """For each row, whether it has a time within its deadline."""
    return np.asarray(data.seconds <= data.deadlines.clip(max=deadline_of(model)))


def describe_limits(data: Dataset, values: Mapping[str, float]) -> str:
    """As in "a deadline of 2 s, and lapses spread over 2 s"."""
    longest, window = values[DEADLINE.name], values[LAPSE_WINDOW.name]
    text = f"a deadline of {longest:.4g} s" if longest < math.inf else "no deadline"
    text += f", and lapses spread over {window:.4g} s"
    if len(shorter := np.unique(data.deadlines[data.deadlines < longest])):
        span = " to ".join(f"{limit:.4g}" for limit in np.unique(shorter[[0, -1]]))
        text += f" (on {(data.deadlines < longest).mean():.0%} of the rows, both were {span} s)"
    return text


def time_warnings(data: Dataset, models: Iterable[Model]) -> list[str]:
    """About times of 0 or less. A table whose times cannot be used at all is refused."""
    if not any(model.has_times for model in models):
        return []
    table, is_untimed = data.table, np.isnan(data.seconds) & data.answered
    rows = np.sort(table.lines[is_untimed & table.numbers("rt_ms").is_not_null().to_numpy()])
    warning = (
        f"{table.place(rows)}: rt_ms is 0 or less, which cannot be a response time. Those choices "
        "count without their times."
    )
    return [warning] if len(rows) else []


def basis_of(models: Sequence[Model]) -> Basis:
    limits = {deadline_of(model) if model.has_times else None for model in models}
    return "mixed" if len(limits) > 1 else "choices" if None in limits else "times"


def on_choices(model: Model) -> Model:
    """The model with only those parameters free that its choices can measure."""
    if not model.has_times:
        return model
    unused = [free for free in model.free if free.name.partition(JOIN)[0] in TIME_PARAMETERS]
    return model.fix(**{free.name: free.default for free in unused})
