"""The arguments that commands share, each with its type in Python and on the command line."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Concatenate, NamedTuple, ParamSpec

from cogtransfer.commands import Result
from cogtransfer.core.errors import InputError

if TYPE_CHECKING:
    from cogtransfer.core import model
    from cogtransfer.core.designs import design

REQUIRED = inspect.Parameter.empty
BY_NAME, ANY_NUMBER = inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.VAR_POSITIONAL
TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".parquet")
MOST_PARTICIPANTS = 10_000_000  # more is taken for a slip of the finger


class Option(NamedTuple):
    """How the command line takes an argument. What is None stays as it is in Python."""

    type: Any = None
    help: str | None = None  # an argument of one command has this in that command's docstring
    default: Any = None  # or REQUIRED
    kind: Any = None  # BY_NAME, or ANY_NUMBER by position
    choices: Callable[[], Iterable[str]] | None = None  # if they depend on what is installed
    settings: Mapping[str, Any] = {}  # for cyclopts.Parameter


class Default(int):
    """A default number, which a command can tell from the same number given by the user."""


_DESIGN = Option(str, "A built-in design, or a TOML file.")
_MODELS = "A built-in name or file.py:name. Repeat for more; leave out for those that suit."
_SETTINGS = "Fix a parameter in each model that has it, as name=value."
_DESIGN_OR_DATA = (
    "A built-in design or a TOML file. With --parameters it may be a table of choices, and each "
    "fitted person then plays their own trials."
)
_BY = (
    "Split by these columns of the table or of --people, or by pair. If left out, by stage, "
    "condition and pair."
)
_FITS = "Fitted people to simulate in place of the priors: fits.csv, a table like it, or a fit."
_OUT_FOLDER = "The folder for the tables and the report."
_OUT_FILE = "The table to write: .csv, .tsv, .parquet or .xlsx."
_DATABASE = "An SQLite file, or a PostgreSQL URL."

Place = str | Path
File = Annotated[Place | None, Option(Path | None)]
Names = Annotated[str | Sequence[str] | None, Option(list[str] | None)]
By = Annotated[
    str | Sequence[str] | None,
    Option(list[str] | None, _BY, settings={"consume_multiple": True}),
]
# In Python, a table is a file, a Polars or pandas frame, or another command's result.
Data = Annotated[Any, Option(Path, "A table of choices: CSV, TSV, xlsx or Parquet.")]
OptionalTable = Annotated[Any, Option(Path | None)]
Fits = Annotated[Any, Option(Path | None, _FITS)]
Design = Annotated["Place | design.Design | Mapping[str, Any]", _DESIGN]
OptionalDesign = Annotated["Place | design.Design | Mapping[str, Any] | None", Option(str | None)]
DesignOrData = Annotated[Any, Option(str, _DESIGN_OR_DATA)]
Models = Annotated[
    "str | model.Model | Sequence[str | model.Model] | None",
    Option(list[str] | None, _MODELS, kind=BY_NAME),
]
OneModel = Annotated["str | model.Model | None", Option(str | None)]
Settings = Annotated[Mapping[str, float] | None, Option(list[str] | None, _SETTINGS)]
OutFolder = Annotated[Place | None, Option(Path, _OUT_FOLDER, default=Path("results"))]
RequiredOutFolder = Annotated[Place | None, Option(Path, _OUT_FOLDER, default=REQUIRED)]
OutFile = Annotated[Place | None, Option(Path, _OUT_FILE, default=REQUIRED)]
Report = Annotated[bool, Option(help="Draw the figures and the report.")]
Seed = Annotated[int, Option(help="The same seed gives the same result, wherever it runs.")]
Jobs = Annotated[int | None, Option(help="How many cores to use. All, if left out.")]
Scheduler = Annotated[str | None, Option(help="The address of a Dask scheduler to run on.")]
Database = Annotated[Place, Option(str, _DATABASE, settings={"env_var": "COGTRANSFER_DATABASE"})]

Arguments = dict[str, Any]
Public = ParamSpec("Public")


def recorded(command: Callable[Concatenate[Arguments, Public], Result]) -> Callable[Public, Result]:
    """Give a command all its arguments by name, for run.json, in a first one that callers omit."""
    whole = inspect.signature(command)
    public = whole.replace(parameters=list(whole.parameters.values())[1:])

    @functools.wraps(command)
    def call(*positional: Public.args, **named: Public.kwargs) -> Result:
        bound = public.bind(*positional, **named)
        bound.apply_defaults()
        return command(dict(bound.arguments), *positional, **named)

    call.__signature__ = public  # type: ignore[attr-defined]
    return call


def require_range(flag: str, value: int, low: int, high: int = MOST_PARTICIPANTS) -> None:
    if not low <= value <= high:
        raise InputError(f"--{flag} must be from {low} to {high:,}, not {value}.")


def is_table(given: object) -> bool:
    """Whether a `DesignOrData` is a table of choices."""
    if isinstance(given, str | PathLike):
        return Path(given).suffix.lower() in TABLE_ENDINGS
    return isinstance(given, Result) or hasattr(given, "head")  # as Polars and pandas frames have


def require_seed(seed: int | None) -> None:
    if seed is not None and seed < 0:
        raise InputError(f"--seed must be 0 or more, not {seed}.")
