"""Contexts clustered into task sets, under a Chinese restaurant prior (Collins & Frank, 2013).

A task set says how likely each option is to pay for each stimulus. Nobody says which cue is the
context, so there is an expert for each dimension of cues, which takes the other cues for the
stimulus. Each expert is weighted by how well it has predicted the feedback.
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

UNSEEN = -1
LIKELIHOOD_FLOOR = 1e-6  # added to every likelihood, so that no feedback is impossible
TIE = 1 + 1e-9  # beliefs in a smaller ratio differ only by rounding


class State(NamedTuple):
    chance: Floats  # [expert, set, stimulus, option]: of a reward. Each context brings a blank set
    belief: Floats  # [expert, context, set]: the probability that the context has that set
    log_weight: Floats  # [expert]
    n_contexts: Integers  # [expert]: how many it has seen
    context: Integers  # [expert, cue whole]: numbered in order of appearance, or UNSEEN
    stimulus: Integers  # [expert, cue whole]: the first whole seen with the same other cues
    cues: Integers  # [cue whole, dimension]
    weight: Floats  # [expert]; this and the next are scratch space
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
        n_contexts=np.zeros(experts, np.int64),
        context=np.full((experts, wholes), UNSEEN),
        stimulus=np.zeros((experts, wholes), np.int64),
        cues=np.zeros((wholes, experts), np.int64),
        weight=np.zeros(experts),
        p_choice=np.zeros(task.n_options),
    )


def classify_cues(state: State, parameters: Values, trial: Trial) -> None:
    """At the first sight of these cues, each expert works out their context and stimulus."""
    new, experts = trial.cue_whole, len(state.n_contexts)
    if state.context[0, new] != UNSEEN:
        return
    for dimension in range(len(trial.cues)):
        state.cues[new, dimension] = trial.cues[dimension]
    for expert in range(experts):
        context, state.stimulus[expert, new] = state.n_contexts[expert], new
        for old in range(len(state.cues)):
            if state.context[expert, old] != UNSEEN:
                other_cues_differing = 0
                for dimension in range(experts):
                    differs = state.cues[old, dimension] != state.cues[new, dimension]
                    other_cues_differing += differs and dimension != expert
                if other_cues_differing == 0:
                    state.stimulus[expert, new] = state.stimulus[expert, old]
                if state.cues[old, expert] == state.cues[new, expert]:
                    context = state.context[expert, old]
        state.context[expert, new] = context
        if context == state.n_contexts[expert]:
            set_crp_prior(state.belief[expert], context, parameters.concentration)
            state.n_contexts[expert] += 1


def set_crp_prior(belief: Floats, context: int, concentration: float) -> None:
    """The prior of a new context: P(set) ∝ its popularity, and P(new set) ∝ concentration."""
    for task_set in range(context):
        popularity = 0.0
        for earlier in range(context):
            popularity += belief[earlier, task_set]
        belief[context, task_set] = popularity / (context + concentration)
    belief[context, context] = concentration / (context + concentration)


def normalise_weights(state: State) -> None:
    """The posterior probability of each expert."""
    for expert in range(len(state.weight)):
        state.weight[expert] = state.log_weight[expert]
    softmax(state.weight, 1.0)


def most_probable(belief: Floats) -> int:
    """The most probable set, or the oldest of a tie."""
    best = 0
    for task_set in range(len(belief)):
        best = task_set if belief[task_set] > TIE * belief[best] else best
    return best


def policy(state: State, parameters: Values, trial: Trial, probabilities: Floats) -> None:
    """Draw an expert, and then an option by a softmax of its likeliest set's chances."""
    classify_cues(state, parameters, trial)
    normalise_weights(state)
    for expert in range(len(state.n_contexts)):
        task_set = most_probable(state.belief[expert, state.context[expert, trial.cue_whole]])
        chance = state.chance[expert, task_set, state.stimulus[expert, trial.cue_whole]]
        for option in range(len(probabilities)):
            state.p_choice[option] = chance[trial.wholes[option]]
        softmax(state.p_choice, parameters.inverse_temperature, 0.0, trial.available)
        for option in range(len(probabilities)):
            probabilities[option] += state.weight[expert] * state.p_choice[option]


def update(state: State, rate: float, expert: int, trial: Trial, choice: int, won: bool) -> float:
    """Bayes' rule for the context's set, after which the most probable set learns.

    It returns the expert's prediction error.
    """
    belief = state.belief[expert, state.context[expert, trial.cue_whole]]
    stimulus, whole = state.stimulus[expert, trial.cue_whole], trial.wholes[choice]
    evidence, expected = 0.0, 0.0
    for task_set in range(state.n_contexts[expert]):
        chance = state.chance[expert, task_set, stimulus, whole]
        expected += belief[task_set] * chance
        belief[task_set] *= (chance if won else 1.0 - chance) + LIKELIHOOD_FLOOR
        evidence += belief[task_set]
    for task_set in range(state.n_contexts[expert]):
        belief[task_set] /= evidence
    chances = state.chance[expert, most_probable(belief), stimulus]
    chances[whole] += rate * (won - chances[whole])
    state.log_weight[expert] += math.log(evidence)
    return won - expected


def learn(state: State, parameters: Values, trial: Trial, choice: int, reward: float) -> float:
    """Any reward above `neutral_reward` counts as a win."""
    classify_cues(state, parameters, trial)
    error = math.nan
    if not math.isnan(reward):
        normalise_weights(state)
        error, won = 0.0, reward > parameters.neutral_reward
        for expert in range(len(state.n_contexts)):
            expert_error = update(state, parameters.learning_rate, expert, trial, choice, won)
            error += state.weight[expert] * expert_error
    if trial.ends_block:  # which cue is the context is remembered
        state.chance.fill(1 / len(trial.wholes))
        state.belief.fill(0.0)
        state.n_contexts.fill(0)
        state.context.fill(UNSEEN)
    return error


def reveal(state: State, parameters: Values, trial: Trial, out: Floats) -> None:
    normalise_weights(state)
    for dimension in range(len(trial.cues)):
        out[dimension] = state.weight[dimension]


EQUATIONS = f"""
Task sets (after Collins & Frank, 2013): there is an expert for each cue dimension, or one if there
are no cues. It takes that dimension's cue for the context, and the other cues together for the
stimulus. A task set holds the chance θ that each option wins for each stimulus, which starts at
1 / (the number of positions, available or not). Each block starts with no contexts and no sets. A
context that is new, after k others, brings a new set, and its beliefs b start at
  b(new set) = concentration / (k + concentration)
  b(old set) = (the sum of the other contexts' present b in it) / (k + concentration)
A context has no belief in sets that came after it. Its best set is the one with the highest b, or
the oldest of those within a ratio of 1 + 1e-9. The experts' weights w start equal, sum to 1, and
last across blocks. With θ from each expert's best set for this context,
  P = Σ over experts of w × softmax(inverse_temperature × θ)
After each outcome, y is 1 if r > neutral_reward, and otherwise 0. In each expert, with the θ of the
chosen option and this stimulus, and in this order,
  L(set) = y × θ + (1 − y) × (1 − θ) + {LIKELIHOOD_FLOOR:g}
  w ← w × Σ over sets of b × L, normalised over the experts
  b ← b × L, normalised over the sets, for this context only
  θ ← θ + learning_rate × (y − θ), in the set that is now best
"""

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
    equations=EQUATIONS,
    hidden={"p_context": "cue_dimension"},
    reveal=reveal,
    fast=True,
    outcomes_shown=OUTCOMES_SHOWN,
    returns_error=True,
)
