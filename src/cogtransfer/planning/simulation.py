"""Simulated participants, as a table like that of real ones."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats
from cogtransfer.core.designs.design import Design
from cogtransfer.core.family import find_family
from cogtransfer.core.model import FITTED, FITTED_SESSION, Model
from cogtransfer.core.running.runner import Runner
from cogtransfer.core.running.simulation import TRIALS_A_CHUNK, Cohort, cohorts, play
from cogtransfer.core.table import without_missed_choices
from cogtransfer.core.timed_models import deadline_of


class Part(NamedTuple):
    """Some simulated participants of one model."""

    choices: pl.DataFrame
    parameters: pl.DataFrame
    capped: int  # runs that reached the model's cap
    timeouts: int


@dataclass(kw_only=True)
class Totals:
    """Counts over a simulation. They and `parameters` are complete once `tally` has ended."""

    time_columns: Sequence[str] = ()  # those that any model fills, which all parts then need
    rows: int = 0
    capped: int = 0
    timeouts: int = 0
    warnings: list[str] = field(default_factory=list)
    _drawn: list[pl.DataFrame] = field(default_factory=list)

    def tally(self, parts: Iterable[Part]) -> Iterator[pl.DataFrame]:
        for part in parts:
            self._drawn.append(part.parameters)
            self.rows += len(part.choices)
            self.capped += part.capped
            self.timeouts += part.timeouts
            empty = [name for name in self.time_columns if name not in part.choices]
            table = part.choices.with_columns(
                pl.lit(None, pl.Float64).alias(name) for name in empty
            )
            yield table.select(pl.exclude(self.time_columns), *self.time_columns)

    def parameters(self) -> pl.DataFrame:
        return pl.concat(self._drawn, how="diagonal")


@dataclass
class Simulation(Totals):
    """Models play a design."""

    design: Design
    models: Sequence[Model]
    conditions: Sequence[str]
    participants: int | None  # for each model and condition; None for each fitted person once
    seed: int

    def choices(self, runner: Runner) -> Iterator[pl.DataFrame]:
        """The table in parts, so that it need not fit in memory."""
        self.time_columns = time_columns(self.models)
        size = max(1, TRIALS_A_CHUNK // self.design.n_trials)
        chunks = [
            (model, cohort)
            for model in self.models
            for name in self.conditions
            for cohort in cohorts(self.design, name, self.seed, self._count(model), size)
        ]
        return self.tally(runner.map(_play, chunks, "Simulating", keep=False))

    def _count(self, model: Model) -> int:
        if model.population and self.participants is None:
            return len(model.population.names)
        return self.participants or 0


def time_columns(models: Sequence[Model], has_deadlines: bool = False) -> list[str]:
    timed = [model for model in models if model.has_times]
    if has_deadlines or any(deadline_of(model) < np.inf for model in timed):
        return ["rt_ms", "deadline_ms"] if timed else []
    return ["rt_ms"] if timed else []


def with_times(table: pl.DataFrame, seconds: Floats, deadline: Floats | float) -> pl.DataFrame:
    """With rt_ms, and deadline_ms if any row has one, so that a fit need not guess it."""
    columns = {"rt_ms": seconds}
    if np.isfinite(deadline).any():
        columns["deadline_ms"] = np.where(np.isfinite(deadline), deadline, np.nan)
    return table.with_columns(
        pl.Series(name, np.full(len(table), 1000 * cells).round(3), nan_to_null=True)
        for name, cells in columns.items()
    )


def _play(chunk: tuple[Model, Cohort]) -> Part:
    model, cohort = chunk
    family = find_family(model.family)
    plays = [played.finished() for played in play(cohort, [model])]
    episodes = [played.episode for played in plays]
    prefix = "-".join(filter(None, [model.name, cohort.condition]))
    names = [f"{prefix}-{index + 1}" for index in cohort.indices]
    table = family.tabulate(cohort.design, names, cohort.condition, episodes)
    if model.has_times:
        seconds = np.concatenate([played.timing.seconds for played in plays])
        table = with_times(table, seconds, deadline_of(model))
        is_answered = pl.Series(~np.concatenate([played.timing.missed for played in plays]))
        if not is_answered.all():
            emptied = family.screens.choice_columns if family.screens else ()
            table = without_missed_choices(table, is_answered, emptied)
    values = dict(zip(model.names, np.array([played.values for played in plays]).T, strict=True))
    drawn = pl.DataFrame({"participant": names, "model": model.name, **values})
    table.insert_column(1, pl.lit(model.name).alias("model"))
    if people := model.population:
        for column, labels in ((FITTED_SESSION, people.sessions), (FITTED, people.names)):
            if labels:
                fitted = pl.Series(labels, dtype=pl.String).gather(cohort.among(people))
                for frame in (table, drawn):
                    cells = frame["participant"].replace_strict(names, fitted)
                    frame.insert_column(2, cells.alias(column))
    timeouts = sum(map(family.episodes.count_timeouts, episodes))
    return Part(table, drawn, sum(played.capped for played in plays), timeouts)
