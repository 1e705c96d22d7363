"""Keep compiled functions in the user's cache folder, each as one file with a checksum.

Numba's own cache crashes on a damaged file, and two processes that write to it at once can get each
other's code. So Numba is given a private folder, which is filled from ours and saved back to it.
"""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np

from cogtransfer.core import cache
from cogtransfer.core.jit.fingerprints import digest

SOFTWARE = sys.implementation.cache_tag, numba.__version__, np.__version__, numba.__file__


def compile_cached(function: FunctionType, types: tuple[Any, ...], **options: Any) -> Any:
    """`numba.njit`, for a function whose qualified name changes whenever its code would."""
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or cache.cache_folder()) / "compiled"
    path = folder / digest(function.__qualname__, _spell_out(types), SOFTWARE)
    try:
        with _numba_cache(path):
            # Numba files code under its source's path and date, so name a source that stays put.
            code = function.__code__
            function.__code__ = code.replace(co_filename=numba.__file__)
            compiled = numba.njit(function, cache=True, **options)
            function.__code__ = code  # errors must name the real one
            compiled.compile(types)
            compiled.disable_compile()
            return compiled
    except OSError:  # there is no room for temporary files
        return numba.njit(types, **options)(function)


def _spell_out(kind: Any) -> object:
    """A type as Numba tells it from others. Its name leaves out a tuple's module and fields."""
    if isinstance(kind, numba.types.BaseNamedTuple):
        return repr(kind.instance_class), kind.fields, _spell_out(kind.types)
    if isinstance(kind, numba.types.FunctionType):
        return _spell_out(kind.signature.args)
    if isinstance(kind, numba.types.ListType):
        return "list", _spell_out(kind.item_type)
    if isinstance(kind, tuple | numba.types.BaseTuple):
        return [_spell_out(item) for item in kind]
    return str(kind)


@contextlib.contextmanager
def _numba_cache(path: Path) -> Iterator[None]:
    with tempfile.TemporaryDirectory(prefix="cogtransfer-") as private:
        saved = cache.load(path) or {}
        for name, content in saved.items():
            Path(private, name).parent.mkdir(exist_ok=True)
            Path(private, name).write_bytes(content)
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, private
        try:
            yield
        finally:
            numba.config.CACHE_DIR = usual
        files = Path(private).glob("*/*")
        written = {str(file.relative_to(private)): file.read_bytes() for file in files}
    if written != saved:
        cache.remove_unused(path.parent)
        cache.save(path, written)
