"""Refuse input that is too large, too deeply nested or damaged.

The limits are far above any study's needs. They keep a wrong file from using up the memory.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cogtransfer.core.errors import InputError
from cogtransfer.core.table import within_limit

MOST_BYTES = 2_000_000_000  # of a table, once unpacked
MOST_ROWS, MOST_COLUMNS, MOST_CELLS = 20_000_000, 10_000, 250_000_000
LONGEST_LINE = 16_000_000  # bytes; psiTurk keeps a whole session in one cell
# These formats get less, since their readers make an object of every value.
MOST_WORKBOOK_BYTES, MOST_SHEET_CELLS = 300_000_000, 10_000_000
MOST_JSON_BYTES, MOST_JSON_VALUES, MOST_RECORD_CELLS = 200_000_000, 10_000_000, 50_000_000
MOST_MATLAB_BYTES, MOST_MATLAB_VALUES = 200_000_000, 10_000_000
MOST_TOML_BYTES = 1_000_000
DEEPEST = 32  # levels of JSON, TOML or Parquet, which are read by recursion
MOST_FILES = 100_000


def check_file(path: Path, most_bytes: int) -> bytes:
    """Refuse what cannot be read. Otherwise give its first bytes, which tell its format."""
    try:
        if not path.is_file():
            problem = "is a folder. Name a file in it" if path.is_dir() else "no such file"
            raise InputError(f"{path}: {problem}.")
        within_limit(path, "bytes", path.stat().st_size, most_bytes)
        with path.open("rb") as file:
            return file.read(8)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def check_shape(source: object, rows: int, columns: int, most_cells: int = MOST_CELLS) -> None:
    within_limit(source, "rows", rows, MOST_ROWS)
    within_limit(source, "columns", columns, MOST_COLUMNS)
    within_limit(source, "cells", rows * columns, most_cells)


def too_deep(parsed: object, levels: int = DEEPEST) -> bool:
    """Whether lists and dicts are nested in `parsed` past this many levels."""
    level: list[Any] = [parsed]
    for _ in range(levels):
        children = (node.values() if isinstance(node, dict) else node for node in level)
        level = [node for nodes in children for node in nodes if isinstance(node, dict | list)]
    return bool(level)


@contextmanager
def refusing_damage(
    path: Path, kind: str, remedy: str, *errors: type[BaseException]
) -> Iterator[None]:
    """Turn a library's ValueError, or one of its own `errors`, into a message for the user."""
    damage: tuple[type[BaseException], ...] = (ValueError, *errors)
    try:
        yield
    except InputError:
        raise
    except damage as error:
        message = f"{path} is not a readable {kind} ({str(error)[:100]}). {remedy}"
        raise InputError(message) from error
