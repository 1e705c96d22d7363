"""A model joined to its family's rule, and compiled."""

import math
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from types import FunctionType, SimpleNamespace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cogtransfer.core.arrays import Floats
from cogtransfer.core.engine.loop import make_loop
from cogtransfer.core.engine.loop_terms import term_steps
from cogtransfer.core.engine.record import Record, scoring
from cogtransfer.core.engine.variant import Variant, compiled_terms, field_names, variant_of
from cogtransfer.core.errors import InputError, cause_of, unknown
from cogtransfer.core.family import find_family
from cogtransfer.core.jit.belief_cache import BeliefCache, begin_run, finish_run
from cogtransfer.core.jit.compile_errors import explain, locate
from cogtransfer.core.jit.compiling import (
    CHECKED,
    FAST,
    FAST_CHECKED,
    LOCK,
    TRUSTED,
    Compiler,
    Mode,
    checked,
    types_of,
)
from cogtransfer.core.jit.fingerprints import digest
from cogtransfer.core.model import Model
from cogtransfer.core.progress import doing
from cogtransfer.core.rule import START, Episode, inputs_of
from cogtransfer.core.terms.term import Term

Part = TypeVar("Part", Model, Term)

# Each model gets its own copy of `_run`, with these filled in.
_FIELDS: Any = None
_N_FIELDS: Any = None
_describe: Any = None
_start: Any = None
_start_terms: Any = None
_beliefs: Any = None
_loop: Any = None


class Agent(NamedTuple):
    likelihood: Any  # the compiled `_run`, which the model shares with its other variants
    variant: Variant


_compiled: dict[str, Any] = {}
_agents: "weakref.WeakKeyDictionary[Model, Agent]" = weakref.WeakKeyDictionary()


def _run(values: Floats, variant: Variant, episode: Episode, record: Record) -> float:
    fields, probabilities = np.empty(_N_FIELDS), np.zeros(episode.n_actions)
    parameters = fields.view(_FIELDS)
    log_likelihood, place, reuses = 0.0, START, begin_run(record.belief_cache, values)
    for end in episode.session_ends:  # a model starts afresh in each session
        for field in range(_N_FIELDS):
            fields[field] = variant.unset[field]
        for index in range(len(values)):
            fields[variant.fields[index]] = values[index]
        state = _start(parameters[0], _describe(episode, record))
        terms, beliefs = _start_terms(variant, values, fields, episode), _beliefs(state)
        part, place = _loop(
            state, terms, parameters, episode, record, probabilities, place, end, beliefs, reuses
        )
        log_likelihood += part
    if not math.isnan(log_likelihood):
        finish_run(record.belief_cache, values)
    return log_likelihood


def _parts(model: Model) -> dict[str, tuple[Any, Mode]]:
    """The functions that `_run` calls for this model, and how each is compiled."""
    family, terms = find_family(model.family), [*map(_as_compiled, compiled_terms(model))]
    steps = term_steps(family.rule, terms, hasattr(family.blank_episode, "inputs"))
    loop = make_loop(family.rule, _as_compiled(model), steps)
    return {
        "_describe": (family.rule.describe, TRUSTED),
        "_start": (model.start, TRUSTED if model.fast else CHECKED),
        "_start_terms": (steps.start, TRUSTED),
        "_beliefs": (model.beliefs, TRUSTED),
        "_loop": (loop, FAST if model.fast else FAST_CHECKED),
    }


def _as_compiled(part: Part) -> Part:
    """Without fast=True, its own functions are compiled with checks, and may make arrays."""
    if part.fast:
        return part
    names = "policy", "choose", "learn", "reveal", "add", "mix"
    functions = {name: getattr(part, name, None) for name in names}
    return replace(part, **{name: checked(given) for name, given in functions.items() if given})


def _constants(model: Model) -> dict[str, Any]:
    names = field_names(model)
    return {"_FIELDS": np.dtype([(name, np.float64) for name in names]), "_N_FIELDS": len(names)}


def fingerprint(model: Model, compiler: Compiler | None = None) -> str:
    """Changes whenever the model's compiled code would."""
    compiler = compiler or Compiler()
    keys = [compiler.key(*part) for part in ((_run, TRUSTED), *_parts(model).values())]
    return digest(model.family, field_names(model), keys)


def compile_model(model: Model) -> Agent:
    """From the cache, if it is there."""
    with LOCK:
        if model not in _agents:
            compiler = Compiler()
            key = fingerprint(model, compiler)
            if key not in _compiled:
                with doing(f"Compiling or loading {model.name}"):
                    _compiled[key] = _compile(model, compiler, key)
            _agents[model] = Agent(_compiled[key], variant_of(model))
        return _agents[model]


def _compile(model: Model, compiler: Compiler, key: str) -> Any:
    blank = find_family(model.family).blank_episode
    types = types_of(model.defaults(), variant_of(model), blank, scoring())
    try:
        helpers = {name: compiler.helper(*part) for name, part in _parts(model).items()}
        return compiler.entry(_run, key, types, **helpers, **_constants(model))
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
    likelihood, variant = compile_model(model)
    # Compiled code would read past the end of the array.
    if model.inputs and inputs_of(episode).shape[1] != len(model.inputs):
        raise InputError(
            f"Model '{model.name}' reads the columns {', '.join(model.inputs)}, which these trials "
            "do not have."
        )
    with running(model):
        log_likelihood: float = likelihood(values, variant, episode, record)
    if math.isnan(log_likelihood):
        settings = ", ".join(f"{n}={v:g}" for n, v in zip(model.names, values, strict=True))
        raise InputError(
            f"Model '{model.name}' gave probabilities that are NaN, negative or do not sum to 1 "
            f"(at {settings or 'its defaults'})."
        )
    return log_likelihood


def run_uncompiled(model: Model, values: Floats, episode: Episode, record: Record) -> float:
    """`run` in plain Python, where every index is checked and a debugger works."""
    parts = {name: function for name, (function, _) in _parts(replace(model, fast=False)).items()}
    constants = _constants(model)
    constants["_FIELDS"] = np.dtype((np.record, constants["_FIELDS"]))  # it has attributes
    plain_run = FunctionType(_run.__code__, globals() | parts | constants)
    with np.errstate(all="ignore"):
        return float(plain_run(values, variant_of(model), episode, record))


def with_belief_cache(model: Model, episode: Episode, record: Record, rows: int) -> Record:
    """The record with an empty cache of beliefs, if the model can use one."""
    if not model.learning_ignores:
        return record
    with np.errstate(all="ignore"):
        task = find_family(model.family).rule.describe(episode, record)
        defaults = dict(zip(model.names, model.defaults(), strict=True))
        parameters = SimpleNamespace(**dict.fromkeys(field_names(model), math.nan) | defaults)
        state = model.start(parameters, task)
    width = sum(map(len, model.beliefs(state)))
    learning = np.flatnonzero([name not in model.learning_ignores for name in model.names]).copy()
    cache = BeliefCache(np.zeros((rows, width)), learning, np.full(len(model.names), np.nan))
    return record._replace(belief_cache=cache)
