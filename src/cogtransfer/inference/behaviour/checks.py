"""Let fitted models play people's own trials, and find where they differ from the people."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import special

from cogtransfer.core.arrays import Floats
from cogtransfer.core.errors import InputError
from cogtransfer.core.model import Model
from cogtransfer.core.progress import doing
from cogtransfer.core.timed_models import is_in_time
from cogtransfer.inference.behaviour.cells import (
    ALL,
    CURVE,
    KINDS,
    MEAN,
    RISE,
    Cells,
    Quantity,
    where,
)
from cogtransfer.inference.behaviour.description import split_by
from cogtransfer.inference.behaviour.measures import NAMES, Measures, name_of
from cogtransfer.inference.behaviour.quantiles import compare_quantiles
from cogtransfer.inference.behaviour.replicas import replicate
from cogtransfer.inference.estimates import Estimates, whole_cases
from cogtransfer.inference.fitting import Fit
from cogtransfer.inference.wording import counted, exact, number

PLAYS = 1000  # of a model, over all people
FEWEST_REPLICAS, MOST_REPLICAS = 5, 40
LEVEL = 0.05  # the chance that a true model misses any of its checks
RESULTS: dict[str, Any] = {
    **dict.fromkeys(["people", "mean", "low", "high", "z"], pl.Float64),
    "participants": pl.Int64,
}
# Point estimates bias a true model's measures slightly, which a large sample would detect. So its
# predictions get this much error, as a proportion or in units of reward.
ROUGHNESS = 0.01
TEST = (
    "The measures were computed alike for people and models: in each cell, as differences between "
    "cells, and for accuracy, or else reward, in each bin of the learning curve and as its rise, "
    "which is the mean of its last third of bins less that of its first. The gap between people "
    "and model was divided by its standard error, which was the larger of that over simulations "
    "and that over participants{}. A model missed if this was significant at 5%, with Bonferroni's "
    "correction for its number of checks."
)


class Checks(NamedTuple):
    """What checking found. With a `reason`, no model is judged, but curves may still be drawn."""

    measures: Measures
    cells: Cells
    table: pl.DataFrame | None = None
    method: str = ""  # how the models played
    test: str = ""  # how they were judged
    reason: str = ""
    warnings: Sequence[str] = ()
    quantiles: pl.DataFrame | None = None  # of response times, for the models that have them


def check_models(
    measures: Measures, cells: Cells, fitted: Sequence[Estimates], seed: int
) -> Checks:
    data = measures.data
    try:
        tasks = data.family.require(measures.trials.own_tasks, "playing a table's own trials")()
    except InputError as error:
        return Checks(measures, cells, reason=str(error))
    people = measures.of_choices(measures.trials.people)
    count = min(max(math.ceil(PLAYS / len(data.people)), FEWEST_REPLICAS), MOST_REPLICAS)
    seeds = np.random.SeedSequence(seed).generate_state(count).tolist()
    is_sampled = any(fit.draws is not None for estimates in fitted for fit in estimates.fits)
    roughness = dict.fromkeys([*NAMES, *people], 0 if is_sampled else ROUGHNESS)
    roughness["reward"] *= data.reward_unit
    tables, quantiles, warnings = [], [], []
    for estimates in fitted:
        try:
            with doing(f"Checking {estimates.model.name}"):
                replicas = list(replicate(measures, tasks, estimates, seeds))
        except InputError as error:  # its own choices can lead a model where people's did not
            warnings.append(f"{estimates.model.name} was not checked. {error}")
            continue
        model, observed = pl.lit(estimates.model.name).alias("model"), people
        if estimates.model.has_times:
            times = _people_times(measures, estimates.model)
            observed = people | times
            roughness |= dict.fromkeys(times, roughness["accuracy"] * np.nanmedian(times["rt_ms"]))
            quantiles.append(
                compare_quantiles(measures, observed, replicas).select(model, pl.all())
            )
        table = cells.table(list(_compare(cells, observed, replicas, roughness)), RESULTS)
        limit = -special.ndtri(LEVEL / 2 / max(len(table), 1))
        tables.append(table.select(model, pl.all(), misses=pl.col("z").abs() > limit))
    if not sum(map(len, tables)):
        return Checks(measures, cells, reason="No model has a measure.", warnings=warnings)
    method = (
        f"{tasks.method} Each model played each person {count} times, "
        f"{'each at another posterior draw' if is_sampled else 'at their estimates'}."
    )
    if quantiles and data.family.rule.has_steps:
        method += " Response times were those of each trial's first step."
    reason = tasks.doubt and f"In {data.table.source}, {tasks.doubt}"
    of_times = f"; for times, {roughness['rt_ms']:.3g} ms" if quantiles else ""
    added = (
        f", with {ROUGHNESS} (for reward, {exact(roughness['reward'])}{of_times}) added in "
        "quadrature for the bias of point estimates"
    )
    test = TEST.format("" if is_sampled else added)
    times_table = pl.concat(quantiles) if sum(map(len, quantiles)) else None
    return Checks(measures, cells, pl.concat(tables), method, test, reason, warnings, times_table)


def choice_probabilities(measures: Measures, model: Model, fits: Sequence[Fit]) -> Floats:
    """For each trial, the mean probability that the model gave the person's choices."""
    data = measures.data
    cases = whole_cases(data, model, [""] * len(fits))
    traces = [fit.trace(model, case).p_choice for case, fit in zip(cases, fits, strict=True)]
    trial = np.cumsum(data.starts_trial[data.answered]) - 1
    means = np.bincount(trial, np.concatenate(traces)) / np.bincount(trial)
    return measures.spread(np.where(measures.trials.is_free, means, np.nan))


def _people_times(measures: Measures, model: Model) -> dict[str, Floats]:
    """The measures of the times that the model scored."""
    data = measures.data
    in_time = np.where(is_in_time(data, model), data.seconds, np.nan)
    return measures.of_times(in_time[data.answered & data.starts_trial], measures.trials.people)


def _compare(
    cells: Cells,
    observed: Mapping[str, Floats],
    replicas: Sequence[Mapping[str, Floats]],
    roughness: Mapping[str, float],
) -> Iterator[dict[str, Any]]:
    has_curve = False
    for measure, values in observed.items():
        people = cells.means(values)
        played = np.stack([cells.means(replica[measure]) for replica in replicas], axis=1)
        if np.isnan(people).all() or np.isnan(played).all():
            continue
        draws_curve = not has_curve and measure in ("accuracy", "reward")
        has_curve |= draws_curve
        for quantity in cells.quantities_of(
            measure, [*KINDS, CURVE, RISE] if draws_curve else KINDS
        ):
            if found := _check(quantity, people, played, roughness[measure]):
                yield {"measure": measure, "kind": quantity.kind, **quantity.labels, **found}


def _check(
    quantity: Quantity, people: Floats, played: Floats, roughness: float
) -> dict[str, float] | None:
    """`people` is by [cell, person], and `played` by [cell, replica, person]."""
    value = mean = by_chance = by_people = 0.0
    participants = 0
    for real, simulated in zip(quantity.scores(people), quantity.scores(played), strict=True):
        plays = np.count_nonzero(~np.isnan(simulated), axis=0)
        is_used = ~np.isnan(real) & (plays > 1)
        if not (count := int(is_used.sum())):
            return None
        real, simulated, plays = real[is_used], simulated[:, is_used], plays[is_used]
        expected = np.nansum(simulated, axis=0) / plays
        variance = np.nansum((simulated - expected) ** 2, axis=0) / (plays - 1)
        value, mean = value + real.mean(), mean + expected.mean()
        by_chance += (variance * (1 + 1 / plays)).sum() / count**2
        by_people += (real - expected).var() / max(count - 1, 1)
        participants += count
    error = math.sqrt(max(by_chance, by_people) + roughness**2)
    return {
        "people": value,
        "mean": mean,
        "low": mean - 1.96 * error,
        "high": mean + 1.96 * error,
        "z": (value - mean) / error if error else 0.0,
        "participants": participants,
    }


def is_crossed(columns: Sequence[str]) -> pl.Expr:
    """Whether a check is split by several columns, and so rests on few trials."""
    return pl.sum_horizontal(pl.repeat(0, pl.len()), *(pl.col(name) != ALL for name in columns)) > 1


def ranked_misses(table: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """One model's misses: uncrossed ones first, then by measure, and then the clearest first."""
    measure = pl.col("measure").cast(pl.Enum(list(dict.fromkeys([*NAMES, *table["measure"]]))))
    return table.filter("misses").sort(is_crossed(columns), measure, -pl.col("z").abs())


def place(row: Mapping[str, Any], columns: Sequence[str]) -> str:
    """Where a check is, with its step if it is on a curve."""
    step = f", near step {row['step']:.0f}" if row["kind"] == CURVE else ""
    return where(row, list(dict.fromkeys(["stage", *columns]))) + step


def findings(table: pl.DataFrame, columns: Sequence[str]) -> Iterator[str]:
    """One model's first miss, and then the levels that it misses in that measure."""
    misses = ranked_misses(table, columns)
    if misses.is_empty():
        return
    row = misses.row(0, named=True)
    model, measure = row["model"], name_of(row["measure"])
    kinds = {MEAN: "", RISE: "the rise in ", CURVE: "the learning curve of "}
    what = kinds.get(row["kind"], f"the {row['kind']} in ") + measure
    cells = misses.filter(~is_crossed(columns), measure=row["measure"], kind=MEAN)
    worst = [
        f" It is most clearly {side} them in {place(cell, columns)} ({', '.join(_values(cell))})."
        for side, is_on_side in (("above", pl.col("z") < 0), ("below", pl.col("z") > 0))
        for cell in cells.filter(is_on_side).head(1).iter_rows(named=True)
        if cell != row
    ]
    people, mean = _values(row)
    yield (
        f"{model} misses {what} ({place(row, columns)}) in "
        f"{counted(row['participants'], 'participant')}: people {people}, model {mean}."
        f"{''.join(worst)} It misses {len(misses):,} of {len(table):,} checks."
    )
    means = table.filter("misses", measure=row["measure"], kind=MEAN)
    for name in columns:
        rows = split_by(means, columns, [name]).iter_rows(named=True)
        if levels := [f"{at[name]} ({', '.join(_values(at))})" for at in rows]:
            yield f"By {name}, {model} misses {measure} in (people, model): {', '.join(levels)}."


def _values(row: Mapping[str, Any]) -> list[str]:
    """The people's value and the model's, to the same decimals unless both are tiny."""
    values = row["people"], row["mean"]
    if max(map(abs, values)) < 0.01:
        return [*map(number, values)]
    if row["measure"].endswith("_ms"):
        return [f"{round(value):,}".replace("-", "−") for value in values]
    return [f"{round(value, 3) + 0.0:.3f}".replace("-", "−") for value in values]
