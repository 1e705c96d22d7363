"""Structure RL. This model is ours: it joins the two papers, and is in neither.

Three learners learn the values of features under attention. They differ only in what they take
into a new stage: the last stage's values kept, ignored or reversed. As in Franklin & Frank's meta
agent (Eq. 3), each is weighted by how well it has predicted rewards, over all blocks.
"""

import math
from typing import NamedTuple

import numpy as np

from cogtransfer.bandit.models.parameters import DECAY, LAPSE, LEARNING_RATE
from cogtransfer.bandit.task import NOT_SHOWN, Task, Trial
from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.choice_rules import softmax
from cogtransfer.core.model import OUTCOMES_SHOWN, Model, Values
from cogtransfer.core.parameters import Parameter
from cogtransfer.core.priors import LogitNormal, LogNormal, Normal

CARRY = (1.0, 0.0, -1.0)  # kept, ignored, reversed
COUNT, MEAN, SQUARES = range(3)

# Outcomes are standardised, so nothing here is in the unit of reward.
PARAMETERS = [
    LEARNING_RATE,
    DECAY,
    # An inverse temperature, on values in SDs of reward.
    Parameter("sensitivity", 4.0, (0, 1e100), LogNormal(1.5, 0.8), search=(0, 500)),
    LAPSE,
    # How sharply attention goes to the dimension whose values differ most.
    Parameter("focus", 3.0, (0, 1e100), LogNormal(1, 1), search=(0, 500)),
    # How far an attended dimension's other features move the opposite way.
    Parameter("contrast", 0.3, (0, 1), LogitNormal(-1, 1)),
    # How many SDs below the mean an outcome may be, and still beat an untried feature.
    Parameter("contentment", 1.0, (-10, 10), Normal(1, 0.5)),
    Parameter("stickiness", 0.0, (-100, 100), Normal(0, 3)),
    Parameter("kept_prior", 0.5, (0, 1), LogitNormal(0, 1)),
]


class State(NamedTuple):
    value: Floats  # [learner, feature]
    log_belief: Floats  # [learner]; it lasts across blocks
    rewards: Floats  # [stage, COUNT, MEAN or sum of SQUARES]; so do these
    trace: Floats  # [feature]: a moving average of how often it was chosen
    added_in: Integers  # [dimension]: the stage of this block that first showed it
    dimension_of: Integers  # [feature], or NOT_SHOWN until this block shows it
    attention: Floats  # [dimension]; this and the next two are scratch space
    belief: Floats  # [learner]
    p_choice: Floats  # [option]


def start(parameters: Values, task: Task) -> State:
    other = (1.0 - parameters.kept_prior) / 2
    n_learners = len(CARRY) if task.n_stages > 1 else 1  # with one stage they would never differ
    return State(
        value=np.zeros((n_learners, task.n_features)),
        log_belief=np.log(np.array([parameters.kept_prior, other, other])[:n_learners] + 1e-300),
        rewards=np.zeros((task.n_stages, 3)),
        trace=np.zeros(task.n_features),
        added_in=np.full(task.n_dimensions, NOT_SHOWN),
        dimension_of=np.full(task.n_features, NOT_SHOWN),
        attention=np.zeros(task.n_dimensions),
        belief=np.zeros(n_learners),
        p_choice=np.zeros(task.n_options),
    )


def attend(value: Floats, focus: float, trial: Trial, attention: Floats) -> None:
    """A softmax over the dimensions, of how far apart their shown features' values lie."""
    for dimension in range(len(attention)):
        lowest, highest = math.inf, -math.inf
        for option in range(len(trial.features)):
            feature = trial.features[option, dimension]
            if feature != NOT_SHOWN:
                lowest, highest = min(lowest, value[feature]), max(highest, value[feature])
        attention[dimension] = focus * (highest - lowest) if lowest <= highest else -math.inf
    softmax(attention, 1.0)


def normalise_beliefs(state: State) -> None:
    """The posterior probability of each learner."""
    for learner in range(len(state.belief)):
        state.belief[learner] = state.log_belief[learner]
    softmax(state.belief, 1.0)


def choose_by_dimension(
    state: State, value: Floats, parameters: Values, trial: Trial, dimension: int
) -> None:
    """A softmax of one dimension's features: their values, and the habit of choosing them."""
    for option in range(len(trial.features)):
        feature = trial.features[option, dimension]
        state.p_choice[option] = 0.0
        if feature != NOT_SHOWN:
            habit = parameters.stickiness * state.trace[feature]
            state.p_choice[option] = parameters.sensitivity * value[feature] + habit
    softmax(state.p_choice, 1.0, parameters.lapse, trial.available)


def policy(state: State, parameters: Values, trial: Trial, probabilities: Floats) -> None:
    """Draw a learner by the belief in it, a dimension by its attention, and then an option."""
    normalise_beliefs(state)
    for learner in range(len(state.value)):
        attend(state.value[learner], parameters.focus, trial, state.attention)
        for dimension in range(len(state.attention)):
            share = state.belief[learner] * state.attention[dimension]
            if share > 0:
                choose_by_dimension(state, state.value[learner], parameters, trial, dimension)
                for option in range(len(probabilities)):
                    probabilities[option] += share * state.p_choice[option]


def standardise(rewards: Floats, reward: float) -> float:
    """The reward's z score among all that this stage has paid, in any block, itself included."""
    before = reward - rewards[MEAN]
    rewards[COUNT] += 1
    rewards[MEAN] += before / rewards[COUNT]
    rewards[SQUARES] += before * (reward - rewards[MEAN])
    sd = math.sqrt(rewards[SQUARES] / rewards[COUNT])
    return (reward - rewards[MEAN]) / sd if rewards[SQUARES] > 0 else 0.0


def note_shown(state: State, trial: Trial) -> None:
    """Note which features and dimensions this block has shown."""
    for option in range(len(trial.features)):
        for dimension in range(len(state.added_in)):
            if trial.features[option, dimension] != NOT_SHOWN:
                state.dimension_of[trial.features[option, dimension]] = dimension
                if state.added_in[dimension] == NOT_SHOWN:
                    state.added_in[dimension] = trial.stage


def is_chosen(state: State, chosen: Integers, feature: int) -> bool:
    dimension = state.dimension_of[feature]
    return bool(dimension != NOT_SHOWN and chosen[dimension] == feature)


def predicted_outcome(value: Floats, attention: Floats, features: Integers) -> float:
    """Σ attention × value, over the option's features."""
    total = 0.0
    for dimension in range(len(features)):
        if features[dimension] != NOT_SHOWN:
            total += attention[dimension] * value[features[dimension]]
    return total


def update(
    state: State, value: Floats, parameters: Values, trial: Trial, choice: int, outcome: float
) -> None:
    """Chosen features move toward the outcome. The others fade, and if attended move against it."""
    chosen = trial.features[choice]
    for feature in range(len(value)):
        if not is_chosen(state, chosen, feature):
            value[feature] *= 1.0 - parameters.decay
    for dimension in range(len(chosen)):
        if chosen[dimension] != NOT_SHOWN:
            step = parameters.learning_rate * (outcome - value[chosen[dimension]])
            value[chosen[dimension]] += step
            for option in range(len(trial.features)):
                rival = trial.features[option, dimension]
                if rival != NOT_SHOWN and rival != chosen[dimension]:
                    value[rival] -= parameters.contrast * state.attention[dimension] * step


def carry_over(state: State, value: Floats, carry: float) -> None:
    """Multiply by `carry` how far each feature of the newest dimensions is from their mean."""
    newest = 0
    for dimension in range(len(state.added_in)):
        newest = max(newest, state.added_in[dimension])
    for dimension in range(len(state.added_in)):
        if state.added_in[dimension] == newest:
            total, count = 0.0, 0
            for feature in range(len(value)):
                if state.dimension_of[feature] == dimension:
                    total, count = total + value[feature], count + 1
            for feature in range(len(value)):
                if state.dimension_of[feature] == dimension:
                    value[feature] = total / count + carry * (value[feature] - total / count)


def learn_outcome(
    state: State, parameters: Values, trial: Trial, choice: int, reward: float
) -> float:
    """Update each learner and the belief in it. It returns their errors, weighted by belief."""
    outcome = standardise(state.rewards[trial.stage], reward) + parameters.contentment
    normalise_beliefs(state)
    weighted = 0.0
    for learner in range(len(state.value)):
        value = state.value[learner]
        attend(value, parameters.focus, trial, state.attention)
        error = outcome - predicted_outcome(value, state.attention, trial.features[choice])
        state.log_belief[learner] -= error**2 / 2  # a normal likelihood, with SD 1
        update(state, value, parameters, trial, choice, outcome)
        weighted += state.belief[learner] * error
    return weighted


def learn(state: State, parameters: Values, trial: Trial, choice: int, reward: float) -> float:
    note_shown(state, trial)
    error = math.nan
    if not math.isnan(reward):
        error = learn_outcome(state, parameters, trial, choice, reward)
    for feature in range(len(state.trace)):
        was_chosen = is_chosen(state, trial.features[choice], feature)
        state.trace[feature] += parameters.decay * (was_chosen - state.trace[feature])
    if trial.ends_stage:
        for learner in range(len(state.value)):
            carry_over(state, state.value[learner], CARRY[learner])
    if trial.ends_block:
        state.value.fill(0.0)
        state.trace.fill(0.0)
        state.added_in.fill(NOT_SHOWN)
        state.dimension_of.fill(NOT_SHOWN)
    return error


def reveal(state: State, parameters: Values, trial: Trial, out: Floats) -> None:
    normalise_beliefs(state)
    for learner in range(len(CARRY)):
        out[learner] = state.belief[learner] if learner < len(state.belief) else 0.0


EQUATIONS = """
Three learners (cogtransfer's own model, with the arbitration of Franklin & Frank): each has a
value v for each feature, and they share a trace T for each feature. Both start each block at 0. The
learners' carries are 1, 0 and −1. The beliefs b in them start at kept_prior, (1 − kept_prior) / 2
and (1 − kept_prior) / 2, and last across blocks. A dimension's spread is the range of v over the
features that the trial's options show on it, available or not. For each learner and each dimension
shown, with n available options, and with 0 in the softmax for an option that lacks the dimension,
  a = softmax over the dimensions shown of (focus × spread)
  p = (1 − lapse) × softmax(sensitivity × v + stickiness × T) + lapse / n
  P = Σ over learners and dimensions of b × a × p
After each outcome, z is the z score of r among all the session's outcomes in this stage, in any
block, this one included. Its SD divides by their number, and z is 0 if that SD is. With
y = contentment + z, each learner does these in order, with the a that it had for the choice:
  b ← b × exp(−(y − Σ over the chosen features of a × v)² / 2), normalised over the learners
  v ← (1 − decay) × v, for every feature but the chosen ones
  step = learning_rate × (y − v) and v ← v + step, for each chosen feature
  v ← v − contrast × a × step, for each option's feature on that dimension, if it is another
On every trial, with c = 1 for the chosen option's features and 0 for all others,
  T ← T + decay × (c − T)
When a stage ends, this is done on each dimension that the block introduced last, with the mean
over those of its features that the block has shown:
  v ← mean + carry × (v − mean)
"""

model = Model(
    "structure-rl",
    "bandit",
    PARAMETERS,
    start,
    policy,
    learn,
    description="Ours: learns under attention, and learns how stages carry over",
    equations=EQUATIONS,
    hidden={"p_kept": "one", "p_ignored": "one", "p_reversed": "one"},
    reveal=reveal,
    fast=True,
    outcomes_shown=OUTCOMES_SHOWN,
    returns_error=True,
)
