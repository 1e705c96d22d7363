"""Take a Polars or pandas data frame as a table."""

from typing import Any

import numpy as np
import polars as pl

from cogtransfer.core.table import Table, within_limit
from cogtransfer.files.headers import name_columns
from cogtransfer.files.limits import MOST_BYTES, check_shape


def read_frame(frame: Any, source: object = "the data frame") -> Table:
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    check_shape(source, *frame.shape)
    if isinstance(frame, pl.DataFrame):
        titles, columns = frame.columns, [each.alias("") for each in frame]
    else:
        if levels := [name for name in frame.index.names if name and name not in frame.columns]:
            frame = frame.reset_index(levels)
        titles = [str(title) for title in frame.columns]
        columns = [_from_pandas(each) for _, each in frame.items()]
    size = sum(map(_text_bytes, columns))
    within_limit(source, "bytes of text", size, MOST_BYTES)  # one text may stand in many cells
    return name_columns(source, titles, list(map(_flat, columns)), np.arange(len(frame)) + 1)


def _from_pandas(column: Any) -> pl.Series:
    """Polars' own conversion needs pyarrow."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy(), nan_to_null=True)
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return pl.Series([None if missing else str(cell) for cell, missing in cells], dtype=pl.String)


def _text_bytes(cells: pl.Series) -> int:
    if cells.dtype.is_nested():
        parts = cells.struct.unnest() if cells.dtype == pl.Struct else [cells.explode()]
        return sum(_text_bytes(part.alias("")) for part in parts)
    if cells.dtype in (pl.Categorical, pl.Enum):
        distinct, counts = cells.value_counts()
        return int((distinct.cast(pl.String).str.len_bytes() * counts.cast(pl.Int64)).sum())
    if cells.dtype in (pl.String, pl.Binary):
        return int(cells.cast(pl.Binary).bin.size().cast(pl.Int64).sum())
    return 0


def _flat(cells: pl.Series) -> pl.Series:
    """What no CSV file could hold becomes text."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
        spelled = [None if cell is None else str(cell) for cell in cells.to_list()]
        return pl.Series(spelled, dtype=pl.String)
    return cells
