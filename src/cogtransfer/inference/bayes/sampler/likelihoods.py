"""Everyone's log likelihood, in one call of compiled code."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba.typed import List

from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.engine.agent import compile_model, running
from cogtransfer.core.jit.callbacks import callback
from cogtransfer.core.jit.compiling import kernel
from cogtransfer.core.model import Model
from cogtransfer.inference.fitting import Case
from cogtransfer.inference.optimise.objective import Problem, cost_at
from cogtransfer.inference.optimise.space import Space


class Choices(NamedTuple):
    """A case for each session that has choices to score."""

    model: Model
    space: Space  # with no prior
    cases: Sequence[Case]
    slots: Integers  # person × sessions + session, for each case


class Likelihoods:
    """Call it with [person, point] for [person, session]. One thread may use it at a time."""

    def __init__(self, choices: Choices) -> None:
        self._choices, space = choices, choices.space
        self._problems, agent = None, compile_model(choices.model)
        self.calls = 0
        self.invalid: Any = 0  # [person]: how many of those gave −∞
        for case in choices.cases:
            problem = Problem(
                space, agent.variant, case.episode, case.scoring(), space.defaults.copy()
            )
            if self._problems is None:
                self._problems = _new_list(problem)
            else:
                _append(self._problems, problem)
        self._callback = callback(agent.likelihood)

    def __call__(self, points: Floats) -> Floats:
        """It is −∞ where the model gives no probabilities."""
        model, space, _, slots = self._choices
        by_session = np.ascontiguousarray(points).reshape(-1, len(space.free))
        out = np.zeros(len(by_session))
        if len(slots):
            with running(model):
                _sweep(self._callback, self._problems, slots, by_session, out)
        by_person = out.reshape(len(points), -1)
        self.calls, self.invalid = self.calls + 1, self.invalid + np.isinf(by_person).any(axis=1)
        return by_person


@kernel
def _sweep(callback: Any, problems: Any, slots: Integers, points: Floats, out: Floats) -> None:
    likelihood = callback[0]
    for case in range(len(slots)):
        out[slots[case]] = -cost_at(likelihood, problems[case], points[slots[case]])


# Called from Python, a typed list's own methods would be compiled anew in every process.
@kernel
def _new_list(first: Any) -> Any:
    items = List()
    items.append(first)
    return items


@kernel
def _append(problems: Any, problem: Problem) -> None:
    problems.append(problem)
