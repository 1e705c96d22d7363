"""Causal links Φ: how far each dimension drives reward in each stage (Eqs. 6 and 7)."""

from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.model import Values
from cogtransfer.families.bandit.models.history import (
    History,
    advantage,
    forget,
    remember,
    start_history,
)
from cogtransfer.families.bandit.task import NOT_SHOWN, Trial

RELEVANCE_THRESHOLD = 1e-6  # τ


class Links(NamedTuple):
    weight: Floats  # Φ[stage, dimension]; it lasts across blocks
    pruned: Flags  # [stage, dimension]; a pruned link stays at 0
    history: History
    running: Floats  # the count and the mean of this stage's outcomes
    evidence: Floats  # m[dimension] on this trial


def start_links(n_stages: int, n_dimensions: int, n_features: int) -> Links:
    shape = n_stages, n_dimensions
    history = start_history(n_dimensions, n_features)
    return Links(
        np.ones(shape), np.zeros(shape, np.bool_), history, np.zeros(2), np.zeros(n_dimensions)
    )


def centre(links: Links, reward: float) -> float:
    """c: the outcome minus the stage's running mean, which includes it."""
    links.running[0] += 1
    links.running[1] += (reward - links.running[1]) / links.running[0]
    return float(reward - links.running[1])


def update_links(
    links: Links, parameters: Values, chosen: Integers, stage: int, reward: float, centred: float
) -> None:
    """Φ += ω m (c − Σ Φ m) / (1 + Σ m²), kept within [−1, 1]."""
    predicted, size = 0.0, 1.0
    for dimension in range(len(chosen)):
        linked = chosen[dimension] != NOT_SHOWN and not links.pruned[stage, dimension]
        m = advantage(links.history, dimension, chosen[dimension]) if linked else 0.0
        links.evidence[dimension] = m
        predicted += links.weight[stage, dimension] * m
        size += m * m
    step = parameters.causal_rate * (centred - predicted) / size
    for dimension in range(len(chosen)):
        moved = links.weight[stage, dimension] + step * links.evidence[dimension]
        links.weight[stage, dimension] = min(max(moved, -1.0), 1.0)
    remember(links.history, chosen, stage, reward)


def end_trial(links: Links, parameters: Values, trial: Trial) -> None:
    """At the end of a block, prune the links with Φ < τ (Eq. 7)."""
    if trial.ends_stage:
        links.running.fill(0.0)
    if not trial.ends_block:
        return
    forget(links.history)
    for stage in range(links.weight.shape[0]):
        for dimension in range(links.weight.shape[1]):
            weight = links.weight[stage, dimension]
            if (abs(weight) if parameters.keep_reversed_links else weight) < RELEVANCE_THRESHOLD:
                links.weight[stage, dimension], links.pruned[stage, dimension] = 0.0, True


def reveal_links(links: Links, stage: int, out: Floats) -> None:
    for dimension in range(len(out)):
        out[dimension] = links.weight[stage, dimension]
