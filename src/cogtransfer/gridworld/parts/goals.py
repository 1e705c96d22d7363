"""Goal counts: which goals paid. A cluster pools the counts of its contexts.

A reward counts 1 for the chosen goal, and no reward counts 1 / (G − 1) for each of the others.
Here those shares are multiplied by G − 1, so that they stay whole.
"""

from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.gridworld.parts.clusters import (
    EPSILON,
    alone,
    log_count,
    oldest,
    without_oldest,
)
from cogtransfer.gridworld.task import Task

LOSS, WIN = 0, 1


class GoalCounts(NamedTuple):
    outcomes: Integers  # [context, goal, LOSS or WIN]
    conflicting: Integers  # [goal]: the contexts with any outcome but a win at this goal, as bits
    pooled: Integers  # [goal, LOSS or WIN]: scratch


def start_goals(task: Task) -> GoalCounts:
    outcomes = np.zeros((task.n_contexts, task.n_goals, 2), np.int64)
    pooled = np.zeros((task.n_goals, 2), np.int64)
    return GoalCounts(outcomes, np.zeros(task.n_goals, np.int64), pooled)


def count_outcome(counts: GoalCounts, context: int, goal: int, won: bool) -> None:
    """Count a visit to a goal in this context."""
    counts.outcomes[context, goal, int(won)] += 1
    for other in range(len(counts.conflicting)):
        if other != goal or not won:
            counts.conflicting[other] |= alone(context)


def _pool(counts: GoalCounts, cluster: int) -> tuple[int, int]:
    """Pool the cluster's outcomes, and return its visits and its losses."""
    wins, losses = 0, 0
    for goal in range(len(counts.pooled)):
        goal_wins, goal_losses, rest = 0, 0, cluster
        while rest:
            context, rest = oldest(rest), without_oldest(rest)
            goal_wins += counts.outcomes[context, goal, WIN]
            goal_losses += counts.outcomes[context, goal, LOSS]
        counts.pooled[goal, WIN], counts.pooled[goal, LOSS] = goal_wins, goal_losses
        wins, losses = wins + goal_wins, losses + goal_losses
    return wins + losses, losses


def _shares(pooled: Integers, goal: int, losses: int) -> int:
    """The goal's count, times G − 1."""
    return int((len(pooled) - 1) * pooled[goal, WIN] + losses - pooled[goal, LOSS])


def add_goal_probabilities(counts: GoalCounts, cluster: int, weight: float, p_goal: Floats) -> None:
    """Add weight × p[g] = (count + ε) / (visits + Gε) to p_goal[g]."""
    n_goals = len(p_goal)
    visits, losses = _pool(counts, cluster)
    scale, share = weight / (visits + n_goals * EPSILON), 1.0 / (n_goals - 1)
    for goal in range(n_goals):
        p_goal[goal] += (_shares(counts.pooled, goal, losses) * share + EPSILON) * scale


def _log_likelihood(pooled: Integers, visits: int, losses: int) -> float:
    """Σ wins × ln p + losses × ln(1 − p). ε would only change it in the tenth place."""
    all_shares = (len(pooled) - 1) * visits
    total = -visits * log_count(all_shares)
    for goal in range(len(pooled)):
        shares = _shares(pooled, goal, losses)
        log_win, log_loss = log_count(shares), log_count(all_shares - shares)
        total += pooled[goal, WIN] * log_win + pooled[goal, LOSS] * log_loss
    return total


def outcome_evidence(counts: GoalCounts, cluster: int, goal: int, won: bool) -> float:
    """How one more outcome would change the cluster's log likelihood."""
    if won and not cluster & counts.conflicting[goal]:
        return 0.0  # this goal has always paid, so the likelihood stays 1
    visits, losses = _pool(counts, cluster)
    before = _log_likelihood(counts.pooled, visits, losses)
    counts.pooled[goal, int(won)] += 1
    return _log_likelihood(counts.pooled, visits + 1, losses + (not won)) - before


EQUATIONS = f"""
Goals: reaching a goal that pays is a win there, and adds 1 to its count. Reaching one that does not
is a loss there, and adds 1 / (G − 1) to each other goal's count. A cluster of contexts pools these.
At the present counts, with ε = {EPSILON:g},
  p = (count + ε) / (all wins and losses + G ε)
  log likelihood = Σ over goals of wins × ln p + losses × ln(1 − p)
"""
