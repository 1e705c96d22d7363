"""Read a Parquet file, once its footer shows that it will fit."""

import io
import subprocess
import sys
from pathlib import Path
from typing import IO, Any

import polars as pl

from cogtransfer.core.errors import InputError
from cogtransfer.core.table import within_limit
from cogtransfer.files.limits import DEEPEST, LONGEST_LINE, MOST_BYTES, MOST_CELLS, check_shape

DAMAGE = (
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    LookupError,
    OSError,
    TypeError,
    ValueError,
)
# Thrift's type codes, and the numbers of the footer's fields in parquet.thrift.
TRUE, FALSE, BYTE, DOUBLE, BINARY, LIST, SET, STRUCT = 1, 2, 3, 7, 8, 9, 10, 12
SCHEMA, ROW_GROUPS, CHILDREN, CHUNKS, ROWS, DETAILS, VALUES, UNPACKED = 2, 4, 5, 1, 3, 3, 5, 6


def read_parquet(path: Path) -> pl.DataFrame:
    try:
        with path.open("rb") as file:
            _check_footer(path, file)
            _try_apart(path)
            file.seek(0)
            return pl.read_parquet(file)
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(
            f"{path} is not a readable Parquet file ({str(error)[:100]}). Write it again."
        ) from error


def _try_apart(path: Path) -> None:
    """Some damage makes Polars abort the whole process, so another process goes first."""
    script = "import sys, polars; polars.read_parquet(open(sys.argv[1], 'rb'))"
    trial = subprocess.run([sys.executable, "-P", "-c", script, path], capture_output=True)
    if trial.returncode:
        raise ValueError("its data are damaged, or do not fit in memory")


def _check_footer(path: Path, file: IO[bytes]) -> None:
    """Polars does not tell how large the data are when unpacked, and a tiny file can hold a lot."""
    file.seek(-8, io.SEEK_END)
    size = int.from_bytes(file.read(4), "little")
    if file.read() != b"PAR1":
        raise ValueError("its end is missing")
    within_limit(path, "bytes of footer", size, LONGEST_LINE)
    file.seek(-8 - size, io.SEEK_END)
    footer = _thrift(io.BytesIO(file.read(size)), STRUCT, 0)
    groups, fields = footer[ROW_GROUPS], footer[SCHEMA]
    chunks = [chunk[DETAILS] for group in groups for chunk in group[CHUNKS]]
    check_shape(path, max(footer[ROWS], sum(group[ROWS] for group in groups)), len(fields) - 1)
    within_limit(path, "cells", sum(chunk[VALUES] for chunk in chunks), MOST_CELLS)
    within_limit(path, "bytes when unpacked", sum(chunk[UNPACKED] for chunk in chunks), MOST_BYTES)
    depths = [0]  # of the fields still to come, which are listed depth first
    for field in fields:
        within_limit(path, "levels of nesting", depth := depths.pop(), DEEPEST)
        depths += [depth + 1] * min(field.get(CHILDREN, 0), len(fields))


def _thrift(data: IO[bytes], kind: int, depth: int) -> Any:
    """One value of Thrift's compact protocol. A struct is a dict by field number."""
    if depth > DEEPEST:
        raise ValueError("its footer is nested too deeply")
    if kind == STRUCT:
        fields, number = {}, 0
        while head := data.read(1)[0]:
            number = number + (head >> 4) if head >> 4 else _varint(data) >> 1
            flag = head & 15 in (TRUE, FALSE)
            fields[number] = head & 15 == TRUE if flag else _thrift(data, head & 15, depth + 1)
        return fields
    if kind in (LIST, SET):
        head = data.read(1)[0]
        count = head >> 4 if head >> 4 < 15 else _varint(data)
        return [_thrift(data, head & 15, depth + 1) for _ in range(count)]
    if kind == BINARY:
        return data.read(min(_varint(data), LONGEST_LINE))
    if kind in (TRUE, FALSE, BYTE, DOUBLE):
        return data.read(8 if kind == DOUBLE else 1)[0]
    return _varint(data) >> 1  # the last bit is a sign, and no size is negative


def _varint(data: IO[bytes]) -> int:
    value = 0
    for shift in range(0, 70, 7):
        byte = data.read(1)[0]
        value |= (byte & 127) << shift
        if byte < 128:
            return value
    raise ValueError("its footer has a number that never ends")
