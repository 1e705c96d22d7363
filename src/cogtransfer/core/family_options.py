"""The options that a task family adds to `analyze`, which it declares in a file analyze.toml.

The file lies beside the module of the family's entry point. It is read without importing that
module, so that `--help` needs no Numba.
"""

import contextlib
import tomllib
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from cogtransfer.core.discovery import installed_families
from cogtransfer.core.errors import InputError, require_known

FILE_NAME = "analyze.toml"


class FamilyOption(NamedTuple):
    """One table of analyze.toml. The default gives its type, and [] stands for a list of names."""

    family: str
    help: str
    default: Any
    choices: list[str] | None = None
    range: list[float] | None = None  # the lowest and highest

    def check(self, name: str, value: Any) -> None:
        if self.choices:
            require_known(flag(name), "choice", [value], self.choices)
        if self.range and not self.range[0] <= value <= self.range[1]:
            low, high = self.range
            raise InputError(f"{flag(name)} must be from {low} to {high:,}, not {value}.")


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def options_of(family: str) -> dict[str, FamilyOption]:
    package, *modules = installed_families()[family].module.split(".")
    spec = find_spec(package)
    if spec is None or not spec.submodule_search_locations:
        return {}
    module = Path(spec.submodule_search_locations[0], *modules)
    path = (module if module.is_dir() else module.parent) / FILE_NAME
    if not path.exists():
        return {}
    try:
        tables = tomllib.loads(path.read_text("utf-8"))
        return {name: FamilyOption(family, **fields) for name, fields in tables.items()}
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} cannot be read: {error}.") from error


def all_options() -> dict[str, FamilyOption]:
    """Those of every family. A package's fault is reported when that family is used, not here."""
    options: dict[str, FamilyOption] = {}
    with contextlib.suppress(InputError):
        for family in installed_families():
            with contextlib.suppress(InputError):
                options |= {
                    name: option
                    for name, option in options_of(family).items()
                    if name not in options
                }
    return options
