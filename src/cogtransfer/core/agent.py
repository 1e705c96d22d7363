"""A model joined to its family's rule, and compiled."""

import math
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from cogtransfer.core.arrays import Floats
from cogtransfer.core.errors import InputError, cause_of, unknown
from cogtransfer.core.family import find_family
from cogtransfer.core.jit.belief_cache import BeliefCache, begin_run, finish_run
from cogtransfer.core.jit.compile_errors import explain, locate
from cogtransfer.core.jit.compiling import CHECKED, FAST, LOCK, TRUSTED, Compiler, types_of
from cogtransfer.core.jit.fingerprints import digest
from cogtransfer.core.loop import make_loop
from cogtransfer.core.model import Model
from cogtransfer.core.progress import doing
from cogtransfer.core.record import Record, scoring
from cogtransfer.core.rule import START, Episode, Rule

# Each model gets its own copy of `_run`, with these filled in.
_FIELDS: Any = None
_describe: Any = None
_start: Any = None
_beliefs: Any = None
_loop: Any = None

_compiled: dict[str, Any] = {}
_of_model: "weakref.WeakKeyDictionary[Model, Any]" = weakref.WeakKeyDictionary()


def _run(values: Floats, episode: Episode, record: Record) -> float:
    named = np.zeros(len(values) + 1)  # a spare field, since a record cannot be empty
    parameters, probabilities = named.view(_FIELDS), np.zeros(episode.n_actions)
    log_likelihood, place, reuses = 0.0, START, begin_run(record.belief_cache, values)
    for end in episode.session_ends:  # a model starts afresh in each session
        for index in range(len(values)):
            named[index] = values[index]
        state = _start(parameters[0], _describe(episode, record))
        part, place = _loop(
            state, parameters, episode, record, probabilities, place, end, _beliefs(state), reuses
        )
        log_likelihood += part
    if not math.isnan(log_likelihood):
        finish_run(record.belief_cache, values)
    return log_likelihood


def rule_of(model: Model) -> Rule:
    return find_family(model.family).rule


def fingerprint(model: Model, compiler: Compiler | None = None) -> str:
    """Changes whenever the model's compiled code would."""
    compiler, rule = compiler or Compiler(), rule_of(model)
    functions = _run, rule.describe, model.start, model.beliefs, make_loop(rule, model)
    keys = [compiler.key(function, TRUSTED) for function in functions]
    return digest(model.family, model.names, model.fast, keys)


def compile_model(model: Model) -> Any:
    """The function (values, episode, record) -> log likelihood, from the cache if it is there."""
    with LOCK:
        if model not in _of_model:
            compiler = Compiler()
            key = fingerprint(model, compiler)
            if key not in _compiled:
                with doing(f"Compiling or loading {model.name}"):
                    _compiled[key] = _compile(model, compiler, key)
            _of_model[model] = _compiled[key]
        return _of_model[model]


def _compile(model: Model, compiler: Compiler, key: str) -> Any:
    rule = rule_of(model)
    try:
        return compiler.entry(
            _run,
            key,
            types_of(model.defaults(), find_family(model.family).blank_episode, scoring()),
            _FIELDS=np.dtype([(name, np.float64) for name in [*model.names, "_spare"]]),
            _describe=compiler.helper(rule.describe, TRUSTED),
            _start=compiler.helper(model.start, TRUSTED if model.fast else CHECKED),
            _beliefs=compiler.helper(model.beliefs, TRUSTED),
            _loop=compiler.helper(make_loop(rule, model), FAST if model.fast else CHECKED),
        )
    except OSError:
        raise
    except Exception as error:  # Numba raises many kinds, and all mean the same to the user
        if model.fast:
            compile_model(replace(model, fast=False))  # any other fault is explained there
            raise InputError(
                f"Model '{model.name}' does not compile. {locate(error)}fast=True rules out making "
                "a new array, which many of NumPy's functions do inside. Write this as a loop, or "
                "remove fast=True."
            ) from error
        cause = explain(error)
        # For an undeclared parameter, Numba gives only its name.
        if isinstance(error, KeyError) and (
            place := compiler.fingerprints.first_use(error.args[0])
        ):
            cause = f"{place}: {unknown('parameter', error.args[0], model.names)}"
        if model.learning_ignores:
            cause += (
                " Note that `beliefs` must return a tuple of flat, contiguous arrays of floats, "
                "such as (state.value, state.table.ravel())."
            )
        raise InputError(f"Model '{model.name}' does not compile. {cause}") from error


@contextmanager
def running(model: Model) -> Iterator[None]:
    """Around a model's code, which may raise any kind of error."""
    try:
        yield
    except (OSError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"Model '{model.name}' failed while running: {cause_of(error)}."
        ) from error


def run(model: Model, values: Floats, episode: Episode, record: Record) -> float:
    """Run one participant, and return the log likelihood of the scored choices."""
    compiled = compile_model(model)
    # Compiled code would read past the end of the array.
    if model.inputs and episode.inputs.shape[1] != len(model.inputs):
        raise InputError(
            f"Model '{model.name}' reads the columns {', '.join(model.inputs)}, which only a table "
            "has. It can play people's own trials, with `simulate TABLE --parameters FILE`."
        )
    with running(model):
        log_likelihood: float = compiled(values, episode, record)
    if math.isnan(log_likelihood):
        settings = ", ".join(f"{n}={v:g}" for n, v in zip(model.names, values, strict=True))
        raise InputError(
            f"Model '{model.name}' gave probabilities that are NaN, negative or do not sum to 1 "
            f"(at {settings or 'its defaults'})."
        )
    return log_likelihood


def by_name(model: Model, values: Floats) -> Any:
    """An array of one record, which is the `parameters` of a model that runs in plain Python."""
    return np.rec.fromrecords([(*values, 0.0)], names=[*model.names, "_spare"])  # type: ignore[call-overload]


def with_belief_cache(model: Model, episode: Episode, record: Record, rows: int) -> Record:
    """The record with an empty cache of beliefs, if the model can use one."""
    if not model.learning_ignores:
        return record
    with np.errstate(all="ignore"):
        task = rule_of(model).describe(episode, record)
        state = model.start(by_name(model, model.defaults())[0], task)
    width = sum(map(len, model.beliefs(state)))
    learning = np.flatnonzero([name not in model.learning_ignores for name in model.names]).copy()
    cache = BeliefCache(np.zeros((rows, width)), learning, np.full(len(model.names), np.nan))
    return record._replace(belief_cache=cache)
