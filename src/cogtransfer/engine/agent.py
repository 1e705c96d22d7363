"""A model joined to its family's loop, and compiled."""

import math
import weakref
from typing import Any

import numpy as np

from cogtransfer.engine.arrays import Floats
from cogtransfer.engine.compiling import CHECKED, FAST, LOCK, TRUSTED, Compiler, explain
from cogtransfer.engine.errors import InputError, unknown
from cogtransfer.engine.family import Session, find_family
from cogtransfer.engine.fingerprints import digest
from cogtransfer.engine.model import Model
from cogtransfer.engine.record import Record, scoring

# Each model gets its own copy of `_run`, with these filled in.
_FIELDS: Any = None
_describe: Any = None
_count_sittings: Any = None
_start: Any = None
_loop: Any = None

_compiled: dict[str, Any] = {}
_of_model: "weakref.WeakKeyDictionary[Model, Any]" = weakref.WeakKeyDictionary()


def _run(values: Floats, session: Session, record: Record) -> float:
    named = np.zeros(len(values) + 1)  # a spare field, since a record cannot be empty
    parameters, probabilities = named.view(_FIELDS), np.zeros(session.n_actions)
    log_likelihood = 0.0
    for sitting in range(_count_sittings(session)):  # a model starts afresh in each
        for index in range(len(values)):
            named[index] = values[index]
        state = _start(parameters[0], _describe(session, record))
        log_likelihood += _loop(state, parameters, session, record, probabilities, sitting)
    return log_likelihood


def fingerprint(model: Model, compiler: Compiler | None = None) -> str:
    """Changes whenever the model's compiled code would."""
    compiler, family = compiler or Compiler(), find_family(model.family)
    functions = _run, family.describe, family.count_sittings, model.start, family.loop(model)
    return digest(model.names, model.fast, [compiler.key(each, TRUSTED) for each in functions])


def signature(family: str) -> Any:
    """The type of every compiled model of a family."""
    import numba

    session_type = numba.typeof(find_family(family).blank_session)
    return numba.float64(numba.float64[::1], session_type, numba.typeof(scoring()))


def compile_model(model: Model) -> Any:
    """The function (values, session, record) -> log likelihood, from the cache if it is there."""
    with LOCK:
        if model not in _of_model:
            compiler = Compiler()
            key = fingerprint(model, compiler)
            if key not in _compiled:
                _compiled[key] = _compile(model, compiler, key)
            _of_model[model] = _compiled[key]
        return _of_model[model]


def _compile(model: Model, compiler: Compiler, key: str) -> Any:
    family = find_family(model.family)
    try:
        return compiler.entry(
            _run,
            key,
            signature(model.family),
            _FIELDS=np.dtype([(name, np.float64) for name in [*model.names, "_spare"]]),
            _describe=compiler.helper(family.describe, TRUSTED),
            _count_sittings=compiler.helper(family.count_sittings, TRUSTED),
            _start=compiler.helper(model.start, TRUSTED if model.fast else CHECKED),
            _loop=compiler.helper(family.loop(model), FAST if model.fast else CHECKED),
        )
    except OSError:
        raise
    except Exception as error:  # Numba raises many kinds, and all mean the same to the user
        cause = explain(error)
        # For an undeclared parameter, Numba gives only its name.
        if isinstance(error, KeyError) and (
            place := compiler.fingerprints.first_use(error.args[0])
        ):
            cause = f"{place}: {unknown('parameter', error.args[0], model.names)}"
        raise InputError(f"Model '{model.name}' does not compile. {cause}") from error


def run(model: Model, values: Floats, session: Session, record: Record) -> float:
    """Run one participant, and return the log likelihood of the scored choices."""
    compiled = compile_model(model)
    try:
        log_likelihood: float = compiled(values, session, record)
    except (IndexError, ValueError, ArithmeticError, AssertionError) as error:
        raise InputError(f"Model '{model.name}' failed while running: {error}.") from error
    if math.isnan(log_likelihood):
        settings = ", ".join(f"{n}={v:g}" for n, v in zip(model.names, values, strict=True))
        raise InputError(
            f"Model '{model.name}' gave probabilities that are NaN, negative or do not sum to 1 "
            f"(at {settings or 'its defaults'})."
        )
    return log_likelihood
