"""Learning the mapping of each context by itself, as the three control agents do."""

from cogtransfer.gridworld.grid import N_DIRECTIONS
from cogtransfer.gridworld.parts.clusters import alone
from cogtransfer.gridworld.parts.mappings import (
    MappingCounts,
    add_key_probabilities,
    count_press,
)
from cogtransfer.gridworld.parts.planning import Plan
from cogtransfer.gridworld.task import Outcome, Press


def recall_mapping(counts: MappingCounts, plan: Plan, press: Press) -> None:
    """Put this context's mapping into the plan. Call this before acting."""
    if press.starts_trial:
        for move in range(N_DIRECTIONS):
            _update_plan(counts, plan, press.context, move)


def learn_mapping(
    counts: MappingCounts, plan: Plan, press: Press, key: int, outcome: Outcome
) -> None:
    """Count what the key did in this context, and bring the plan up to date."""
    count_press(counts, press.context, key, outcome.move)
    if outcome.move < N_DIRECTIONS:
        _update_plan(counts, plan, press.context, outcome.move)


def _update_plan(counts: MappingCounts, plan: Plan, context: int, move: int) -> None:
    plan.p_key[move].fill(0.0)
    add_key_probabilities(counts, alone(context), move, 1.0, plan.p_key[move])
