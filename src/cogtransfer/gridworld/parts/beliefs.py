"""Beliefs about which contexts share a mapping, a goal, or both (Eq. 1).

They keep a plan up to date: its mapping if they cluster by mapping, its goals if by goal.
"""

from typing import NamedTuple

from cogtransfer.core.arrays import Floats
from cogtransfer.core.jit.compiling import not_inlined
from cogtransfer.core.model import Values
from cogtransfer.gridworld.grid import N_DIRECTIONS
from cogtransfer.gridworld.parts import goals, mappings
from cogtransfer.gridworld.parts.candidates import (
    Candidates,
    begin_trial,
    rank,
    start_candidates,
)
from cogtransfer.gridworld.parts.partitions import (
    Partitions,
    reveal_partition,
    start_partitions,
)
from cogtransfer.gridworld.parts.planning import Plan
from cogtransfer.gridworld.task import NO_GOAL, Outcome, Press, Task


class Beliefs(NamedTuple):
    by_mapping: bool  # the contexts of a cluster share a mapping
    by_goal: bool  # they share a goal
    concentration: float
    average: bool  # it acts on all partitions by their probability, not only on the best
    partitions: Partitions
    candidates: Candidates
    mappings: mappings.MappingCounts
    goals: goals.GoalCounts
    plan: Plan


def start_beliefs(
    parameters: Values, task: Task, plan: Plan, by_mapping: bool, by_goal: bool
) -> Beliefs:
    """Beliefs before any context is seen. `parameters` needs those of `parameters.CLUSTERING`."""
    partitions = start_partitions(task, int(parameters.max_partitions))
    return Beliefs(
        bool(by_mapping),
        bool(by_goal),
        parameters.concentration,
        parameters.average_partitions > 0,
        partitions,
        start_candidates(partitions),
        mappings.start_mappings(task),
        goals.start_goals(task),
        plan,
    )


def attend(beliefs: Beliefs, press: Press) -> None:
    """At the start of a trial, infer which cluster holds its context. Call this before acting."""
    if press.starts_trial:
        _enter_context(beliefs, press.context)


def observe_move(beliefs: Beliefs, press: Press, key: int, outcome: Outcome) -> None:
    """Learn what a key did. Only for beliefs that cluster by mapping."""
    candidates, move, surprised = beliefs.candidates, outcome.move, False
    # A press counts against a cluster only if the key did something else in one of its contexts.
    conflicting = (
        mappings.conflicting_contexts(beliefs.mappings, key, move) & candidates.contexts[0]
    )
    for index in range(candidates.size[0] if conflicting else 0):
        if candidates.cluster[index] & conflicting:
            cluster, surprised = candidates.cluster[index], True
            candidates.evidence[index] += mappings.press_evidence(
                beliefs.mappings, cluster, key, move
            )
    mappings.count_press(beliefs.mappings, press.context, key, move)
    best_before = candidates.best[0]
    if surprised:
        rank(candidates, beliefs.average)
    if candidates.best[0] != best_before or (surprised and beliefs.average):
        _update_plan(beliefs)
    elif move < N_DIRECTIONS:
        _update_keys(beliefs, move)


def observe_reward(beliefs: Beliefs, press: Press, outcome: Outcome) -> None:
    """Learn whether a goal paid, if one was reached. Only for beliefs that cluster by goal."""
    if outcome.goal != NO_GOAL:
        _observe_goal(beliefs, press.context, outcome.goal, outcome.reward > 0)


def reveal_best(beliefs: Beliefs, out: Floats) -> None:
    """The most probable partition, as a hidden variable along the axis "partition"."""
    candidates = beliefs.candidates
    reveal_partition(beliefs.partitions, candidates.best_partition[candidates.best[0]], out)


@not_inlined
def _enter_context(beliefs: Beliefs, context: int) -> None:
    candidates, partitions = beliefs.candidates, beliefs.partitions
    begin_trial(candidates, partitions, context, beliefs.concentration, beliefs.average)
    rank(candidates, beliefs.average)
    _update_plan(beliefs)


@not_inlined
def _observe_goal(beliefs: Beliefs, context: int, goal: int, won: bool) -> None:
    candidates = beliefs.candidates
    for index in range(candidates.size[0]):
        cluster = candidates.cluster[index]
        candidates.evidence[index] += goals.outcome_evidence(beliefs.goals, cluster, goal, won)
    goals.count_outcome(beliefs.goals, context, goal, won)
    rank(candidates, beliefs.average)
    _update_goals(beliefs)


@not_inlined
def _update_plan(beliefs: Beliefs) -> None:
    if beliefs.by_goal:
        _update_goals(beliefs)
    if beliefs.by_mapping:
        for move in range(N_DIRECTIONS):
            _update_keys(beliefs, move)


def _candidates_acted_on(beliefs: Beliefs) -> tuple[int, int]:
    """The range of candidates that the agent acts on: all of them, or only the best."""
    best = beliefs.candidates.best[0]
    return (0, beliefs.candidates.size[0]) if beliefs.average else (best, best + 1)


def _update_goals(beliefs: Beliefs) -> None:
    candidates, p_goal = beliefs.candidates, beliefs.plan.p_goal
    p_goal.fill(0.0)
    first, stop = _candidates_acted_on(beliefs)
    for index in range(first, stop):
        weight = candidates.weight[index] if beliefs.average else 1.0
        goals.add_goal_probabilities(beliefs.goals, candidates.cluster[index], weight, p_goal)


def _update_keys(beliefs: Beliefs, move: int) -> None:
    candidates, p_key = beliefs.candidates, beliefs.plan.p_key[move]
    p_key.fill(0.0)
    first, stop = _candidates_acted_on(beliefs)
    for index in range(first, stop):
        weight = candidates.weight[index] if beliefs.average else 1.0
        mappings.add_key_probabilities(
            beliefs.mappings, candidates.cluster[index], move, weight, p_key
        )
