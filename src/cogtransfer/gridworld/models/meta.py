"""Meta-generalization: follow joint or independent clustering, whichever predicts reward (Eq. 3).

The agent commits to one strategy for a whole trial. Not knowing which, we weight the two at each
press by how well they explain the trial so far. Choosing from that mixture is the same as
drawing a strategy once.
"""

import math
from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Floats
from cogtransfer.core.model import Model, Values
from cogtransfer.core.parameters import Parameter
from cogtransfer.gridworld.models import independent, joint
from cogtransfer.gridworld.parts.beliefs import (
    Beliefs,
    attend,
    observe_move,
    observe_reward,
    reveal_best,
)
from cogtransfer.gridworld.parts.parameters import ACTING, CLUSTERING
from cogtransfer.gridworld.parts.planning import Plan, choose_key, value_moves
from cogtransfer.gridworld.task import NO_GOAL, Outcome, Press, Task

# No prediction is closer than this to 0 or 1, or one surprise would rule a strategy out for good.
MARGIN = 0.001
JOINT, INDEPENDENT = range(2)


class State(NamedTuple):
    joint: Beliefs
    independent: independent.State
    evidence: Floats  # one entry: the log Bayes factor of the rewards, for joint clustering
    last_key: Floats  # one entry
    p_strategy: Floats  # [strategy]: the probability that it is this trial's, given the keys so far
    p_key: Floats  # [strategy, key]


def start(parameters: Values, task: Task) -> State:
    strategies = joint.start(parameters, task), independent.start(parameters, task)
    return State(*strategies, np.zeros(1), np.zeros(1), np.zeros(2), np.zeros((2, task.n_keys)))


def log_odds(state: State, parameters: Values) -> float:
    """Of joint over independent clustering, given the rewards so far."""
    prior = np.log(parameters.joint_prior) - np.log1p(-parameters.joint_prior)
    return float(prior + state.evidence[0])


def logistic(log_odds: float) -> float:
    return 1.0 / (1.0 + math.exp(min(-log_odds, 700.0)))


def policy(state: State, parameters: Values, press: Press, probabilities: Floats) -> None:
    attend(state.joint, press)
    attend(state.independent.goals, press)
    attend(state.independent.mappings, press)
    value_moves(state.joint.plan, press)
    value_moves(state.independent.plan, press)
    choose(state, parameters, press, probabilities)


def choose(state: State, parameters: Values, press: Press, probabilities: Floats) -> None:
    """Mix the strategies' keys: by Eq. 3 as a trial starts, and then by Bayes' rule on each key."""
    p_strategy, p_key = state.p_strategy, state.p_key
    if press.starts_trial:
        odds = log_odds(state, parameters)
        p_strategy[JOINT], p_strategy[INDEPENDENT] = logistic(odds), logistic(-odds)
    else:
        by_joint = p_strategy[JOINT] * p_key[JOINT, int(state.last_key[0])]
        by_independent = p_strategy[INDEPENDENT] * p_key[INDEPENDENT, int(state.last_key[0])]
        scale = 1.0 / (by_joint + by_independent)
        p_strategy[JOINT], p_strategy[INDEPENDENT] = by_joint * scale, by_independent * scale
    choose_key(state.joint.plan, parameters, p_key[JOINT])
    choose_key(state.independent.plan, parameters, p_key[INDEPENDENT])
    for key in range(len(probabilities)):
        by_joint = p_strategy[JOINT] * p_key[JOINT, key]
        probabilities[key] = by_joint + p_strategy[INDEPENDENT] * p_key[INDEPENDENT, key]


def plan_arrays(state: State) -> tuple[Floats, ...]:
    """All that `choose` reads of what was learned."""
    plans = joint.plan_arrays(state.joint) + joint.plan_arrays(state.independent)
    return (*plans, state.evidence, state.last_key)


def likelihood(plan: Plan, outcome: Outcome) -> float:
    """How well a strategy predicted the reward."""
    predicted = max((1 - MARGIN) * plan.p_goal[outcome.goal], MARGIN)
    return float(predicted if outcome.reward else 1.0 - predicted)


def learn(state: State, parameters: Values, press: Press, key: int, outcome: Outcome) -> None:
    state.last_key[0] = key
    # The move is seen before the reward, and may change which goal a strategy expects.
    observe_move(state.joint, press, key, outcome)
    observe_move(state.independent.mappings, press, key, outcome)
    if outcome.goal != NO_GOAL:
        ratio = likelihood(state.joint.plan, outcome) / likelihood(state.independent.plan, outcome)
        state.evidence[0] += math.log(ratio)
        observe_reward(state.joint, press, outcome)
        observe_reward(state.independent.goals, press, outcome)


def reveal(state: State, parameters: Values, press: Press, out: Floats) -> None:
    n_goals, n_contexts = len(state.joint.plan.p_goal), state.joint.partitions.clusters.shape[1]
    p_joint = out[0] = logistic(log_odds(state, parameters))
    for goal in range(n_goals):
        out[1 + goal] = p_joint * state.joint.plan.p_goal[goal]
        out[1 + goal] += (1.0 - p_joint) * state.independent.plan.p_goal[goal]
    reveal_best(state.joint, out[1 + n_goals :])
    reveal_best(state.independent.goals, out[1 + n_goals + n_contexts :])
    reveal_best(state.independent.mappings, out[1 + n_goals + 2 * n_contexts :])


EQUATIONS = f"""{joint.EQUATIONS}{independent.EQUATIONS}
Arbitration (Franklin & Frank, Eq. 3): a joint and an independent agent share their
parameters, and both learn from every press. Their weights start at joint_prior and 1 − joint_prior.
When a goal is reached, each learns from the move, and then predicts the reward before learning it:
  q = max({1 - MARGIN} × p(that goal), {MARGIN})
  weight ← weight × (q if the goal paid, and otherwise 1 − q)
One of the two acts for a whole trial. So their shares s start each trial as the normalised weights,
and after each press are multiplied by each agent's P(that key) and normalised again:
  P(key) = Σ over the two agents of s × that agent's P(key)
"""

model = Model(
    "meta",
    "gridworld",
    [*ACTING, *CLUSTERING, Parameter("joint_prior", 0.5, (0, 1))],
    start,
    policy,
    learn,
    description="Arbitrates between joint and independent clustering",
    equations=EQUATIONS,
    hidden={"p_joint": "one", **joint.model.hidden, **independent.model.hidden},
    reveal=reveal,
    fast=True,
    learning_ignores=[*joint.model.learning_ignores, "joint_prior"],
    beliefs=plan_arrays,
    choose=choose,
)
