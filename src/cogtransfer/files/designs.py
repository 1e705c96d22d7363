"""Read and write design files."""

from pathlib import Path
from typing import Any

import tomli_w

from cogtransfer.engine.design import Design
from cogtransfer.engine.errors import InputError, unknown
from cogtransfer.engine.family import FAMILIES, find_family
from cogtransfer.files.settings import read_toml, validate


def read_design(path: Path) -> Design:
    fields, text = read_toml(path)
    return _parse({"name": path.stem[:80].strip() or "study"} | fields, str(path), text)


def parse_design(fields: dict[str, Any], source: str) -> Design:
    return _parse(fields, source, "")


def format_design(design: Design) -> str:
    return tomli_w.dumps(design.model_dump(mode="json", exclude_unset=True, exclude_none=True))


def _parse(fields: dict[str, Any], source: str, text: str) -> Design:
    if "family" not in fields:
        lines = " or ".join(f'family = "{name}"' for name in FAMILIES)
        remedy = "Start the file with" if text else "Give it"
        raise InputError(f"{source}: the field 'family' is missing. {remedy} {lines}.")
    family = str(fields["family"]).strip().lower()
    if family not in FAMILIES:
        raise InputError(f"{source}, family: {unknown('task family', family[:80], FAMILIES)}")
    fields = _spell_flags(fields) | {"family": family}
    return validate(find_family(family).design(), fields, source, text)


def _spell_flags(value: Any) -> Any:
    """Pydantic takes true for the number 1, but "true" only for a flag."""
    if isinstance(value, dict):
        return {name: _spell_flags(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_spell_flags, value))
    return str(value).lower() if isinstance(value, bool) else value
