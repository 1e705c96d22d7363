"""A model with diffusion on a given task: its deadline, and what it can be compared with."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from cogtransfer.core.dataset import Dataset
from cogtransfer.core.designs.design import Design
from cogtransfer.core.model import Model
from cogtransfer.core.slopes import JOIN
from cogtransfer.core.terms.diffusion import DEADLINE, LAPSE_WINDOW, LATE_LAPSES, TIME_PARAMETERS

# An unknown deadline is put where this share of the answers had come. One that is too early only
# sets a few times aside, while a few that a slow computer wrote down late would put it too late.
IN_TIME = 0.999
LONG_PAUSE = 5  # times the 99th percentile
ON_CHOICES = (
    "The models were compared on the choices alone, since they do not all score the same response "
    "times. For that, those with diffusion were also fitted without the times."
)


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
        deadline = apparent_deadline(data)
    limits = {DEADLINE.name: deadline}
    if deadline < math.inf:
        limits[LAPSE_WINDOW.name] = deadline
    elif data:
        limits[LAPSE_WINDOW.name] = float(np.nanmax(data.seconds))
    elif LAPSE_WINDOW.name in unset:
        limits[LATE_LAPSES.name] = 0  # slow simulated people would otherwise seem to lapse
    return model.fix(**{name: limits[name] for name in unset if name in limits})


def _unset(model: Model) -> list[str]:
    """By identity, since fixing a parameter makes a new one, even at its default."""
    declared = DEADLINE, LAPSE_WINDOW, LATE_LAPSES
    return [limit.name for limit in declared if any(limit is held for held in model.parameters)]


def apparent_deadline(data: Dataset) -> float:
    """A table with missed trials had a deadline, though it does not say when."""
    if not _has_misses(data):
        return math.inf
    return float(np.nanquantile(data.seconds, IN_TIME, method="higher"))


def _has_misses(data: Dataset) -> bool:
    """Whether some rows have no choice, or trials that are counted one by one skip a number."""
    runs = ["participant", "session", "block", "stage"]
    rows = pl.DataFrame([*map(data.table.labels, [*runs, "trial"])]).filter(data.starts_trial)
    rises = rows.select(pl.col("trial").cast(pl.Int64, strict=False).diff().over(runs))["trial"]
    return not data.answered.all() or (rises.drop_nulls().mode().min() == 1 and (rises > 1).any())


def deadline_of(model: Model) -> float:
    return model.parameters[model.names.index(DEADLINE.name)].default


def describe_limits(values: Mapping[str, float]) -> str:
    deadline = values[DEADLINE.name]
    limit = f"a deadline of {deadline:g} s" if deadline < math.inf else "no deadline"
    return f"{limit} and a lapse_window of {values[LAPSE_WINDOW.name]:g} s"


def time_warnings(data: Dataset, models: Iterable[Model]) -> Iterator[str]:
    """About times of 0 or less, and very long ones. Times that cannot be used are refused."""
    if not (timed := [model for model in models if model.has_times]):
        return
    table, seconds = data.table, data.seconds
    is_given = table.numbers("rt_ms").is_not_null().to_numpy()
    is_not_positive = np.isnan(seconds) & data.answered & is_given
    if is_not_positive.any():
        yield (
            f"{table.place(np.sort(table.lines[is_not_positive]))}: rt_ms is 0 or less, which "
            "cannot be a response time. Those choices count without their times."
        )
    longest, usual = np.nanmax(seconds), np.nanquantile(seconds, 0.99)
    window = timed[0].defaults()[timed[0].names.index(LAPSE_WINDOW.name)]
    if window == longest > LONG_PAUSE * usual:
        yield (
            f"{table.place(table.lines[seconds == longest])}: this response took {longest:,.0f} s, "
            f"where 99% took under {usual:.1f}. As the longest it sets lapse_window, and so "
            f"affects everyone's estimates. Compare them under --set deadline={math.ceil(usual)}."
        )


def compares_times(models: Sequence[Model]) -> bool:
    """Whether they all score the same times, so that their whole likelihoods are alike."""
    return all(model.has_times for model in models) and len({*map(deadline_of, models)}) == 1


def on_choices(model: Model) -> Model:
    """The model as it is compared with those that have no times."""
    if not model.has_times:
        return model
    unused = [free for free in model.free if free.name.partition(JOIN)[0] in TIME_PARAMETERS]
    return replace(model.fix(**{free.name: free.default for free in unused}), ignores_times=True)
