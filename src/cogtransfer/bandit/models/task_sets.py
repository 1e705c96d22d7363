"""Contexts clustered into task sets, under a Chinese restaurant prior (Collins & Frank, 2013).

A task set says how likely each option is to pay for each stimulus. Nobody says which cue is the
context, so there is an expert for each dimension of cues, which takes the other cues for the
stimulus. Each expert has a say in proportion to how well it has predicted the feedback.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cogtransfer.bandit.models.delta import MOST_VALUES
from cogtransfer.bandit.models.parameters import (
    INVERSE_TEMPERATURE,
    LEARNING_RATE,
    NEUTRAL_REWARD,
)
from cogtransfer.bandit.task import Task, Trial
from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.choice_rules import softmax
from cogtransfer.core.model import OUTCOMES_SHOWN, Model, Values
from cogtransfer.core.parameters import Parameter
from cogtransfer.core.priors import LogNormal

UNMET = -1
SURPRISE = 1e-6  # added to every likelihood, so that no feedback is impossible
TIE = 1 + 1e-9  # beliefs in a smaller ratio differ only by rounding


class State(NamedTuple):
    chance: Floats  # [expert, set, stimulus, option]: of a reward. Each context brings a blank set
    belief: Floats  # [expert, context, set]
    log_weight: Floats  # [expert]
    met: Integers  # [expert]: how many contexts
    context: Integers  # [expert, cue whole]: numbered as they were met, or UNMET
    stimulus: Integers  # [expert, cue whole]: the first whole that was met with the same other cues
    cues: Integers  # [cue whole, dimension]
    weight: Floats  # [expert]; this and the next are room to work in
    p_choice: Floats  # [option]


def start(parameters: Values, task: Task) -> State:
    experts, wholes = max(task.n_cue_dimensions, 1), task.n_cue_wholes
    sets = min(task.n_cues + 1, wholes)
    if experts * sets * wholes * task.n_wholes > MOST_VALUES:
        raise ValueError("there are too many combinations of cues and options")
    return State(
        chance=np.full((experts, sets, wholes, task.n_wholes), 1 / task.n_options),
        belief=np.zeros((experts, sets, sets)),
        log_weight=np.zeros(experts),
        met=np.zeros(experts, np.int64),
        context=np.full((experts, wholes), UNMET),
        stimulus=np.zeros((experts, wholes), np.int64),
        cues=np.zeros((wholes, experts), np.int64),
        weight=np.zeros(experts),
        p_choice=np.zeros(task.n_options),
    )


def meet(state: State, parameters: Values, trial: Trial) -> None:
    """At the first sight of these cues, each expert works out their context and stimulus."""
    new, experts = trial.cue_whole, len(state.met)
    if state.context[0, new] != UNMET:
        return
    for dimension in range(len(trial.cues)):
        state.cues[new, dimension] = trial.cues[dimension]
    for expert in range(experts):
        context, state.stimulus[expert, new] = state.met[expert], new
        for old in range(len(state.cues)):
            if state.context[expert, old] != UNMET:
                others = 0
                for dimension in range(experts):
                    differs = state.cues[old, dimension] != state.cues[new, dimension]
                    others += differs and dimension != expert
                if others == 0:
                    state.stimulus[expert, new] = state.stimulus[expert, old]
                if state.cues[old, expert] == state.cues[new, expert]:
                    context = state.context[expert, old]
        state.context[expert, new] = context
        if context == state.met[expert]:
            seat(state.belief[expert], context, parameters.concentration)
            state.met[expert] += 1


def seat(belief: Floats, context: int, concentration: float) -> None:
    """A new context joins each set by its popularity, or its own blank one by the concentration."""
    for task_set in range(context):
        popularity = 0.0
        for earlier in range(context):
            popularity += belief[earlier, task_set]
        belief[context, task_set] = popularity / (context + concentration)
    belief[context, context] = concentration / (context + concentration)


def weigh(state: State) -> None:
    for expert in range(len(state.weight)):
        state.weight[expert] = state.log_weight[expert]
    softmax(state.weight, 1.0)


def likeliest(belief: Floats) -> int:
    """The most probable set, or the oldest of a tie."""
    best = 0
    for task_set in range(len(belief)):
        best = task_set if belief[task_set] > TIE * belief[best] else best
    return best


def policy(state: State, parameters: Values, trial: Trial, probabilities: Floats) -> None:
    """Draw an expert, and then an option by a softmax of its likeliest set's chances."""
    meet(state, parameters, trial)
    weigh(state)
    for expert in range(len(state.met)):
        task_set = likeliest(state.belief[expert, state.context[expert, trial.cue_whole]])
        chance = state.chance[expert, task_set, state.stimulus[expert, trial.cue_whole]]
        for option in range(len(probabilities)):
            state.p_choice[option] = chance[trial.wholes[option]]
        softmax(state.p_choice, parameters.inverse_temperature, 0.0, trial.available)
        for option in range(len(probabilities)):
            probabilities[option] += state.weight[expert] * state.p_choice[option]


def update(state: State, rate: float, expert: int, trial: Trial, choice: int, won: bool) -> float:
    """Bayes' rule for the context's set. The set that is then the likeliest learns."""
    belief = state.belief[expert, state.context[expert, trial.cue_whole]]
    stimulus, whole = state.stimulus[expert, trial.cue_whole], trial.wholes[choice]
    evidence, expected = 0.0, 0.0
    for task_set in range(state.met[expert]):
        chance = state.chance[expert, task_set, stimulus, whole]
        expected += belief[task_set] * chance
        belief[task_set] *= (chance if won else 1.0 - chance) + SURPRISE
        evidence += belief[task_set]
    for task_set in range(state.met[expert]):
        belief[task_set] /= evidence
    chances = state.chance[expert, likeliest(belief), stimulus]
    chances[whole] += rate * (won - chances[whole])
    state.log_weight[expert] += math.log(evidence)
    return won - expected


def learn(state: State, parameters: Values, trial: Trial, choice: int, reward: float) -> float:
    """Any reward above `neutral_reward` counts as a win."""
    meet(state, parameters, trial)
    error = math.nan
    if not math.isnan(reward):
        weigh(state)
        error, won = 0.0, reward > parameters.neutral_reward
        for expert in range(len(state.met)):
            own = update(state, parameters.learning_rate, expert, trial, choice, won)
            error += state.weight[expert] * own
    if trial.ends_block:  # which cue is the context is remembered
        state.chance.fill(1 / len(trial.wholes))
        state.belief.fill(0.0)
        state.met.fill(0)
        state.context.fill(UNMET)
    return error


def reveal(state: State, parameters: Values, trial: Trial, out: Floats) -> None:
    weigh(state)
    for dimension in range(len(trial.cues)):
        out[dimension] = state.weight[dimension]


model = Model(
    "task-sets",
    "bandit",
    [
        replace(LEARNING_RATE, smooth=False),  # it and the concentration decide which set learns
        replace(INVERSE_TEMPERATURE, prior=LogNormal(2, 0.6), reward_power=0),  # on chances
        Parameter(
            "concentration", 1.0, (1e-6, 1e6), LogNormal(0, 1), search=(1e-3, 1e3), smooth=False
        ),
        replace(NEUTRAL_REWARD, smooth=False),
    ],
    start,
    policy,
    learn,
    description="Clusters contexts into task sets, which new contexts can reuse",
    hidden={"p_context": "cue_dimension"},
    reveal=reveal,
    fast=True,
    outcomes_shown=OUTCOMES_SHOWN,
    returns_error=True,
)
