"""The built-in designs."""

from pathlib import Path

from cogtransfer.engine.design import Design
from cogtransfer.engine.errors import InputError, unknown
from cogtransfer.files.designs import read_design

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


def load_design(given: str | Path | Design) -> Design:
    """A design, from its built-in name or its TOML file."""
    return given if isinstance(given, Design) else read_design(design_file(given))
