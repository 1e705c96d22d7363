"""Hypotheses about which contexts belong together, under a Chinese restaurant process (Eq. 2).

They are kept in a fixed order, and the earliest wins a tie: survivors as they stood, each
extended with its oldest cluster first and a new cluster last.
"""

import math
from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.jit.compiling import not_inlined
from cogtransfer.gridworld.parts.clusters import (
    alone,
    is_oldest,
    log_count,
    oldest,
    size_of,
)
from cogtransfer.gridworld.task import Task

PRUNING_GAP = math.log(500)  # a partition this much less probable than the best is dropped
TIE = 1e-6  # scores this close differ only by rounding


class Partitions(NamedTuple):
    clusters: Integers  # [partition, context]: the cluster that holds the context
    score: Floats  # [partition]: the log posterior, up to a constant
    size: Integers  # one entry: how many there are
    n_contexts: Integers  # one entry: how many have been seen
    beam: int  # the most that are extended for a new context
    capped: Flags  # one entry: the beam has had to drop some


def start_partitions(task: Task, beam: int) -> Partitions:
    capacity = 1
    for context in range(task.n_contexts):
        capacity = min(capacity, beam) * (context + 1)
    clusters, score = np.empty((capacity, task.n_contexts), np.int64), np.empty(capacity)
    score[0] = 0.0
    return Partitions(
        clusters, score, np.ones(1, np.int64), np.zeros(1, np.int64), beam, task.capped
    )


def prune(partitions: Partitions, cutoff: float) -> None:
    """Drop the partitions whose score is at or below the cutoff."""
    clusters, score, kept = partitions.clusters, partitions.score, 0
    for index in range(partitions.size[0]):
        if score[index] > cutoff:
            score[kept], source, target = score[index], clusters[index], clusters[kept]
            for context in range(partitions.n_contexts[0] if kept < index else 0):
                target[context] = source[context]
            kept += 1
    partitions.size[0] = kept


@not_inlined
def narrow_to_beam(partitions: Partitions, best: float) -> None:
    """Keep the `beam` best, and the earliest of those that tie for the last places."""
    partitions.capped[0] = True
    # Bisect for the score that `beam` of them exceed, since sorting would need new arrays.
    low, high, above = best - PRUNING_GAP, best + TIE, 0
    while high - low > TIE:
        middle, count = (low + high) / 2, 0
        for index in range(partitions.size[0]):
            count += partitions.score[index] > middle
        if count > partitions.beam:
            low = middle
        else:
            high, above = middle, count
    for index in range(partitions.size[0]):
        if low < partitions.score[index] <= high:
            above += 1
            if above > partitions.beam:
                partitions.score[index] = low
    prune(partitions, low)


@not_inlined
def extend(partitions: Partitions, concentration: float) -> None:
    """Give each partition a child for every place that the next context could take.

    Joining a cluster of n contexts has n / α times the prior of starting a new one. Children
    are written from the end backward, so that no parent is overwritten before its turn.
    """
    new, log_concentration = partitions.n_contexts[0], math.log(concentration)
    child = parents = partitions.size[0]
    for parent in range(parents):
        cluster_of = partitions.clusters[parent]
        for context in range(new):
            child += is_oldest(context, cluster_of[context])
    partitions.size[0] = child
    for parent in range(parents - 1, -1, -1):
        cluster_of, score = partitions.clusters[parent], partitions.score[parent]
        for first in range(new, -1, -1):  # a cluster is known by its oldest context
            joined = cluster_of[first] if first < new else 0
            if is_oldest(first, joined):
                child -= 1
                prior = log_count(size_of(joined)) - log_concentration if joined else 0.0
                partitions.score[child], target = score + prior, partitions.clusters[child]
                for context in range(new):
                    target[context] = (
                        joined | alone(new)
                        if cluster_of[context] == joined
                        else cluster_of[context]
                    )
                target[new] = joined | alone(new)
    partitions.n_contexts[0] += 1


def reveal_partition(partitions: Partitions, index: int, out: Floats) -> None:
    """Label each context seen so far by the oldest context of its cluster."""
    for context in range(partitions.n_contexts[0]):
        out[context] = oldest(partitions.clusters[index, context])


EQUATIONS = f"""
Partitions (Franklin & Frank, Eqs. 1 and 2): a partition divides the contexts seen so far into
clusters. Its score is its log prior plus its clusters' log likelihoods, and is brought up to date
after every press and every reward. The prior is the Chinese restaurant process: a new context joins
a cluster of n contexts with weight n, or a new cluster with weight concentration. At the start of
each trial, partitions whose score is ln 500 or more below the best are dropped. If the context is
new, the best max_partitions are then kept, and each is replaced, in order, by those that put the
context in each of its clusters, oldest first, and last in a new one. The agent acts on the cluster
that holds the present context in the best partition. Scores within {TIE:g} are tied, and the
earliest partition wins.

With average_partitions = 1, the agent instead averages p and P(key | move) over the partitions,
with weights in proportion to exp(score).
"""
