"""People's learning curves, beside those of models that play the same trials."""

import math
from collections.abc import Mapping, Sequence

import polars as pl

from cogtransfer.engine.agent import run
from cogtransfer.engine.family import Dataset, Session
from cogtransfer.engine.model import Model
from cogtransfer.engine.randomness import participant_seeds
from cogtransfer.engine.record import playing
from cogtransfer.inference.fitting import Fit

FEWEST_RUNS = 200
OBSERVED = "observed"


def learning_curves(
    data: Dataset, fitted: Mapping[Model, Sequence[Fit]], seed: int
) -> tuple[pl.DataFrame, str]:
    """Columns source, panel, step, mean, se and people; and how the trials were rebuilt."""
    sessions, note = data.family.rebuild(data, seed)
    observed = data.family.curves(data, [person.session for person in data.people])
    tables = [_summarise(observed, OBSERVED)]
    for model, fits in fitted.items():
        runs = [
            data.family.curves(data, _play(data, model, fits, sessions, seed, repeat))
            for repeat in range(min(20, math.ceil(FEWEST_RUNS / len(sessions))))
        ]
        lost = [index for index, fit in enumerate(fits) if fit.failed]
        tables.append(_summarise(pl.concat(runs).filter(~pl.col("person").is_in(lost)), model.name))
    return pl.concat(tables), note


def _play(
    data: Dataset,
    model: Model,
    fits: Sequence[Fit],
    sessions: Sequence[Session],
    seed: int,
    repeat: int,
) -> list[Session]:
    played = []
    for person, fit, session in zip(data.people, fits, sessions, strict=True):
        if not fit.failed:
            run(
                model,
                fit.values,
                session,
                playing(participant_seeds(seed, person.name, repeat).choices),
            )
        played.append(data.family.finish(session))
    return played


def _summarise(points: pl.DataFrame, source: str) -> pl.DataFrame:
    """The mean of the people's means, with its standard error."""
    own = points.group_by("person", "panel", "step", maintain_order=True).agg(pl.mean("value"))
    value = pl.col("value")
    table = own.group_by("panel", "step", maintain_order=True).agg(
        mean=value.mean(), se=value.std() / pl.len().sqrt(), people=pl.len()
    )
    return table.select(pl.lit(source).alias("source"), pl.all())
