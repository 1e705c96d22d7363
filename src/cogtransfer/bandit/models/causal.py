"""Causal links Φ, which weigh features (Malloy et al., Eqs. 6 and 7).

Eq. 6 as printed contradicts the paper's ablation. Each way to read it is a function here.
"""

from typing import NamedTuple

import numpy as np

from cogtransfer.bandit.models.history import (
    History,
    advantage,
    forget,
    remember,
    start_history,
)
from cogtransfer.bandit.task import NOT_SHOWN, Task, Trial
from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.model import Values

RELEVANCE_THRESHOLD = 1e-6  # τ


class Links(NamedTuple):
    weight: Floats  # Φ[link]; it lasts across blocks
    pruned: Flags  # [link]; a pruned link stays at 0
    threshold: Floats  # one entry: τ, in the unit of Φ
    chosen: Integers  # [dimension]: this trial's links that are free to change, or NOT_SHOWN
    historic: Floats  # [feature, (count, Φ̄)]: the mean of all outcomes from choosing it
    extremes: Floats  # the lowest and the highest outcome so far
    stage: Floats  # the count and the mean of this stage's outcomes
    history: History  # for the regressions alone
    evidence: Floats  # likewise: m[dimension] on this trial


def start_links(parameters: Values, task: Task) -> Links:
    count = task.n_stages * task.n_dimensions if parameters.link_dimensions else task.n_features
    return Links(
        weight=np.ones(count),
        pruned=np.zeros(count, np.bool_),
        threshold=np.full(1, RELEVANCE_THRESHOLD),
        chosen=np.zeros(task.n_dimensions, np.int64),
        historic=np.zeros((task.n_features, 2)),
        extremes=np.array([np.inf, -np.inf]),
        stage=np.zeros(2),
        history=start_history(task.n_dimensions, task.n_features),
        evidence=np.zeros(task.n_dimensions),
    )


def link_of(parameters: Values, trial: Trial, option: int, dimension: int) -> int:
    """Φ belongs to a feature, or with `link_dimensions` to a dimension in a stage."""
    if parameters.link_dimensions:
        return int(trial.stage * trial.features.shape[1] + dimension)
    return int(trial.features[option, dimension])


def add_to_mean(running: Floats, value: float) -> None:
    running[0] += 1
    running[1] += (value - running[1]) / running[0]


def observe(links: Links, parameters: Values, trial: Trial, choice: int, reward: float) -> None:
    """Bring the summaries up to date, so that each includes this outcome."""
    links.extremes[0] = min(links.extremes[0], reward)
    links.extremes[1] = max(links.extremes[1], reward)
    add_to_mean(links.stage, reward)
    for dimension in range(len(links.chosen)):
        feature = trial.features[choice, dimension]
        links.chosen[dimension] = NOT_SHOWN
        if feature != NOT_SHOWN:
            add_to_mean(links.historic[feature], reward)
            link = link_of(parameters, trial, choice, dimension)
            links.chosen[dimension] = NOT_SHOWN if links.pruned[link] else link


def signs(links: Links, rate: float, trial: Trial, choice: int, reward: float) -> None:
    """Φ ← Φ̄ + ω (o − Φ̄): Eq. 6 with only its sign mended. Φ and τ are in rewards."""
    links.threshold[0] = RELEVANCE_THRESHOLD * (links.extremes[1] - links.extremes[0])
    for dimension in range(len(links.chosen)):
        if links.chosen[dimension] != NOT_SHOWN:
            mean = links.historic[trial.features[choice, dimension], 1]
            links.weight[links.chosen[dimension]] = mean + rate * (reward - mean)


def step(links: Links, rate: float, trial: Trial, choice: int, reward: float) -> None:
    """Φ ← Φ + ω (o − Φ̄)."""
    for dimension in range(len(links.chosen)):
        if links.chosen[dimension] != NOT_SHOWN:
            mean = links.historic[trial.features[choice, dimension], 1]
            links.weight[links.chosen[dimension]] += rate * (reward - mean)


def regression(links: Links, rate: float, trial: Trial, choice: int, reward: float) -> None:
    """Regress outcomes on features, with the range of the outcomes so far as their unit."""
    _regress(links, rate, links.extremes[1] - links.extremes[0], trial, choice, reward)


def centred(links: Links, rate: float, trial: Trial, choice: int, reward: float) -> None:
    """The same with a unit of 1, whatever the rewards are."""
    _regress(links, rate, 1.0, trial, choice, reward)


def _regress(
    links: Links, rate: float, unit: float, trial: Trial, choice: int, reward: float
) -> None:
    """Φ += ω m (c − Σ Φ m) / (unit² + Σ m²), kept within [−1, 1].

    c is the outcome less the stage's mean, and m is how much more a feature paid than the others.
    """
    features, predicted, size = trial.features[choice], 0.0, unit * unit
    for dimension in range(len(features)):
        if links.chosen[dimension] != NOT_SHOWN:
            m = links.evidence[dimension] = advantage(links.history, dimension, features[dimension])
            predicted += links.weight[links.chosen[dimension]] * m
            size += m * m
    change = rate * (reward - links.stage[1] - predicted) / size if unit > 0 else 0.0
    for dimension in range(len(features)):
        link = links.chosen[dimension]
        if link != NOT_SHOWN:
            moved = links.weight[link] + change * links.evidence[dimension]
            links.weight[link] = min(max(moved, -1.0), 1.0)
    remember(links.history, features, trial.stage, reward)


def end_trial(links: Links, parameters: Values, trial: Trial) -> None:
    """At the end of a block, prune the links with Φ < τ (Eq. 7)."""
    if trial.ends_stage:
        links.stage.fill(0.0)
    if trial.ends_block:
        forget(links.history)
        for link in range(len(links.weight)):
            weight = links.weight[link]
            if (abs(weight) if parameters.keep_reversed_links else weight) < links.threshold[0]:
                links.weight[link], links.pruned[link] = 0.0, True


def reveal_links(links: Links, parameters: Values, trial: Trial, out: Floats) -> None:
    """Each dimension's Φ: the mean over the options that show it, or 1 if none does."""
    for dimension in range(len(out)):
        total, count = 0.0, 0
        for option in range(len(trial.features)):
            if trial.features[option, dimension] != NOT_SHOWN or parameters.link_dimensions:
                total += links.weight[link_of(parameters, trial, option, dimension)]
                count += 1
        out[dimension] = total / count if count else 1.0
