"""`cogtransfer export`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import cogtransfer
from cogtransfer.cli.serve import DatabaseName
from cogtransfer.core.errors import InputError


def command(
    *,
    database: DatabaseName = "study.sqlite",
    out: Path | None = None,
    kind: str = "person",
    unfinished: Annotated[bool, Parameter(negative=())] = False,
    participants_out: Path | None = None,
    answers_out: Path | None = None,
    payments_out: Path | None = None,
    design_out: Path | None = None,
) -> object:
    """Write a served study's choices as the table that fit and analyze read.

    Args:
        out: The table of choices: .csv, .tsv, .parquet or .xlsx.
        kind: Whose runs: person, pilot or preview.
        unfinished: Also the choices of runs that have not reached the end.
        participants_out: A table of runs, with demographics and closing answers.
        answers_out: A table of every answer, with the best features.
        payments_out: A table of IDs, codes and bonuses. It identifies people.
        design_out: The design that the study was started with, as TOML.
    """
    if not (out or participants_out or answers_out or payments_out or design_out):
        raise InputError("Name a file to write, with --out.")
    return cogtransfer.export(
        database=database,
        out=out,
        kind=kind,
        unfinished=unfinished,
        participants_out=participants_out,
        answers_out=answers_out,
        payments_out=payments_out,
        design_out=design_out,
    )
