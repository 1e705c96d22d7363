"""The clusters that might hold the current context.

The prior and the likelihood are both products over clusters, and a trial changes only the
cluster of its own context. So during a trial, thousands of partitions come down to a few
candidates, each standing for the partitions that share it.
"""

import math
from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.jit.compiling import not_inlined
from cogtransfer.gridworld.parts.partitions import (
    PRUNING_GAP,
    TIE,
    Partitions,
    extend,
    narrow_to_beam,
    prune,
)

EMPTY = -1


class Candidates(NamedTuple):
    size: Integers  # one entry: how many there are
    best: Integers  # one entry: the candidate in the most probable partition
    contexts: Integers  # one entry: the contexts that are in any candidate
    extended: Flags  # one entry: this trial's context is new
    cluster: Integers  # [candidate], like the next five
    best_partition: Integers  # of those that hold this cluster
    score: Floats  # that partition's, when the trial began
    mass: Floats  # the probability of all its partitions, relative to that one's
    evidence: Floats  # the change in its log likelihood since the trial began
    weight: Floats  # its posterior probability, if partitions are averaged
    of_partition: Integers  # [partition]: its candidate
    slots: Integers  # a hash table from cluster to candidate


def start_candidates(partitions: Partitions) -> Candidates:
    capacity = len(partitions.score)
    candidates = Candidates(
        size=np.ones(1, np.int64),
        best=np.zeros(1, np.int64),
        contexts=np.zeros(1, np.int64),
        extended=np.zeros(1, np.bool_),
        cluster=np.empty(capacity, np.int64),
        best_partition=np.empty(capacity, np.int64),
        score=np.empty(capacity),
        mass=np.empty(capacity),
        evidence=np.empty(capacity),
        weight=np.empty(capacity),
        of_partition=np.empty(capacity, np.uint32),
        slots=np.empty(2 * capacity + 64, np.int32),
    )
    candidates.score[0], candidates.evidence[0], candidates.of_partition[0] = 0.0, 0.0, 0
    return candidates


@not_inlined
def begin_trial(
    candidates: Candidates,
    partitions: Partitions,
    context: int,
    concentration: float,
    average: bool,
) -> None:
    """Add the last trial's evidence, extend for a new context, and find its candidates."""
    changed = candidates.extended[0]
    for candidate in range(candidates.size[0]):
        changed |= candidates.evidence[candidate] != 0
    if changed:
        _add_evidence_and_prune(candidates, partitions)
    candidates.extended[0] = context == partitions.n_contexts[0]
    if candidates.extended[0]:
        if partitions.size[0] > partitions.beam:
            narrow_to_beam(partitions, 0.0)
        extend(partitions, concentration)
    _group(candidates, partitions, context)
    if average:
        _sum_masses(candidates, partitions)


def _add_evidence_and_prune(candidates: Candidates, partitions: Partitions) -> None:
    """Each partition gains its candidate's evidence. Scores are shifted so that the best is 0."""
    best = candidates.score[candidates.best[0]] + candidates.evidence[candidates.best[0]]
    n_to_prune = 0
    for index in range(partitions.size[0]):
        partitions.score[index] += candidates.evidence[candidates.of_partition[index]] - best
        n_to_prune += partitions.score[index] <= -PRUNING_GAP
    if n_to_prune:
        prune(partitions, -PRUNING_GAP)


def _group(candidates: Candidates, partitions: Partitions, context: int) -> None:
    """One candidate for each distinct cluster that holds the context."""
    most = min(partitions.size[0], 1 << partitions.n_contexts[0])
    size, count, contexts = 2 * most + 64, 0, 0
    for slot in range(size):
        candidates.slots[slot] = EMPTY
    for index in range(partitions.size[0]):
        cluster, score = partitions.clusters[index, context], partitions.score[index]
        # Fibonacci hashing, and then linear probing.
        code = np.uint64(cluster) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
        slot = int(np.int64(code)) * size >> 32
        found = candidates.slots[np.uintp(slot)]
        while found != EMPTY and candidates.cluster[np.uintp(found)] != cluster:
            slot = slot + 1 if slot + 1 < size else 0
            found = candidates.slots[np.uintp(slot)]
        if found == EMPTY:
            found = candidates.slots[np.uintp(slot)] = count
            candidates.cluster[found], candidates.evidence[found] = cluster, 0.0
            candidates.best_partition[found], candidates.score[found] = index, score
            count, contexts = count + 1, contexts | cluster
        elif score > candidates.score[np.uintp(found)] + TIE:
            candidates.best_partition[found], candidates.score[found] = index, score
        candidates.of_partition[index] = found
    candidates.size[0], candidates.contexts[0] = count, contexts


def _sum_masses(candidates: Candidates, partitions: Partitions) -> None:
    """Add up the probabilities of each candidate's partitions."""
    for candidate in range(candidates.size[0]):
        candidates.mass[candidate] = 0.0
    for index in range(partitions.size[0]):
        candidate = candidates.of_partition[index]
        if partitions.score[index] > -math.inf:
            candidates.mass[candidate] += math.exp(
                partitions.score[index] - candidates.score[candidate]
            )


def rank(candidates: Candidates, average: bool) -> None:
    """Find the best candidate, and if they are to be averaged, the weight of each."""
    best, top = 0, candidates.score[0] + candidates.evidence[0]
    for candidate in range(1, candidates.size[0]):
        score = candidates.score[candidate] + candidates.evidence[candidate]
        if score >= top - TIE and (
            score > top + TIE
            or candidates.best_partition[candidate] < candidates.best_partition[best]
        ):
            best, top = candidate, score
    candidates.best[0] = best
    if average:
        total = 0.0
        for candidate in range(candidates.size[0]):
            score = candidates.score[candidate] + candidates.evidence[candidate]
            candidates.weight[candidate] = candidates.mass[candidate] * math.exp(score - top)
            total += candidates.weight[candidate]
        for candidate in range(candidates.size[0]):
            candidates.weight[candidate] /= total
