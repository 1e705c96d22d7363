"""The one path by which any command reads a table."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.engine.errors import InputError
from cogtransfer.engine.family import FAMILIES, Dataset, find_family
from cogtransfer.engine.table import Table
from cogtransfer.files.formulas import unguard


def read_table(source: Any) -> Table:
    """A file, a Polars frame or a pandas frame."""
    if isinstance(source, pl.DataFrame):
        return Table("the data frame", source, np.arange(len(source)) + 1)
    path = Path(source)
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    frame = (
        pl.read_parquet(path)
        if path.suffix == ".parquet"
        else pl.read_csv(path, infer_schema=False)
    )
    frame = frame.with_columns(unguard(each) for each in frame if each.dtype == pl.String)
    return Table(str(path), frame, np.arange(len(frame)) + 2)


def read_data(source: Any) -> Dataset:
    """A table of either family. Its columns tell which."""
    table = read_table(source)
    families = [find_family(name) for name in FAMILIES]
    family = max(families, key=lambda each: np.mean([name in table for name in each.columns]))
    return family.read(table)
