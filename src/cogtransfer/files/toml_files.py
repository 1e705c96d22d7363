"""Read a TOML file that a person typed, and check it against its declared fields."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError

from cogtransfer.core.errors import InputError, unknown
from cogtransfer.files.limits import DEEPEST, MOST_TOML_BYTES, too_deep
from cogtransfer.files.text import read_utf8

Settings = TypeVar("Settings", bound=BaseModel)

MOST_PROBLEMS = 5  # in one message; later ones mostly follow from the first
# The parser's memory grows with the square of a dotted key's length.
LONG_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+')[ \t]*+){{{DEEPEST}}}"""
)
# Common mistakes in typing TOML, and the hint for a line that has one.
TYPING_HINTS = {
    "[\u2018\u2019\u201c\u201d]": "Use straight quotes (\"), not a word processor's.",
    "[\xa0\u202f]": "It has a no-break space. Type a plain one.",
    "^```": "Remove the code fence.",
    r"=\s*-?\d+,\d+\s*(#|$)": "Write decimals with a dot.",
    r"=\s*(True|False|TRUE|FALSE)\b": "Write true and false in lower case.",
    r"=\s*[^\W\d]": "Put text in quotes.",
    r"^\s*[\w-]+\s*:": "Write name = value.",
}


def read_toml(path: Path) -> tuple[dict[str, Any], str]:
    """The file's fields, and its text."""
    text = unicodedata.normalize("NFC", read_utf8(path, MOST_TOML_BYTES)[0].decode())
    try:
        if not LONG_KEY.search(text) and not too_deep(fields := tomllib.loads(text)):
            return fields, text
    except RecursionError:
        pass
    except ValueError as error:
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().split("\n")[-1]
        hint = next(
            (hint for pattern, hint in TYPING_HINTS.items() if re.search(pattern, line)), ""
        )
        raise InputError(f"{path}: {error}, in {line[:80]!r}. {hint}".strip()) from error
    raise InputError(f"{path} is nested past the limit of {DEEPEST} levels.")


def validate(kind: type[Settings], fields: Mapping[str, Any], source: str, text: str) -> Settings:
    """Check the fields, and explain each problem with its line in `text`."""
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        # A mistyped field is also a missing one, and the typing is the cause.
        problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        messages = dict.fromkeys(
            _explain(kind, problem, source, text) for problem in problems[:MOST_PROBLEMS]
        )
        raise InputError("\n".join(messages)) from error


def _explain(kind: type[BaseModel], problem: Mapping[str, Any], source: str, text: str) -> str:
    """One of Pydantic's errors, as a message in the words of the user's file."""
    # Pydantic's own steps, such as the branches of a union, are not the user's.
    path = [step for step in problem["loc"] if not re.search(r"\[|^constrained-", str(step))]
    given, message = problem["input"], problem["msg"].removeprefix("Value error, ")
    line = None if problem["type"] == "missing" else _line(text, path)
    if problem["type"] == "extra_forbidden":
        name = str(path.pop())
        message = str(unknown("field", name[:80], _fields(kind, path)))
    elif problem["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", problem["ctx"]["expected"])
        message = str(unknown("value", str(given)[:80], choices))
    elif problem["type"] == "missing":
        message = "This field is missing."
    elif problem["type"] != "value_error":
        message += "." if isinstance(given, dict | list) else f", not {repr(given)[:80]}."
    field = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in path)
    place = filter(None, [source, f"line {line}" if line else "", field[1:200]])
    return f"{', '.join(place)}: {message}"


def _fields(kind: Any, path: Sequence[str | int]) -> list[str]:
    """The fields that the section at `path` may have."""
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        fields = {
            field.alias or name: field.annotation for name, field in kind.model_fields.items()
        }
        return _fields(fields.get(str(path[0])), path[1:]) if path else list(fields)
    rest = path[1:] if get_origin(kind) in (list, dict) else path
    return [name for inner in get_args(kind) for name in _fields(inner, rest)]


def _line(text: str, path: Sequence[str | int]) -> int | None:
    """The line of the last key in `path`, where it is written only once."""
    keys = [step for step in path if isinstance(step, str)]
    if not keys:
        return None
    pattern = re.compile(rf"""(^|[\s{{,.\[])["']?{re.escape(keys[-1])}["']?\s*[=\]]""")
    lines = enumerate((line.partition("#")[0] for line in text.split("\n")), 1)
    found = [number for number, line in lines if pattern.search(line)]
    return found[0] if len(found) == 1 else None
