"""Read the matrices, structs, cell arrays and tables in a MATLAB file as records, one a row."""

import datetime
import enum
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cogtransfer.core.errors import InputError
from cogtransfer.core.table import within_limit
from cogtransfer.files import limits
from cogtransfer.files.isolation import read_isolated

Record = dict[str, Any]

NESTED = "nested_{}"  # the fields that say where in nested data a row stood, outermost first
LETTER = "_letter"  # ends the name of a field that has one letter of a text in each row
TRIAL_DATA = re.compile(r"choice|chose|resp|action|key|press|reward|outcome", re.IGNORECASE)
LONGEST_SETTING = 8  # a list of the task's keys, say, and not of trials


def read_matlab(
    path: Path, wanted: str | None, unfolded: Sequence[str]
) -> tuple[list[Record], list[str]]:
    """The records, and notes. `wanted` names a variable with one row a trial."""
    limits.check_file(path, limits.MOST_MATLAB_BYTES)
    remedy = "Copy or save it again, or use writetable for a CSV file."
    crashed = f"{path} is damaged, or does not fit in memory. {remedy}"
    with limits.refusing_damage(path, "MATLAB file", remedy):
        loaded = read_isolated(_read_variables, path, crashed)
    variables = dotted({name: _as_array(value, unfolded) for name, value in loaded.items()})
    arrays = {name: value for name, value in variables.items() if isinstance(value, list)}
    shared = {name: value for name, value in variables.items() if name not in arrays}
    if not arrays and not wanted:
        return [shared], []
    length = _length(path, arrays, wanted)
    others = [name for name, rows in arrays.items() if len(rows) != length]
    arrays = {name: rows for name, rows in arrays.items() if len(rows) == length}
    limits.check_shape(path, length, len(shared), limits.MOST_MATLAB_VALUES)
    records = [
        shared | _record(dict(zip(arrays, row, strict=True)))
        for row in zip(*arrays.values(), strict=True)
    ]
    for name, text in shared.items():
        if isinstance(text, str) and len(text) == length:
            for record, letter in zip(records, text, strict=True):
                record[name + LETTER] = letter
    note = f"These MATLAB variables have another length, and were left out: {', '.join(others)}."
    return records, [note[:500]] if others and not wanted else []


def dotted(nested: Any, prefix: str = "") -> Any:
    """Make {"a.b": 1} of {"a": {"b": 1}}. Anything but a dict is left as it is."""
    if not isinstance(nested, dict):
        return nested
    flat: Record = {}
    for name, value in nested.items():
        flat |= (
            dotted(value, f"{prefix}{name}.")
            if isinstance(value, dict)
            else {f"{prefix}{name}": value}
        )
    return flat


def _as_array(value: Any, unfolded: Sequence[str]) -> Any:
    """Make a lone struct an array of one, as for a person who stopped after one block."""
    if not isinstance(value, dict) or not unfolded:
        return value
    if dotted(value).keys() >= set(unfolded):
        return [dotted(value)]
    return {name: _as_array(inner, unfolded) for name, inner in value.items()}


def _length(path: Path, arrays: dict[str, list[Any]], wanted: str | None) -> int:
    """How many rows the variables with the trials have. A workspace holds settings too."""
    if wanted:  # a variable, or a table or struct that holds some
        names = [name for name in arrays if f"{name}.".startswith(f"{wanted}.")]
    else:
        structs = [name for name, rows in arrays.items() if isinstance(rows[0], dict)]
        titles = {name: " ".join([name, *arrays[name][0]]) for name in structs}
        likely = [name for name in arrays if TRIAL_DATA.search(titles.get(name, name))]
        long = [name for name in arrays if name in structs or len(arrays[name]) > LONGEST_SETTING]
        names = [name for name in likely if name in long] or likely or long or list(arrays)
    lengths = {len(arrays[name]) for name in names}
    if len(lengths) != 1:
        sizes = ", ".join(f"{name} ({len(rows):,} rows)" for name, rows in arrays.items())
        raise InputError(
            f"{path} has {sizes[:500] or 'no matrix, vector, struct array or table'}. Name a "
            'variable with one row a trial in a mapping, under [file], as table = "…".'
        )
    return lengths.pop()


def _record(row: Record) -> Record:
    """One row of each variable as fields. A struct's field gets its name too, if two share it."""
    structs = [value for value in row.values() if isinstance(value, dict)]
    uses = Counter(field for struct in structs for field in struct)
    uses.update(name for name, value in row.items() if not isinstance(value, dict))
    record: Record = {}
    for name, value in row.items():
        if isinstance(value, dict):
            record |= {f"{name}.{key}" if uses[key] > 1 else key: value[key] for key in value}
        elif isinstance(value, list):
            stem = name if len(row) > 1 else "column"
            record |= {f"{stem}_{place}": item for place, item in enumerate(value, 1)}
            if len(row) > 1 or isinstance(value[0], list):
                record[name] = value  # for a mapping to unfold
        else:
            record[name] = value
    return record


def _load(path: Path) -> Any:
    """The file's variables. mat-io reads version 7.3 and objects, but only SciPy reads UTF-8."""
    from scipy.io import matlab

    with path.open("rb") as file:
        has_objects = file.read(124)[116:].strip(b"\0 ")  # the header says where they are stored
    major, _ = matlab.matfile_version(str(path), appendmat=False)  # 0 is version 4, and 2 is 7.3
    if major == 0 or (major == 1 and not has_objects):
        size = sum(math.prod(shape) for _, shape, _ in matlab.whosmat(str(path), appendmat=False))
        within_limit(path, "values", size, limits.MOST_MATLAB_VALUES)
        return matlab.loadmat(str(path), appendmat=False)
    from matio import load_from_mat

    try:
        with np.errstate(over="raise"):  # or mat-io 0.4.2 misreads the strings after a missing one
            return load_from_mat(str(path))
    except FloatingPointError:
        raise ValueError("on this Python, a <missing> string cannot be read") from None


def _read_variables(path: Path) -> Record:
    """Each variable as JSON would hold it: whole doubles as integers, [] and NaN as None."""
    import pandas

    count = 0

    def plain(value: Any, depth: int) -> Any:
        nonlocal count
        within_limit(path, "levels of nesting", depth, limits.DEEPEST)
        if isinstance(value, pandas.DataFrame):
            value = {name: cells.to_numpy(object) for name, cells in value.items()}
            count += sum(map(len, value.values()))
        elif isinstance(value, pandas.Categorical | tuple):
            value = np.asarray(value)
        if isinstance(value, Mapping):
            return {str(name): plain(inner, depth + 1) for name, inner in value.items()}
        if not isinstance(value, np.ndarray):
            return _scalar(value)
        if not (value.dtype.names or value.dtype == object):
            count += value.size
        within_limit(path, "values or more", count, limits.MOST_MATLAB_VALUES)
        value = np.asarray(value).squeeze()
        cells = value.ravel().tolist()
        if names := value.dtype.names:
            items = [plain(dict(zip(names, cell, strict=True)), depth) for cell in cells]
        elif value.dtype == object:
            items = [plain(cell, depth + 1) for cell in cells]
        else:
            items = list(map(_scalar, cells))
        return _shaped(items, value.shape)

    variables = _load(path).items()
    return {name: plain(variable, 0) for name, variable in variables if not name.startswith("__")}


def _shaped(items: list[Any], shape: tuple[int, ...]) -> Any:
    """An array's items as nested lists. Structs are one list, and each knows its subscripts."""
    if not items or not shape:
        return items[0] if items else None
    if len(shape) > 1 and any(isinstance(item, dict) for item in items):
        return [
            dotted(item) | {NESTED.format(axis): at + 1 for axis, at in enumerate(place, 1)}
            for item, place in zip(items, np.ndindex(shape), strict=True)
            if isinstance(item, dict)
        ]
    items = list(map(dotted, items))
    for size in shape[:0:-1]:
        items = [items[start : start + size] for start in range(0, len(items), size)]
    return items


def _scalar(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float | datetime.date) and value != value:  # NaN, or NaT for a time
        return None
    if isinstance(value, float | int):
        return int(value) if value % 1 == 0 else value
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    return (value or None) if isinstance(value, str) else None
