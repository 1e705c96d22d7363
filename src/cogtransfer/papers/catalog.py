"""The built-in designs."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from cogtransfer.engine.design import Design
from cogtransfer.engine.errors import InputError, unknown
from cogtransfer.files.designs import parse_design, read_design

DESIGNS = (
    "feature-transfer",
    "dimensions",
    "joint-structure",
    "independent-structure",
    "ambiguous-structure",
)


def design_file(given: str | Path) -> Path:
    """The file of a built-in name, or the path itself."""
    if isinstance(given, str) and given.lower() in DESIGNS:
        return Path(__file__).with_name("designs") / f"{given.lower()}.toml"
    if Path(given).is_file():
        return Path(given)
    if Path(given).suffix:
        raise InputError(f"{given}: no such design file.")
    raise InputError(f"{unknown('design', str(given), DESIGNS)} Or give a TOML file.")


def load_design(given: str | Path | Design | Mapping[str, Any]) -> Design:
    """A design, from its built-in name, its TOML file, or a dict of that file's fields."""
    if isinstance(given, Design):
        return given
    if isinstance(given, Mapping):
        return parse_design(dict(given), "The design")
    if isinstance(given, str | PathLike):
        return read_design(design_file(given))
    raise InputError(f"A design is a name, a TOML file or a dict, not a {type(given).__name__}.")
