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
from cogtransfer.gridworld.parts import partitions as parts
from cogtransfer.gridworld.parts.partitions import PRUNING_GAP, TIE, Partitions

EMPTY = -1


class Candidates(NamedTuple):
    size: Integers  # one entry
    best: Integers  # one entry: the candidate in the most probable partition
    companions: Integers  # one entry: the contexts that are in any candidate
    extended: Flags  # one entry: this trial's context is new
    cluster: Integers
    leader: Integers  # its best partition
    score: Floats  # that partition's, when the trial began
    mass: Floats  # the probability of all its partitions, relative to that one's
    evidence: Floats  # the change in its log likelihood since the trial began
    weight: Floats  # its posterior probability, if partitions are averaged
    of_partition: Integers
    slots: Integers  # a hash table from cluster to candidate


def start_candidates(partitions: Partitions) -> Candidates:
    room = len(partitions.score)
    candidates = Candidates(
        np.ones(1, np.int64),
        np.zeros(1, np.int64),
        np.zeros(1, np.int64),
        np.zeros(1, np.bool_),
        np.empty(room, np.int64),
        np.empty(room, np.int64),
        np.empty(room),
        np.empty(room),
        np.empty(room),
        np.empty(room),
        np.empty(room, np.uint32),
        np.empty(2 * room + 64, np.int32),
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
    """Credit the last trial's evidence, prune, extend for a new context, and group afresh."""
    changed = candidates.extended[0]
    for candidate in range(candidates.size[0]):
        changed |= candidates.evidence[candidate] != 0
    if changed:
        _credit_and_prune(candidates, partitions)
    candidates.extended[0] = context == partitions.n_contexts[0]
    if candidates.extended[0]:
        if partitions.size[0] > partitions.beam:
            parts.narrow_to_beam(partitions, 0.0)
        parts.extend(partitions, concentration)
    _group(candidates, partitions, context)
    if average:
        _sum_masses(candidates, partitions)


def _credit_and_prune(candidates: Candidates, partitions: Partitions) -> None:
    """Afterwards the best partition scores 0."""
    best = candidates.score[candidates.best[0]] + candidates.evidence[candidates.best[0]]
    doomed = 0
    for index in range(partitions.size[0]):
        partitions.score[index] += candidates.evidence[candidates.of_partition[index]] - best
        doomed += partitions.score[index] <= -PRUNING_GAP
    if doomed:
        parts.prune(partitions, -PRUNING_GAP)


def _group(candidates: Candidates, partitions: Partitions, context: int) -> None:
    most = min(partitions.size[0], 1 << partitions.n_contexts[0])
    size, count, companions = 2 * most + 64, 0, 0
    for slot in range(size):
        candidates.slots[slot] = EMPTY
    for index in range(partitions.size[0]):
        cluster, score = partitions.clusters[index, context], partitions.score[index]
        code = np.uint64(cluster) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
        slot = int(np.int64(code)) * size >> 32
        found = candidates.slots[np.uintp(slot)]
        while found != EMPTY and candidates.cluster[np.uintp(found)] != cluster:
            slot = slot + 1 if slot + 1 < size else 0
            found = candidates.slots[np.uintp(slot)]
        if found == EMPTY:
            found = candidates.slots[np.uintp(slot)] = count
            candidates.cluster[found], candidates.evidence[found] = cluster, 0.0
            candidates.leader[found], candidates.score[found] = index, score
            count, companions = count + 1, companions | cluster
        elif score > candidates.score[np.uintp(found)] + TIE:
            candidates.leader[found], candidates.score[found] = index, score
        candidates.of_partition[index] = found
    candidates.size[0], candidates.companions[0] = count, companions


def _sum_masses(candidates: Candidates, partitions: Partitions) -> None:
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
            score > top + TIE or candidates.leader[candidate] < candidates.leader[best]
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
