"""Find, read and write design files."""

import warnings
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import tomli_w

from cogtransfer.core.designs.design import Design
from cogtransfer.core.discovery import installed_families
from cogtransfer.core.errors import InputError, unknown
from cogtransfer.core.family import all_families, find_family
from cogtransfer.core.table import Table
from cogtransfer.files.tables.reading import read_table
from cogtransfer.files.toml_files import read_toml, validate

DesignSource = str | Path | Design | Mapping[str, Any]
OnRead = Callable[[Path], None]


def _ignore(path: Path) -> None:
    pass


def built_in_designs() -> dict[str, Path]:
    """Each built-in design's file, by name. If two families share a name, the first keeps it."""
    designs: dict[str, Path] = {}
    for family in all_families():
        for path in family.designs:
            designs.setdefault(path.stem.lower(), path)
    return designs


def design_file(given: str | Path) -> Path:
    """The file of a built-in name, or the path itself."""
    if isinstance(given, str) and given.lower() in built_in_designs():
        return built_in_designs()[given.lower()]
    if Path(given).is_file():
        return Path(given)
    if Path(given).suffix:
        raise InputError(f"{given}: no such design file.")
    raise InputError(f"{unknown('design', str(given), built_in_designs())} Or give a TOML file.")


def load_design(given: DesignSource) -> Design:
    """A design, from its built-in name, its TOML file, or a dict of that file's fields."""
    design = open_design(given)
    for warning in design.warnings:
        warnings.warn(warning, stacklevel=2)
    return design


def open_design(given: DesignSource, on_read: OnRead = _ignore) -> Design:
    """As `load_design`, but with no warnings. `on_read` is called with each table that it names."""
    if isinstance(given, Design):
        return given
    if isinstance(given, Mapping):
        return parse_design(dict(given), "The design", "", _table_reader(Path(), on_read))
    if isinstance(given, str | PathLike):
        return read_design(design_file(given), on_read)
    raise InputError(f"A design is a name, a TOML file or a dict, not a {type(given).__name__}.")


def read_design(path: Path, on_read: OnRead = _ignore) -> Design:
    fields, text = read_toml(path)
    fields = {"name": path.stem[:80].strip() or "study"} | fields
    return parse_design(fields, str(path), text, _table_reader(path.parent, on_read))


def _table_reader(folder: Path, on_read: OnRead) -> Callable[[str], Table]:
    def read(name: str) -> Table:
        on_read(folder / name)
        return read_table(folder / name)

    return read


def format_design(design: Design) -> str:
    """The design as TOML, with only the fields that were set."""
    return tomli_w.dumps(design.model_dump(mode="json", exclude_unset=True, exclude_none=True))


def parse_design(
    fields: dict[str, Any], source: str, text: str = "", read: Callable[[str], Table] | None = None
) -> Design:
    """Check a design's fields. With the file's `text`, a message gives the line."""
    names = list(installed_families())
    if "based_on" in fields:
        fields = _with_base(fields, source)
    if "family" not in fields:
        lines = " or ".join(f'family = "{name}"' for name in names)
        raise InputError(f"{source}: the field 'family' is missing. Start the file with {lines}.")
    family = str(fields["family"]).strip().lower()
    if family not in names:
        raise InputError(f"{source}, family: {unknown('task family', family[:80], names)}")
    fields = _spell_flags(fields) | {"family": family}
    kind = find_family(family).design
    return validate(kind, kind.with_tables(fields, read) if read else fields, source, text)


def _with_base(fields: dict[str, Any], source: str) -> dict[str, Any]:
    """Apply `based_on`. Fields replace the base design's, but [experiment] is merged with it."""
    overrides = dict(fields)
    name, known = str(overrides.pop("based_on")).strip().lower(), built_in_designs()
    if name not in known:
        raise InputError(f"{source}, based_on: {unknown('built-in design', name[:80], known)}")
    base = read_design(known[name]).model_dump(mode="json", exclude_unset=True)
    if isinstance(overrides.get("experiment"), dict):
        overrides["experiment"] = base.get("experiment", {}) | overrides["experiment"]
    return base | overrides


def _spell_flags(value: Any) -> Any:
    """Make "true" of true, so that Pydantic accepts it as a flag but not as the number 1."""
    if isinstance(value, dict):
        return {name: _spell_flags(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_spell_flags, value))
    return str(value).lower() if isinstance(value, bool) else value
