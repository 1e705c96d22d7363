"""Mapping counts: which key made which move. A cluster pools the counts of its contexts."""

from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.gridworld.grid import N_DIRECTIONS
from cogtransfer.gridworld.parts.clusters import (
    EPSILON,
    alone,
    log_count,
    oldest,
    without_oldest,
)
from cogtransfer.gridworld.task import Task

N_MOVES = N_DIRECTIONS + 1  # doing nothing is the fifth


class MappingCounts(NamedTuple):
    presses: Integers  # [context, move, key]
    seen_in: Integers  # [key, move]: the contexts in which the key made the move, as bits
    pooled: Integers  # [key]: scratch


def start_mappings(task: Task) -> MappingCounts:
    presses = np.zeros((task.n_contexts, N_MOVES, task.n_keys), np.int64)
    seen_in = np.zeros((task.n_keys, N_MOVES), np.int64)
    return MappingCounts(presses, seen_in, np.zeros(task.n_keys, np.int64))


def count_press(counts: MappingCounts, context: int, key: int, move: int) -> None:
    counts.presses[context, move, key] += 1
    counts.seen_in[key, move] |= alone(context)


def add_key_probabilities(
    counts: MappingCounts, cluster: int, move: int, weight: float, p_key: Floats
) -> None:
    """Add weight × P(key | move) = (n + ε) / (Σ over keys of n + Kε) to p_key[key]."""
    n_keys, total = len(p_key), 0
    for key in range(n_keys):
        counts.pooled[key] = 0
    while cluster:
        context, cluster = oldest(cluster), without_oldest(cluster)
        for key in range(n_keys):
            counts.pooled[key] += counts.presses[context, move, key]
            total += counts.presses[context, move, key]
    scale = weight / (total + n_keys * EPSILON)
    for key in range(n_keys):
        p_key[key] += (counts.pooled[key] + EPSILON) * scale


def conflicting_contexts(counts: MappingCounts, key: int, move: int) -> int:
    """The contexts in which this key did something else."""
    contexts = 0
    for other in range(N_MOVES):
        contexts |= counts.seen_in[key, other] * (other != move)
    return contexts


def press_evidence(counts: MappingCounts, cluster: int, key: int, move: int) -> float:
    """How one more press would change the cluster's log likelihood.

    That is Σ n ln(n / N) over the four real moves, where N counts `none` as well.
    """
    same, real, total = 0, 0, 0
    while cluster:
        context, cluster = oldest(cluster), without_oldest(cluster)
        same += counts.presses[context, move, key]
        total += counts.presses[context, N_DIRECTIONS, key]
        for direction in range(N_DIRECTIONS):
            real += counts.presses[context, direction, key]
    total += real
    is_real = move < N_DIRECTIONS
    change = is_real * ((same + 1) * log_count(same + 1) - same * log_count(same))
    return change - (real + is_real) * log_count(total + 1) + real * log_count(total)


EQUATIONS = f"""
Mapping: n counts the presses of each key that tried each move, even into a wall, and N counts all
presses of the key, with those that did nothing. A cluster of contexts pools its counts. At the
present counts, with ε = {EPSILON:g},
  P(key | move) = (n + ε) / (Σ over keys of n + K ε)
  log likelihood = Σ over keys and the four moves of n ln(n / N), where 0 ln 0 = 0
"""
