"""Test that a model keeps the contract of the model interface."""

import copy
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, product

import numpy as np

from cogtransfer.core.arrays import Floats
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.engine.agent import compile_model, run, run_uncompiled, with_belief_cache
from cogtransfer.core.engine.record import Record, scoring, tracing
from cogtransfer.core.errors import InputError
from cogtransfer.core.jit.compile_errors import explain_uncompiled
from cogtransfer.core.model import Model
from cogtransfer.core.rule import Episode
from cogtransfer.core.running.playing import play_episode
from cogtransfer.core.running.replay import plan_replay
from cogtransfer.core.seeds import draw_parameters

MOST_CORNERS = 256  # all those of eight free parameters


class BeliefCacheError(InputError):
    """A model's `learning_ignores`, `beliefs` and `choose` do not give what its `policy` does."""


def check_contract(model: Model, data: Dataset, unplayed: Episode) -> None:
    """Raise an InputError at the first breach. `data` and `unplayed` are examples of the task."""

    def require(holds: object, breach: str) -> None:
        if not holds:
            raise InputError(f"Model '{model.name}' {breach}.")

    person = data.people[0]
    episode, untouched = person.episode, copy.deepcopy(person.episode)
    draws = draw_parameters(model, list(range(8)))
    replay = plan_replay(data, person, model, draws[0])
    slow, fast, again = (
        tracing(replay.n_choices, replay.hidden_width, timing=person.timing) for _ in range(3)
    )
    try:  # first, since compiled code with fast=True would not notice a bad index
        run_uncompiled(model, draws[0], episode, slow)
    except Exception as error:
        compile_model(replace(model, fast=False))  # if this fails too, its message has the remedy
        cause = explain_uncompiled(error)
        raise InputError(f"Model '{model.name}' fails in plain Python. {cause}") from error
    for record in (fast, again):
        run(model, draws[0], episode, record)
    is_same = partial(np.array_equal, equal_nan=True)
    before, after = untouched._asdict().values(), episode._asdict().values()
    require(all(map(is_same, before, after)), "changes the trials that it is shown")
    require(np.array_equal(fast.p_choice, again.p_choice), "gives two answers for the same choices")
    for field in ("p_choice", "log_likelihoods", "hidden", "errors"):
        agrees = np.allclose(getattr(slow, field), getattr(fast, field), 1e-6, 1e-9, equal_nan=True)
        require(agrees, "gives other numbers compiled than in plain Python")
    require(np.isfinite(fast.hidden[-1:]).all(), "does not reveal all of its hidden variables")
    scored = np.arange(replay.n_choices) % 3 == 0
    whole = np.log(fast.p_choice[scored].clip(min=1e-200)).sum()
    part = run(model, draws[0], episode, scoring(scored))
    require(math.isclose(part, whole, rel_tol=1e-9), "has fast=True, but learn needs policy")
    if model.learning_ignores:
        record = with_belief_cache(model, episode, scoring(), replay.n_choices)
        for values in _corners(model):  # a drawn value may be the default, as a lapse's is
            check_belief_cache(model, episode, record, draws[0], values)
            check_belief_cache(model, episode, record, values, draws[0])
    for seed, values in enumerate(draws):
        play_episode(model, values, unplayed, seed)
    for values in _corners(model):
        run(model, values, episode, scoring())  # it raises at an invalid probability


def require_graded(model: Model, data: Dataset) -> None:
    """Refuse diffusion for a model that mostly rules options out, and so has no log odds."""
    person = max(data.seen_by(model).people, key=lambda person: person.answered.sum())
    n_open = data.family.open_actions(person.episode)
    record = tracing(len(n_open), n_actions=data.n_actions)
    run(model, model.fix(lapse=0).defaults(), person.episode, record)
    is_certain = (np.count_nonzero(record.p_action, axis=1) == 1) & (n_open > 1)
    if 2 * is_certain.sum() > (n_open > 1).sum():
        raise InputError(
            f"Without lapses, {model.name} gives most choices a probability of 0 or 1, so it has "
            "no log odds to drive a diffusion. Let it choose by a softmax."
        )


def check_belief_cache(
    model: Model, episode: Episode, record: Record, values: Floats, other: Floats
) -> None:
    """Fill the cache with the `other` values of what learning ignores, and reuse it at `values`."""
    mixed = np.where([name in model.learning_ignores for name in model.names], other, values)
    (likelihood, variant), uncached = (
        compile_model(model),
        scoring(record.scored, record.timing),
    )
    record.belief_cache.values.fill(np.nan)
    likelihood(mixed, variant, episode, record)
    recalled, learned = (likelihood(values, variant, episode, kind) for kind in (record, uncached))
    if not np.isclose(recalled, learned, rtol=1e-9, equal_nan=True):
        raise BeliefCacheError(
            f"Model '{model.name}' gives other probabilities from its kept beliefs than by "
            "learning again. Check that its learning reads none of "
            f"{', '.join(model.learning_ignores)}; that `beliefs` returns all the arrays that the "
            "choice reads, and not copies; and that any `choose` is the last part of its `policy`. "
            "Or else give it learning_ignores=()."
        )


def _corners(model: Model) -> Iterator[Floats]:
    """The defaults, and the free parameters at every mix of their finite bounds."""
    yield model.defaults()
    choices = [
        [parameter.default]
        if parameter.fixed
        else [b if math.isfinite(b) else parameter.default for b in parameter.bounds]
        for parameter in model.parameters
    ]
    for corner in islice(product(*choices), MOST_CORNERS):
        yield np.array(corner, dtype=np.float64)
