"""A digest of everything that a function's compiled code depends on.

Numba's own cache watches one file's date, so it serves stale code after a helper is edited.
"""

import dis
import functools
import hashlib
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from cogtransfer.core.errors import InputError

_STANDARD = str(Path(dis.__file__).parent)


def is_library(value: Any) -> bool:
    """Whether Numba, and not we, must know how to compile this."""
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    package = str(module).partition(".")[0]
    if package in sys.stdlib_module_names:  # unless it is a user's own trace.py, say
        namespace = getattr(
            value, "__globals__", vars(value) if isinstance(value, ModuleType) else {}
        )
        file = str(namespace.get("__file__"))
        return not file.endswith(".py") or file.startswith(_STANDARD)
    return isinstance(value, np.ufunc) or package in ("numpy", "numba", "scipy")


def plain(value: Any) -> Any:
    """The Python function inside one that the user decorated with `njit`."""
    return value if isinstance(value, ModuleType) else getattr(value, "py_func", value)


@functools.lru_cache(maxsize=4096)
def _names_read(code: CodeType) -> tuple[list[str], list[str]]:
    """The globals that the code reads, and the attributes that it takes from outer names."""
    names: list[str] = []
    attributes: list[str] = []
    is_outer = False
    for step in _steps(code):
        if step.opname == "LOAD_GLOBAL":
            names.append(step.argval)
        if is_outer and step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            attributes.append(step.argval)
        elif step.opname != "EXTENDED_ARG":
            is_outer = step.opname in ("LOAD_GLOBAL", "LOAD_DEREF")
    return names, attributes


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _steps(constant)


def members(module: ModuleType, code: CodeType) -> dict[str, Any]:
    """The attributes of a module that `code` may refer to."""
    return {name: getattr(module, name) for name in _names_read(code)[1] if hasattr(module, name)}


def references(function: FunctionType) -> dict[str, Any]:
    """The globals that a function reads."""
    namespace = function.__globals__
    return {
        name: namespace[name] for name in _names_read(function.__code__)[0] if name in namespace
    }


class Fingerprints:
    """Digests of functions. It remembers them, so use a new one after anything may have changed."""

    def __init__(self) -> None:
        self._known: dict[FunctionType, str] = {}

    def of(self, function: FunctionType) -> str:
        if function not in self._known:
            self._known[function] = ""
            code = function.__code__
            cells = [cell.cell_contents for cell in function.__closure__ or ()]
            mode = getattr(function, "mode", None)
            parts = [code, function.__defaults__, mode, *cells, *references(function).items()]
            self._known[function] = digest(*(self._describe(part, code) for part in parts))
        if not self._known[function]:
            raise InputError(f"{function.__name__} calls itself. Write it with a loop instead.")
        return self._known[function]

    def first_use(self, attribute: str) -> str | None:
        """The file and line at which one of the functions seen so far reads this attribute."""
        for code in (function.__code__ for function in self._known):
            for step in _steps(code):
                if step.opname == "LOAD_ATTR" and step.argval == attribute and step.positions:
                    return f"{code.co_filename}, line {step.positions.lineno}"
        return None

    def _describe(self, value: Any, user: CodeType, inside: tuple[ModuleType, ...] = ()) -> object:
        value = plain(value)
        if value is None or isinstance(value, int | float | complex | str | bytes | np.generic):
            return repr(value)
        if isinstance(value, np.ndarray):
            return value.dtype.descr, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        if isinstance(value, np.dtype) or value is ...:
            return repr(value)
        if isinstance(value, slice):  # a constant of the code, from Python 3.14
            return "slice", self._describe((value.start, value.stop, value.step), user, inside)
        if isinstance(value, tuple | frozenset):
            items = value if isinstance(value, tuple) else sorted(value, key=repr)
            return getattr(value, "_fields", ()), [self._describe(x, user, inside) for x in items]
        if isinstance(value, CodeType):
            body = value.co_code, value.co_names, value.co_varnames, value.co_freevars
            return body, value.co_argcount, self._describe(value.co_consts, user)
        if isinstance(value, type) and hasattr(value, "_field_defaults"):
            return value.__name__, vars(value).get("_fields"), repr(value._field_defaults)
        if isinstance(value, ModuleType) and not is_library(value) and value not in inside:
            used = tuple(members(value, user).items())
            return self._describe(used, user, (*inside, value))
        if isinstance(value, FunctionType) and not is_library(value):
            return self.of(value)
        if isinstance(value, ModuleType) or (is_library(value) and hasattr(value, "__name__")):
            return getattr(value, "__module__", ""), value.__name__
        return uuid.uuid4().hex  # we cannot see into it, so its code is never reused


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
