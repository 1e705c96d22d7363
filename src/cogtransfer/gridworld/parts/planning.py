"""From goal probabilities and a mapping to the probability of each key (Eqs. 4 to 7)."""

from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Floats
from cogtransfer.core.choice_rules import softmax
from cogtransfer.core.model import Values
from cogtransfer.gridworld.grid import N_DIRECTIONS, UNREACHABLE, step
from cogtransfer.gridworld.task import Press, Task

DISCOUNT = 0.8  # γ
WRONG_GOAL_COST = 0.1

_DISCOUNTED = np.append(DISCOUNT ** np.arange(UNREACHABLE), 0.0) / (1 - DISCOUNT)  # γ^d / (1 − γ)


class Plan(NamedTuple):
    """What an agent acts on. Its beliefs fill in the first two."""

    p_goal: Floats  # [goal]: the chance that it pays
    p_key: Floats  # [move, key]: P(key | move)
    p_move: Floats  # [move]: scratch space
    value: Floats  # [move]: Q, from where the agent stands


def start_plan(task: Task) -> Plan:
    p_key = np.zeros((N_DIRECTIONS, task.n_keys))
    return Plan(np.zeros(task.n_goals), p_key, np.zeros(N_DIRECTIONS), np.zeros(N_DIRECTIONS))


def move_value(p_goal: Floats, press: Press, move: int) -> float:
    """Q(s, move). Moves are deterministic, so value iteration has this closed form."""
    cell, best = np.uintp(step(press.blocked, press.width, press.cell, move)), 0.0
    for goal in range(len(p_goal)):
        reward = p_goal[goal] - WRONG_GOAL_COST * (1.0 - p_goal[goal])
        distance = press.distance[goal, cell]
        if distance == 0:
            return float(reward * _DISCOUNTED[0])
        best = max(best, reward * _DISCOUNTED[np.uintp(distance)])
    return best


def act(plan: Plan, parameters: Values, press: Press, probabilities: Floats) -> None:
    """Fill in the probability of each key."""
    value_moves(plan, press)
    choose_key(plan, parameters, probabilities)


def value_moves(plan: Plan, press: Press) -> None:
    for move in range(N_DIRECTIONS):
        plan.value[move] = move_value(plan.p_goal, press, move)


def choose_key(plan: Plan, parameters: Values, probabilities: Floats) -> None:
    """P(key) = Σ over moves of softmax(β Q) × P(key | move), mixed with a lapse."""
    for move in range(N_DIRECTIONS):
        plan.p_move[move] = plan.value[move]
    softmax(plan.p_move[:N_DIRECTIONS], parameters.inverse_temperature)
    floor = parameters.lapse / len(probabilities)
    for key in range(len(probabilities)):
        intended = 0.0
        for move in range(N_DIRECTIONS):
            intended += plan.p_move[move] * plan.p_key[move, key]
        probabilities[key] = (1.0 - parameters.lapse) * intended + floor


def reveal_goals(plan: Plan, out: Floats) -> None:
    """The probability of each goal, as a hidden variable along the axis `goal`."""
    for goal in range(len(plan.p_goal)):
        out[goal] = plan.p_goal[goal]


EQUATIONS = f"""
Planning (Franklin & Frank, Eqs. 4 to 7): before each press, a goal that pays with probability
p is worth R = p − {WRONG_GOAL_COST} × (1 − p). Each of the four moves leads to a cell, which is the
present one if a wall or the edge is in the way. d is the length of the shortest path from that cell
to a goal that avoids the other goals, and γ is {DISCOUNT}.
  Q(move) = R / (1 − γ), if the cell is a goal's
  Q(move) = the largest γ^d × R / (1 − γ) of the goals that can be reached, and at least 0, if not
  P(key) = (1 − lapse) × Σ over moves of softmax(inverse_temperature × Q) P(key | move) + lapse / K
"""
