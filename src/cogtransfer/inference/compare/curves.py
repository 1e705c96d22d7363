"""People's learning curves beside those of fitted models, in bins and with 95% intervals."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.agent import run
from cogtransfer.core.analysis import Curves
from cogtransfer.core.arrays import Floats
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.model import Model
from cogtransfer.core.record import playing
from cogtransfer.core.rule import Episode
from cogtransfer.core.seeds import participant_seeds
from cogtransfer.inference.fitting import Fit
from cogtransfer.inference.means import t_margin

FEWEST_RUNS, MOST_REPEATS = 200, 20  # of a model: over all people, and for one person
MOST_BINS = 10  # in a stage: more would be too noisy to read
WELL_ATTENDED = 0.75  # late steps that fewer people reached are mostly noise
OBSERVED = ""  # the source that stands for the people; no model can have this name

Fitted = Mapping[Model, Sequence[Fit]]


class Lines(NamedTuple):
    """Curves to draw, with the words for their axis and caption."""

    table: pl.DataFrame  # source, stage, step, mean, and margin: half the 95% interval
    measure: str
    chance: float
    method: str
    bands: str = "Bands are 95% intervals over participants"


def predictions(data: Dataset, curves: Curves, fitted: Fitted) -> Lines:
    """The probability that each model gave the choice that was made."""
    steps = curves.steps(data)
    points = {
        model.name: steps.with_columns(value=_predict(data, model, fits)[0])
        for model, fits in fitted.items()
    }
    method = "Each model followed the person's own choices and rewards up to that point."
    return Lines(_summarise(points), "Probability of the choice", data.chance_accuracy, method)


def learning_curves(
    data: Dataset, curves: Curves, fitted: Fitted, seed: int, is_replica: bool = False
) -> Lines | None:
    """People's performance and the models', or None if the table cannot score a choice.

    A replica is one simulated study, with all the noise that real choices have.
    """
    if rebuilt := curves.rebuild(data, seed):
        episodes, method = rebuilt
        # A rebuilt task still holds the person's own results, until a model plays it.
        points = {OBSERVED: curves.performance(data, episodes)}
        repeats = range(
            1 if is_replica else min(MOST_REPEATS, math.ceil(FEWEST_RUNS / len(episodes)))
        )
        for model, fits in fitted.items():
            as_seen = curves.rebuild(data.seen_by(model), seed) if model.inputs else rebuilt
            assert as_seen is not None
            scored = pl.concat(
                _play(data, model, fits, as_seen[0], seed, repeat) for repeat in repeats
            )
            failed = [index for index, fit in enumerate(fits) if fit.failed]
            points[model.name] = scored.filter(~pl.col("person").is_in(failed))
        return Lines(_summarise(points), curves.performance_name, 0, method)
    if known := curves.targets(data):
        (right, taken), steps = known, curves.steps(data)
        shares = {OBSERVED: taken} | {
            model.name: _predict(data, model, fits)[1] for model, fits in fitted.items()
        }
        if is_replica:
            point = np.random.default_rng(seed).random((len(taken), 1))
            shares = {
                name: np.diff(probabilities.cumsum(axis=1) > point, axis=1, prepend=False)
                for name, probabilities in shares.items()
            }
        chance = np.where(right.any(axis=1), right.sum(axis=1), np.nan) / _count_open_actions(data)
        points = {
            name: steps.with_columns(value=(probabilities * right).sum(axis=1) - chance)
            for name, probabilities in shares.items()
        }
        method = "Each model predicted one step ahead, from the person's own choices and rewards."
        return Lines(_summarise(points), "Choices of the target, over chance", 0, method)
    return None


def predictive_curves(data: Dataset, curves: Curves, fitted: Fitted, seed: int) -> Lines | None:
    """As `learning_curves`, but a model's band is over replicas, each from one posterior draw."""
    count = max(len(fit.draws) for fits in fitted.values() for fit in fits if fit.draws is not None)
    replicas = []
    for draw in range(count):
        at_draw = {model: [fit.at_draw(draw) for fit in fits] for model, fits in fitted.items()}
        lines = learning_curves(data, curves, at_draw, seed * count + draw, is_replica=True)
        if not lines:
            return None
        replicas.append(lines.table)
    assert lines
    table = (
        pl.concat(replicas)
        .group_by("source", "stage", "step", maintain_order=True)
        .agg(pl.mean("mean"), margin=1.96 * pl.std("mean"))
    )
    return lines._replace(
        table=table,
        bands=f"Bands are ± 1.96 SD over {count} studies, each simulated from a posterior draw",
    )


def _count_open_actions(data: Dataset) -> Floats:
    """How many actions were open at each choice, or NaN if it was forced."""
    counts = np.concatenate([data.family.open_actions(person.episode) for person in data.people])
    return np.where(counts > 1, counts, np.nan)


def _predict(data: Dataset, model: Model, fits: Sequence[Fit]) -> tuple[Floats, Floats]:
    """The probability of each choice, and of every action at each. NaN where a fit failed."""
    people = data.seen_by(model).people
    records = [
        fit.trace(model, person.episode, person.answered.sum())
        for person, fit in zip(people, fits, strict=True)
    ]
    p_choice = np.concatenate([record.p_choice for record in records])
    p_choice[np.isnan(_count_open_actions(data))] = np.nan
    return p_choice, np.concatenate([record.p_action for record in records])


def _play(
    data: Dataset,
    model: Model,
    fits: Sequence[Fit],
    episodes: Sequence[Episode],
    seed: int,
    repeat: int,
) -> pl.DataFrame:
    """The model's performance in each trial.

    A model starts each session afresh, so each session is taken from a separate play at that
    session's estimates.
    """
    curves = data.family.require(data.family.analysis.curves, "learning curves")
    values = [[session.values for session in fit.sessions] or [fit.values] for fit in fits]
    plays = []
    for nth in range(max(map(len, values))):
        played = []
        for index, (fit, episode) in enumerate(zip(fits, episodes, strict=True)):
            if not fit.failed and nth < len(values[index]):
                choices = participant_seeds(seed, "", index * MOST_REPEATS + repeat).choices
                run(model, values[index][nth], episode, playing(choices))
            played.append(data.family.episodes.finish(episode))
        plays.append(curves.performance(data, played))
    if len(plays) == 1:
        return plays[0]
    lengths = [np.diff(np.union1d(0, episode.session_ends)) for episode in episodes]
    session = np.concatenate([np.repeat(np.arange(len(trials)), trials) for trials in lengths])
    return pl.concat(play.filter(session == nth) for nth, play in enumerate(plays))


def _summarise(points: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """The mean of the people's means in each bin of steps."""
    step, value = pl.col("step"), pl.col("value")
    attendance = next(iter(points.values())).group_by("stage", "step").agg(pl.n_unique("person"))
    attended = pl.col("person") >= WELL_ATTENDED * pl.max("person")
    last = step.filter(attended).max().over("stage")
    bins = attendance.with_columns(last=last).filter(step <= pl.col("last"))
    bins = bins.with_columns(bin=(step - 1) // (pl.col("last") / MOST_BINS).ceil())
    bins = bins.select("stage", "step", middle=step.mean().over("stage", "bin"))
    table = pl.concat(
        values.drop_nans("value")
        .join(bins, ["stage", "step"])
        .group_by("person", "stage", "middle")
        .agg(value.mean())
        .group_by("stage", step="middle")
        .agg(mean=value.mean(), error=value.std() / pl.len().sqrt(), people=pl.len())
        .with_columns(source=pl.lit(source))
        .sort("stage", "step")
        for source, values in points.items()
    )
    margin = t_margin(table["error"], table["people"].to_numpy() - 1)
    return table.with_columns(margin=margin)
