"""How long people took to choose."""

import numpy as np
import polars as pl

from cogtransfer.core.dataset import Dataset
from cogtransfer.core.errors import InputError
from cogtransfer.core.times import in_seconds
from cogtransfer.study.exclusions import Sample

ALL = "(all)"


def reaction_times(data: Dataset, sample: Sample) -> tuple[pl.DataFrame | None, str, list[str]]:
    """The table of all choices, of each condition and of each stage; its finding; and warnings.

    In a trial of several steps, only the first choice counts, since it holds the decision.
    """
    try:
        times = data.table.numbers("rt_ms")
    except InputError as error:  # nothing else depends on them, so the analysis goes on
        return None, "Reaction time: not summarised, as rt_ms could not be read.", [str(error)]
    stage = pl.Series(data.stages).gather(np.concatenate([person.stage for person in data.people]))
    choices = (
        data.frame.select("participant", stage=stage, rt_ms=times)
        .filter(data.answered & data.starts_trial)  # the time of a missed trial is its deadline
        .join(sample.kept["participant", "condition"], "participant", maintain_order="left")
    )
    timed, warnings = choices.filter(pl.col("rt_ms") > 0), []
    if timed.is_empty():
        return None, "Reaction time: unknown, as no choice has an rt_ms above 0.", []
    if untimed := len(choices) - len(timed):
        warnings.append(
            f"{untimed:,} of {len(choices):,} choices have an rt_ms that is empty, 0 or negative, "
            "and are left out of the reaction times."
        )
    if in_seconds(timed["rt_ms"]):
        warnings.append("rt_ms seems to be in seconds. If so, multiply it by 1000.")
    parts = [(ALL, ALL, timed)]
    if len(sample.sizes) > 1:
        parts += [(name, ALL, timed.filter(condition=name)) for name in sample.sizes]
    if len(data.stages) > 1:
        parts += [(ALL, name, timed.filter(stage=name)) for name in data.stages]
    table = pl.concat(_summary(*part) for part in parts)
    row = table.row(0, named=True)
    sd = "" if row["sd_ms"] is None else f", SD {row['sd_ms']:,.0f}"
    finding = (
        f"Reaction time over {row['choices']:,} choices: mean {row['mean_ms']:,.0f} ms{sd}, "
        f"median {row['median_ms']:,.0f}, longest {row['longest_ms']:,.0f}."
    )
    return table, finding, warnings


def _summary(condition: str, stage: str, timed: pl.DataFrame) -> pl.DataFrame:
    time = pl.col("rt_ms")
    person_mean = time.mean().over("participant").filter(pl.col("participant").is_first_distinct())
    return timed.select(
        condition=pl.lit(condition),
        stage=pl.lit(stage),
        participants=pl.n_unique("participant"),
        choices=pl.len(),
        mean_ms=time.mean(),
        sd_ms=time.std(),
        median_ms=time.median(),
        longest_ms=time.max(),
        mean_of_means_ms=person_mean.mean(),
        sd_of_means_ms=person_mean.std(),
    )
