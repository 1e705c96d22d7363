"""Estimate from a table where each action leads, and so which transitions are common.

One person's rarely chosen action says too little, so people are pooled. But labs often
counterbalance which action leads where, so each person's actions are first matched to the others'.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cogtransfer.multistep.analysis.walks import Walks
from cogtransfer.multistep.task import UNKNOWN, Episode
from cogtransfer.plugin import Floats, Integers, Person

CLEAR = 7.0  # log units, or about 1,000 to 1, before one person's actions are taken as swapped
CHANGED = 4.0  # SDs of Pearson's statistic, before a stage is taken to have new transitions
LEAD = 0.1  # of a common transition's chance over that of any other
ROUNDS = 3  # of matching people to the pool, and pooling them again


class Transitions(NamedTuple):
    """Those out of one state."""

    next_states: Integers
    chances: Floats  # [session, stage, action, place in next_states]


def estimate_transitions(people: Sequence[Person[Episode]], walks: Walks) -> dict[int, Transitions]:
    """For each state in which anyone chose. Conditions are never pooled."""
    lengths = [len(person.episode.session_ends) for person in people]
    condition = np.repeat([person.condition for person in people], lengths)
    n_options = np.repeat([person.episode.n_options for person in people], lengths, axis=0)
    found = {}
    for state in np.unique(walks.state).tolist():
        rows = np.flatnonzero(walks.state == state)
        next_states, reached = np.unique(walks.next_state[rows], return_inverse=True)
        shape = len(condition), walks.stage.max() + 1, n_options[:, state].max(), len(next_states)
        counts, trial = np.zeros(shape), walks.trial[rows]
        np.add.at(
            counts, (walks.session[trial], walks.stage[trial], walks.choice[rows], reached), 1
        )
        chances = np.empty(shape)
        for name in np.unique(condition):
            chances[condition == name] = _chances(counts[condition == name])
        found[state] = Transitions(next_states, chances)
    return found


def _chances(counts: Floats) -> Floats:
    """Both are [session, stage, action, next state]. What nobody tried stays as it was before."""
    chances, earlier = np.empty_like(counts), np.ones_like(counts[:, 0])
    for stages in _steady_stages(counts):
        pooled = _pool(counts[:, stages].sum(axis=1))
        earlier = np.where(pooled.any(axis=2, keepdims=True), pooled, earlier)
        chances[:, stages] = _shares(earlier)[:, None]
    return chances


def _steady_stages(counts: Floats) -> Iterator[slice]:
    """Runs of stages in which people's transitions do not clearly change."""
    first = 0
    for stage in range(1, counts.shape[1]):
        if _differ(counts[:, first:stage].sum(axis=1), counts[:, stage]):
            yield slice(first, stage)
            first = stage
    yield slice(first, None)


def _differ(before: Floats, after: Floats) -> bool:
    """Pearson's test, summed over each action of each person who took it in both."""
    in_both = before.any(axis=2) & after.any(axis=2)
    counts = np.stack([before[in_both], after[in_both]])
    total, tries = counts.sum(axis=0), counts.sum(axis=(0, 2))
    expected = counts.sum(axis=2, keepdims=True) * _shares(total)
    statistic = ((counts - expected) ** 2 / np.where(expected, expected, 1)).sum()
    mean = ((np.count_nonzero(total, axis=1) - 1) * tries / (tries - 1)).sum()
    return bool(statistic > mean + CHANGED * math.sqrt(2 * mean))


def _pool(counts: Floats) -> Floats:
    """For [session, action, next state], everyone's counts in the order of each one's actions."""
    as_numbered = counts.sum(axis=0)
    pooled = counts[counts.sum(axis=2).min(axis=1).argmax()]
    for _ in range(ROUNDS):
        orders = match_actions(counts @ _logarithms(pooled).T, 0.0)
        pooled = _add_up(counts, orders)
    # Free orders always fit better, so they must repay the chance of drawing just those.
    gain = (pooled * _logarithms(pooled) - as_numbered * _logarithms(as_numbered)).sum()
    if gain < counts.any(axis=(1, 2)).sum() * math.lgamma(counts.shape[1] + 1):
        orders = match_actions(counts @ _logarithms(as_numbered).T)
        pooled = _add_up(counts, orders)
    is_certain = np.count_nonzero(counts, axis=2).max() <= 1  # so one try tells all
    return np.where(is_certain & counts.any(axis=2, keepdims=True), counts, pooled[orders])


def match_actions(fit: Floats, doubt: float = CLEAR) -> Integers:
    """Which known action each of a session's is, from the [session, action, known] log likelihood.

    Two actions are swapped only if that gains more than `doubt`.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import

    bonus = np.eye(fit.shape[1]) * doubt / 2
    return np.array([linear_sum_assignment(part + bonus, maximize=True)[1] for part in fit])


def _add_up(counts: Floats, orders: Integers) -> Floats:
    pooled = np.zeros(counts.shape[1:])
    np.add.at(pooled, orders, counts)
    return pooled


def _shares(counts: Floats) -> Floats:
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))


def _logarithms(counts: Floats) -> Floats:
    return np.log(_shares(counts + 0.1))


def common_of(chances: Floats) -> Integers:
    """The place of the common one on the last axis. It is UNKNOWN if it is certain, or tied."""
    ranked = np.sort(chances, axis=-1)
    runner_up = ranked[..., :-1].max(axis=-1, initial=0)
    has_common = (runner_up > 0) & (ranked[..., -1] - runner_up > LEAD - 1e-9)
    return np.where(has_common, chances.argmax(axis=-1), UNKNOWN)


def usual_next(transitions: dict[int, Transitions], walks: Walks) -> Integers:
    """For each trial, the state that its first choice commonly leads to, or UNKNOWN."""
    usual = np.full(len(walks.start), UNKNOWN)
    for state, (next_states, chances) in transitions.items():
        here = walks.start == state
        place = common_of(chances[walks.session[here], walks.stage[here], walks.first_choice[here]])
        usual[here] = np.where(place == UNKNOWN, UNKNOWN, next_states[place])
    return usual
