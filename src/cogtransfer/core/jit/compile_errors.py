"""Say where in the user's own code a model fails, and what to do about it."""

import re
import traceback
from collections.abc import Iterable, Iterator
from pathlib import Path

_NOT_THEIRS = (str(Path(__file__).parents[2]), "site-packages")
_READ_ONLY = "trials are read-only. Copy the array first, with .copy(), and change the copy."

# What Numba says of a common slip, and what we say instead. The first match counts.
_REMEDIES = {
    r"No definition for lowering .*\)\.(?P<field>\w+) = ": (
        "a named tuple's fields cannot be assigned. Make '{field}' an array in start, and change "
        "it in place: state.{field}[0] = x for one number, or state.{field}[:] = x for all."
    ),
    r">>> (setitem|i[a-z]+|\w*(fill|sort))\(readonly array|Cannot modify readonly": _READ_ONLY,
    # Numba stumbles so at `array += 1`, if the array is read-only.
    r"^'NoneType' object has no attribute 'args'": _READ_ONLY,
    r">>> \w+\((.*, )?none[,)]": (
        "this uses the result of a function that returns nothing. softmax works in place: write "
        "out[:] = values, and then softmax(out, inverse_temperature) on a line of its own."
    ),
}


def explain(error: Exception) -> str:
    """Numba's page of diagnostics, cut to the user's own line and the innermost cause."""
    return locate(error) + (_cause(_plain_text(error)) or repr(error))


def locate(error: Exception) -> str:
    """The user's file and line, as the start of a message, or nothing."""
    pattern = r'File "([^"\n]+)", line (\d+)| at (\S[^\n]*?\.py) \((\d+)\)'
    named = [(a or c, b or d) for a, b, c, d in re.findall(pattern, _plain_text(error))]
    return _first_of_theirs([*named, *_being_compiled(error)])


def explain_uncompiled(error: Exception) -> str:
    """The same for an error in plain Python."""
    frames = reversed(traceback.extract_tb(error.__traceback__))
    return _first_of_theirs((frame.filename, frame.lineno) for frame in frames) + repr(error)


def _plain_text(error: Exception) -> str:
    """Without colours, or the fingerprints in the names of functions."""
    return re.sub(r"\x1b\[[0-9;]*m|_[0-9a-f]{24}\b", "", str(error))


def _cause(text: str) -> str:
    for pattern, remedy in _REMEDIES.items():
        if match := re.search(pattern, text):
            return remedy.format_map(match.groupdict())
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    lines = [line for line in lines if not line.startswith("Failed in nopython")]
    if len(lines) > 1 and lines[0].startswith("No implementation"):
        return f"unsupported types in {lines[1].lstrip('> ')[:200]}"
    return re.sub(r"Record\(.*", "parameters", lines[0])[:200] if lines else ""


def _being_compiled(error: Exception) -> Iterator[tuple[str, int]]:
    """Some of Numba's errors name no line, but its frames hold the instruction that it was at."""
    for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
        for name in ("inst", "constraint"):
            if place := getattr(frame.f_locals.get(name), "loc", None):
                yield place.filename, place.line


def _first_of_theirs(places: Iterable[tuple[str, object]]) -> str:
    for file, line in places:
        path = Path(file).resolve()
        if not any(part in str(path) for part in _NOT_THEIRS):
            return f"{path}, line {line}: "
    return ""
