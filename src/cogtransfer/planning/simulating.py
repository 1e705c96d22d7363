"""Simulated participants, as a table like that of real ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from cogtransfer.core.design import Design
from cogtransfer.core.family import find_family
from cogtransfer.core.model import Model
from cogtransfer.core.running import Runner
from cogtransfer.core.simulation import TRIALS_A_CHUNK, Cohort, cohorts, play


@dataclass
class Simulation:
    """The counts, and `parameters`, are complete once `choices` has run to its end."""

    design: Design
    models: Sequence[Model]
    conditions: Sequence[str]
    participants: int  # for each model and condition
    seed: int
    rows: int = 0
    capped: int = 0  # runs that reached a model's cap
    timeouts: int = 0
    _drawn: list[pl.DataFrame] = field(default_factory=list)

    def choices(self, runner: Runner) -> Iterator[pl.DataFrame]:
        """The table in parts, so that it need not fit in memory."""
        size = max(1, TRIALS_A_CHUNK // self.design.n_trials)
        chunks = [
            (model, cohort)
            for model in self.models
            for name in self.conditions
            for cohort in cohorts(self.design, name, self.seed, self.participants, size)
        ]
        for table, drawn, capped, timeouts in runner.map(_play, chunks, "Simulating", keep=False):
            self._drawn.append(drawn)
            self.rows += len(table)
            self.capped += capped
            self.timeouts += timeouts
            yield table

    def parameters(self) -> pl.DataFrame:
        return pl.concat(self._drawn, how="diagonal")


def _play(chunk: tuple[Model, Cohort]) -> tuple[pl.DataFrame, pl.DataFrame, int, int]:
    """A cohort's choices, its parameters, its capped runs and its trials that timed out."""
    model, cohort = chunk
    family = find_family(model.family)
    plays = [each._replace(episode=family.finish(each.episode)) for each in play(cohort, [model])]
    episodes = [each.episode for each in plays]
    prefix = "-".join(filter(None, [model.name, cohort.condition]))
    names = [f"{prefix}-{index + 1}" for index in cohort.indices]
    table = family.tabulate(cohort.design, names, cohort.condition, episodes)
    values = dict(zip(model.names, np.array([each.values for each in plays]).T, strict=True))
    return (
        table.insert_column(1, pl.lit(model.name).alias("model")),
        pl.DataFrame({"participant": names, "model": model.name, **values}),
        sum(each.capped for each in plays),
        sum(map(family.count_timeouts, episodes)),
    )
