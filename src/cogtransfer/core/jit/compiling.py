"""Compile plain Python functions, and the helpers that they call, with a cache that is never stale.

Each function is copied with its helpers swapped for compiled ones, so the originals stay plain
and need no decorator. Every copy is named after its fingerprint, which keys the disk cache.
"""

import functools
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, ParamSpec, TypeVar, cast

import numpy as np

from cogtransfer.core import arrays
from cogtransfer.core.jit.fingerprints import (
    Fingerprints,
    digest,
    is_library,
    members,
    plain,
    references,
)
from cogtransfer.core.progress import doing

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

LOCK = threading.RLock()  # so that two threads do not compile one function twice
_helpers: dict[str, Any] = {}


class Mode(NamedTuple):
    """Numba's options for a function and all that it calls."""

    boundscheck: bool
    allocates: bool

    @property
    def options(self) -> dict[str, Any]:
        return {"boundscheck": self.boundscheck, "_nrt": self.allocates, "error_model": "numpy"}


CHECKED = Mode(boundscheck=True, allocates=True)
TRUSTED = Mode(boundscheck=False, allocates=True)
# Counting references to a state's arrays takes longer than most learning rules do.
FAST = Mode(boundscheck=False, allocates=False)
FAST_CHECKED = Mode(boundscheck=True, allocates=False)


def checked(function: Any) -> Any:
    """A copy that is compiled as CHECKED, with all that it calls, whatever its caller's mode."""
    function = plain(function)
    parts = function.__name__, function.__defaults__, function.__closure__
    copy = FunctionType(function.__code__, function.__globals__, *parts)
    copy.mode = CHECKED  # type: ignore[attr-defined]
    return copy


class Compiler:
    """Compiles functions as they stand now."""

    def __init__(self) -> None:
        self.fingerprints = Fingerprints()

    def key(self, function: Any, mode: Mode) -> str:
        return digest(self.fingerprints.of(plain(function)), mode)

    def helper(self, function: Any, mode: Mode) -> Any:
        """A version that only other compiled code can call."""
        import numba

        function = plain(function)
        mode = getattr(function, "mode", mode)
        key = self.key(function, mode)
        # The place is no part of the code, but messages must point at the right file and line.
        place = f"{key}{function.__code__.co_filename}:{function.__code__.co_firstlineno}"
        if place not in _helpers:
            _helpers[place] = numba.njit(
                self._copy(function, mode, key, {}),
                **mode.options,
                forceinline=not mode.allocates and not hasattr(function, "not_inlined"),
                no_cpython_wrapper=True,
                no_cfunc_wrapper=True,
            )
        return _helpers[place]

    def entry(self, function: Any, key: str, types: Sequence[Any], **given: Any) -> Any:
        """A version that Python can call with arguments of these types, cached on disk.

        `given` replaces some of its globals, and `key` must then cover those too.
        """
        from cogtransfer.core.jit.machine_code import compile_cached

        copy = self._copy(function, TRUSTED, digest(key, _settings()), given)
        return compile_cached(copy, tuple(types), nogil=True, **TRUSTED.options)

    def _copy(self, function: FunctionType, mode: Mode, key: str, given: dict[str, Any]) -> Any:
        code = function.__code__
        namespace = {
            name: given[name] if name in given else self._swap(value, mode, code)
            for name, value in references(function).items()
        }
        cells = tuple(
            CellType(self._swap(cell.cell_contents, mode, code))
            for cell in function.__closure__ or ()
        )
        # Loading from the cache imports this module name, which a user's file may not have.
        namespace["__name__"] = __name__
        copy = FunctionType(code, namespace, function.__name__, function.__defaults__, cells)
        copy.__qualname__ = f"{function.__name__}_{key}"
        return copy

    def _swap(self, value: Any, mode: Mode, user: CodeType, inside: tuple[Any, ...] = ()) -> Any:
        value = plain(value)
        if value is arrays.read_only:
            return arrays.compiled_read_only()
        if isinstance(value, FunctionType) and not is_library(value):
            return self.helper(value, mode)
        if isinstance(value, ModuleType) and not is_library(value) and value not in inside:
            stand_in = ModuleType(value.__name__)
            for name, member in members(value, user).items():
                setattr(stand_in, name, self._swap(member, mode, user, (*inside, value)))
            return stand_in
        return value


def types_of(*examples: Any) -> list[Any]:
    import numba

    return [numba.typeof(example) for example in examples]


def _type_key(value: Any) -> object:
    """It differs whenever Numba's type would, and is far quicker to work out."""
    if isinstance(value, np.ndarray):
        flags = value.flags
        return value.dtype, value.ndim, flags.writeable, flags.c_contiguous or -flags.f_contiguous
    if isinstance(value, tuple):
        return type(value), *map(_type_key, value)
    return type(value) if np.isscalar(value) else types_of(value)[0]


@functools.cache
def _settings() -> str:
    """These files decide how code is compiled, so they are part of every key."""
    return digest([Path(file).read_bytes() for file in (__file__, arrays.__file__)])


def not_inlined(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Mark a long, rarely called helper, which would be slow to compile if it were inlined."""
    function.not_inlined = True  # type: ignore[attr-defined]
    return function


def kernel(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Compile a function of the package at its first call. Numba is not imported before that."""

    compiled: dict[object, Any] = {}

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        types = _type_key(arguments)
        with LOCK:
            if types not in compiled:
                with doing("Compiling or loading shared code"):
                    compiler = Compiler()
                    key = compiler.key(function, TRUSTED)
                    compiled[types] = compiler.entry(function, key, types_of(*arguments))
        return compiled[types](*arguments)

    call.py_func = function  # type: ignore[attr-defined]
    return cast(Callable[Arguments, Returned], call)
