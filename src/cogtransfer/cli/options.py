"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from cogtransfer.core.errors import InputError

DesignName = Annotated[str, Parameter(help="A built-in design, or a TOML file.")]
DataFile = Annotated[Path, Parameter(help="A table of choices: CSV, TSV, xlsx or Parquet.")]
ModelNames = Annotated[
    list[str] | None,
    Parameter(help="A built-in name or file.py:name. Repeat for more; leave out for all built in."),
]
Settings = Annotated[
    list[str] | None, Parameter(help="Fix a parameter in each model that has it, as name=value.")
]
OutFolder = Annotated[Path, Parameter(help="The folder for the tables and the report.")]
OutFile = Annotated[Path, Parameter(help="The table to write: .csv, .tsv, .parquet or .xlsx.")]
WithReport = Annotated[bool, Parameter(help="Draw the figures and the report.")]
Seed = Annotated[int, Parameter(help="The same seed gives the same result, wherever it runs.")]
Jobs = Annotated[int | None, Parameter(help="How many cores to use. All, if left out.")]
Scheduler = Annotated[str | None, Parameter(help="The address of a Dask scheduler to run on.")]


def parse_settings(settings: list[str] | None) -> dict[str, float]:
    values: dict[str, float] = {}
    for setting in settings or ():
        name, _, value = (part.strip() for part in setting.partition("="))
        if name in values:
            raise InputError(f"--set gives {name} twice.")
        try:
            values[name] = float({"true": "1", "false": "0"}.get(value.lower(), value))
        except ValueError:
            raise InputError(f"--set takes name=number, like lapse=0.1, not '{setting}'.") from None
    return values
