"""Test that a model keeps the contract of the model interface."""

import copy
import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product

import numpy as np

from cogtransfer.engine.agent import compile_model, run
from cogtransfer.engine.arrays import Floats
from cogtransfer.engine.errors import InputError
from cogtransfer.engine.explaining import explain_uncompiled
from cogtransfer.engine.family import Dataset, Session, find_family
from cogtransfer.engine.model import Model
from cogtransfer.engine.randomness import draw_parameters
from cogtransfer.engine.record import Record, playing, scoring, tracing
from cogtransfer.engine.replaying import plan_replay

MOST_CORNERS = 256


def run_uncompiled(model: Model, values: Floats, session: Session, record: Record) -> float:
    """`run` in plain Python, where every index is checked and a debugger works."""
    family = find_family(model.family)
    parameters = np.rec.fromrecords([(*values, 0.0)], names=[*model.names, "_spare"])  # type: ignore[call-overload]
    with np.errstate(all="ignore"):
        state = model.start(parameters[0], family.describe(session, record))
        loop = family.loop(replace(model, fast=False))
        return loop(state, parameters, session, record, np.zeros(session.n_actions))


def check_contract(model: Model, data: Dataset, unplayed: Session) -> None:
    """Raise an InputError at the first breach. `data` and `unplayed` are examples of the task."""

    def require(holds: object, breach: str) -> None:
        if not holds:
            raise InputError(f"Model '{model.name}' {breach}.")

    person = data.people[0]
    session, untouched = person.session, copy.deepcopy(person.session)
    draws = draw_parameters(model, list(range(8)))
    replay = plan_replay(data, person, model, draws[0])
    slow, fast, again = (tracing(replay.n_choices, replay.hidden_width) for _ in range(3))
    try:  # first, since compiled code with fast=True would not notice a bad index
        run_uncompiled(model, draws[0], session, slow)
    except Exception as error:
        compile_model(replace(model, fast=False))  # if this fails too, its message has the remedy
        cause = explain_uncompiled(error)
        raise InputError(f"Model '{model.name}' fails in plain Python. {cause}") from error
    for record in (fast, again):
        run(model, draws[0], session, record)
    require(all(map(np.array_equal, session, untouched)), "changes the trials that it is shown")
    require(np.array_equal(fast.p_choice, again.p_choice), "gives two answers for the same choices")
    for field in ("p_choice", "hidden"):
        agrees = np.allclose(getattr(slow, field), getattr(fast, field), 1e-6, 1e-9, equal_nan=True)
        require(agrees, "gives other numbers compiled than in plain Python")
    require(np.isfinite(fast.hidden[-1:]).all(), "does not reveal all of its hidden variables")
    scored = np.arange(replay.n_choices) % 3 == 0
    whole = np.log(fast.p_choice[scored].clip(min=1e-200)).sum()
    partial = run(model, draws[0], session, scoring(scored))
    require(math.isclose(partial, whole, rel_tol=1e-9), "has fast=True, but learn needs policy")
    for seed, values in enumerate(draws):
        run(model, values, unplayed, playing(seed))
    for values in _corners(model):
        run(model, values, session, scoring())  # it raises at an invalid probability


def _corners(model: Model) -> Iterator[Floats]:
    """The defaults, and the free parameters at every mix of their finite bounds."""
    yield model.defaults()
    choices = [
        [each.default]
        if each.fixed
        else [b if math.isfinite(b) else each.default for b in each.bounds]
        for each in model.parameters
    ]
    for corner in islice(product(*choices), MOST_CORNERS):
        yield np.array(corner, dtype=np.float64)
