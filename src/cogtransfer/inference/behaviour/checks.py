"""Let fitted models play people's own trials, and find where they differ from the people."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import special

from cogtransfer.core.analysis import OwnTasks, Responses
from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.dataset import Dataset, Person
from cogtransfer.core.engine.agent import run
from cogtransfer.core.engine.record import playing
from cogtransfer.core.errors import InputError
from cogtransfer.core.model import Model
from cogtransfer.core.progress import doing
from cogtransfer.core.seeds import participant_seeds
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
from cogtransfer.inference.behaviour.measures import NAMES, Measures
from cogtransfer.inference.estimates import Estimates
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
    observed = {name: cells.means(values) for name, values in people.items()}
    is_sampled = any(fit.draws is not None for estimates in fitted for fit in estimates.fits)
    roughness = dict.fromkeys(people, 0 if is_sampled else ROUGHNESS)
    roughness["reward"] *= data.reward_unit
    tables, warnings = [], []
    for estimates in fitted:
        try:
            with doing(f"Checking {estimates.model.name}"):
                replicas = [
                    {name: cells.means(values) for name, values in played.items()}
                    for played in _replicas(measures, tasks, estimates, seeds)
                ]
        except InputError as error:  # its own choices can lead a model where people's did not
            warnings.append(f"{estimates.model.name} was not checked. {error}")
            continue
        table = cells.table(list(_compare(cells, observed, replicas, roughness)), RESULTS)
        limit = -special.ndtri(LEVEL / 2 / max(len(table), 1))
        model = pl.lit(estimates.model.name).alias("model")
        tables.append(table.select(model, pl.all(), misses=pl.col("z").abs() > limit))
    if not sum(map(len, tables)):
        return Checks(measures, cells, reason="No model has a measure.", warnings=warnings)
    method = (
        f"{tasks.method} Each model played each person {count} times, "
        f"{'each at another posterior draw' if is_sampled else 'at their estimates'}."
    )
    reason = tasks.doubt and f"In {data.table.source}, {tasks.doubt}"
    added = (
        f", with {ROUGHNESS} (for reward, {exact(roughness['reward'])}) added in quadrature for "
        "the bias of point estimates"
    )
    test = TEST.format("" if is_sampled else added)
    return Checks(measures, cells, pl.concat(tables), method, test, reason, warnings)


def choice_probabilities(measures: Measures, model: Model, fits: Sequence[Fit]) -> Floats:
    """For each trial, the mean probability that the model gave the person's choices."""
    data = measures.data.seen_by(model)
    traces = [
        fit.trace(model, person.episode, person.answered.sum()).p_choice
        for person, fit in zip(data.people, fits, strict=True)
    ]
    trial = np.cumsum(data.starts_trial[data.answered]) - 1
    means = np.bincount(trial, np.concatenate(traces)) / np.bincount(trial)
    return measures.spread(np.where(measures.trials.is_free, means, np.nan))


def with_inputs(model: Model, episode: Any, person: Person[Any]) -> Any:
    """The episode with the columns that the model reads, from the person as it sees them."""
    return episode._replace(inputs=person.episode.inputs) if model.inputs else episode


def _replicas(
    measures: Measures, tasks: OwnTasks, estimates: Estimates, seeds: Sequence[int]
) -> Iterator[dict[str, Floats]]:
    """The measures of each trial, in one simulated study after another."""
    model, data = estimates.model, measures.data.seen_by(estimates.model)
    # As in the comparison of models, one choice is too few.
    is_left_out = np.array([fit.failed or fit.n_choices < 2 for fit in estimates.fits])
    session = _sessions(data, estimates.fits)
    for replica, seed in enumerate(seeds):
        fits = [fit.at_draw(replica * _n_draws(fit) // len(seeds)) for fit in estimates.fits]
        episodes = list(map(partial(with_inputs, model), tasks.draw(seed), data.people))
        streams = [participant_seeds(seed, person.name, 0).choices for person in data.people]
        plays = []
        # Each session is taken from a separate play, at that session's estimates.
        for nth in range(session.max(initial=0) + 1):
            for fit, episode, stream in zip(fits, episodes, streams, strict=True):
                if not fit.failed and nth < max(len(fit.sessions), 1):
                    values = fit.sessions[nth].values if fit.sessions else fit.values
                    run(model, values, episode, playing(stream))
            plays.append(tasks.score(episodes))
        trial = np.arange(len(session))
        responses = Responses(
            *(np.array(field)[session, trial] for field in zip(*plays, strict=True))
        )
        played = measures.of_choices(responses)
        yield {
            name: np.where(is_left_out[measures.person], np.nan, values)
            for name, values in played.items()
        }


def _n_draws(fit: Fit) -> int:
    return 0 if fit.draws is None else len(fit.draws)


def _sessions(data: Dataset, fits: Sequence[Fit]) -> Integers:
    """For each answered trial, which of its person's sets of estimates holds."""
    by_choice = [
        np.argmax([session.choices for session in fit.sessions], axis=0)
        if fit.sessions
        else np.zeros(person.answered.sum(), np.int64)
        for person, fit in zip(data.people, fits, strict=True)
    ]
    return np.asarray(np.concatenate(by_choice)[data.starts_trial[data.answered]])


def _compare(
    cells: Cells,
    observed: Mapping[str, Floats],
    replicas: Sequence[Mapping[str, Floats]],
    roughness: Mapping[str, float],
) -> Iterator[dict[str, Any]]:
    has_curve = False
    for measure, people in observed.items():
        played = np.stack([replica[measure] for replica in replicas], axis=1)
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
    measure = pl.col("measure").cast(pl.Enum(list(NAMES)))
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
    model, measure = row["model"], NAMES[row["measure"]]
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
    return [f"{round(value, 3) + 0.0:.3f}".replace("-", "−") for value in values]
