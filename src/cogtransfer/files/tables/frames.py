"""Take a Polars or pandas data frame, or a Parquet file, as a table."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.core.table import Table, within_limit
from cogtransfer.files import limits
from cogtransfer.files.tables.headers import name_columns


def read_frame(frame: Any, source: object = "the data frame") -> Table:
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    limits.check_shape(source, *frame.shape)
    if isinstance(frame, pl.DataFrame):
        titles, columns = frame.columns, [column.alias("") for column in frame]
    else:
        if levels := [name for name in frame.index.names if name and name not in frame.columns]:
            frame = frame.reset_index(levels)
        titles = [str(title) for title in frame.columns]
        columns = [_from_pandas(column) for _, column in frame.items()]
    within_limit(source, "bytes of text", sum(map(_text_bytes, columns)), limits.MOST_BYTES)
    return name_columns(source, titles, list(map(_flat, columns)), np.arange(len(frame)) + 1)


def read_parquet(path: Path) -> Table:
    """Read with pyarrow, which raises an error on damage that makes Polars abort."""
    import pyarrow
    from pyarrow.parquet import ParquetFile

    errors = (
        OSError,
        pyarrow.ArrowException,
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
    )
    with limits.refusing_damage(path, "Parquet file", "Write it again.", *errors):
        with ParquetFile(path) as file:
            footer = file.metadata
            empty = pl.DataFrame(pyarrow.Table.from_batches([], file.schema_arrow))
        _check_footer(path, footer)
        # Text stays as codes until it has been measured, since one text may stand in many cells.
        parts, n_bytes = [empty], 0
        with ParquetFile(path, read_dictionary=range(footer.num_columns)) as file:
            for batch in file.iter_batches():
                batch.validate(full=True)
                coded = pl.DataFrame(batch)
                n_bytes += sum(map(_text_bytes, coded))
                within_limit(path, "bytes of text", n_bytes, limits.MOST_BYTES)
                parts.append(pl.DataFrame(map(pl.Series.cast, coded, empty.dtypes)))
        return read_frame(pl.concat(parts), path)


def _check_footer(path: Path, footer: Any) -> None:
    """Refuse a Parquet file whose metadata show that it is past a limit."""
    groups = [footer.row_group(index) for index in range(footer.num_row_groups)]
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    limits.check_shape(path, sum(group.num_rows for group in groups), footer.num_columns)
    within_limit(path, "cells", sum(chunk.num_values for chunk in chunks), limits.MOST_CELLS)
    unpacked = sum(chunk.total_uncompressed_size for chunk in chunks)
    within_limit(path, "bytes when unpacked", unpacked, limits.MOST_BYTES)
    for column in footer.schema:
        within_limit(path, "levels of nesting", column.max_definition_level, limits.DEEPEST)


def _from_pandas(column: Any) -> pl.Series:
    """Numbers, or else text. Polars' own conversion refuses a column that mixes the two."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy(), nan_to_null=True)
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return pl.Series([None if missing else str(cell) for cell, missing in cells], dtype=pl.String)


def _text_bytes(cells: pl.Series) -> int:
    """The size of a column's text if each cell had its own copy."""
    if cells.dtype.is_nested():
        parts = cells.struct.unnest() if cells.dtype == pl.Struct else [cells.explode()]
        return sum(map(_text_bytes, parts))
    if cells.dtype in (pl.Categorical, pl.Enum):
        distinct, counts = cells.alias("").value_counts()
        return int((distinct.cast(pl.String).str.len_bytes() * counts.cast(pl.Int64)).sum())
    if cells.dtype in (pl.String, pl.Binary):
        return int(cells.alias("").cast(pl.Binary).bin.size().cast(pl.Int64).sum())
    return 0


def _flat(cells: pl.Series) -> pl.Series:
    """Make text of lists and other values that a CSV file could not hold."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
        spelled = [None if cell is None else str(cell) for cell in cells.to_list()]
        return pl.Series(spelled, dtype=pl.String)
    return cells
