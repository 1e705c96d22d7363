"""The likelihood of `range + habit + lapse`, beside the same model written by hand.

Usage: terms.py TABLE, with Bavard et al.'s people
"""

import math
import sys
import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cogtransfer import softmax
from cogtransfer.bandit.models import range_
from cogtransfer.core.engine.agent import compile_model
from cogtransfer.files.tables.reading import read_data
from cogtransfer.inference.fitting import whole_case
from cogtransfer.inference.optimise.search import costs_at
from cogtransfer.inference.optimise.space import make_space, screening_points


class State(NamedTuple):
    learner: range_.State
    trace: np.ndarray


def start(parameters, task):
    return State(range_.start(parameters, task), np.zeros(task.n_wholes))


def policy(state, parameters, trial, out):
    range_.values(state.learner, parameters, trial, out)
    for option in range(len(out)):
        out[option] *= parameters.inverse_temperature
        out[option] += parameters.habit * state.trace[trial.wholes[option]]
    softmax(out, 1.0, parameters.lapse, trial.available)


def learn(state, parameters, trial, choice, reward):
    for option in range(len(trial.wholes)):
        whole = trial.wholes[option]
        state.trace[whole] += parameters.habit_rate * ((option == choice) - state.trace[whole])
    return range_.learn(state.learner, parameters, trial, choice, reward)


def reveal(state, parameters, trial, out):
    range_.values(state.learner, parameters, trial, out)


SUM = range_.model + "habit + lapse"
BY_HAND = replace(SUM, terms=(), start=start, policy=policy, learn=learn, reveal=reveal)

cases = [whole_case("bandit", person.episode) for person in read_data(sys.argv[1]).people[:20]]
space, points = make_space(SUM, True), screening_points(SUM, True, seed=0)
seconds, costs = {SUM: math.inf, BY_HAND: math.inf}, {}
for model in [*seconds] * 30:
    compile_model(model)
    problems, began = [case.problem(model, space) for case in cases], time.process_time()
    costs[model] = [costs_at(model, problem, points) for problem in problems]
    seconds[model] = min(seconds[model], time.process_time() - began)
np.testing.assert_allclose(costs[SUM], costs[BY_HAND], rtol=1e-9)
choices = len(points) * sum(len(case.scored) for case in cases)
print(f"by hand: {seconds[BY_HAND] / choices * 1e9:.0f} ns a choice")
ratio = seconds[SUM] / seconds[BY_HAND]
print(f"the sum: {seconds[SUM] / choices * 1e9:.0f} ns, {ratio:.2f} times that")
