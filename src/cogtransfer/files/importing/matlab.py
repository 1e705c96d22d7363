"""Read the matrices, vectors and structs in a MATLAB file as records, one a row."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from cogtransfer.core.errors import InputError
from cogtransfer.core.table import within_limit
from cogtransfer.files import limits
from cogtransfer.files.isolation import read_isolated

Record = dict[str, Any]


def read_matlab(path: Path, wanted: str | None) -> list[Record]:
    """`wanted` names a variable with one row a trial, if their lengths differ."""
    limits.check_file(path, limits.MOST_MATLAB_BYTES)
    remedy = "Save it with save(name, '-v7'), not as version 7.3, or use writetable for a CSV file."
    crashed = f"{path} is damaged, or does not fit in memory. {remedy}"
    with limits.refusing_damage(path, "MATLAB file", remedy):
        variables = read_isolated(_read_variables, path, crashed)
    arrays = {name: each for name, each in variables.items() if isinstance(each, list)}
    shared = {name: each for name, each in variables.items() if name not in arrays}
    lengths = {len(each) for name, each in arrays.items() if not wanted or name == wanted}
    if len(lengths) != 1:
        sizes = ", ".join(f"{name} ({len(each):,} rows)" for name, each in arrays.items())
        raise InputError(
            f"{path} has {sizes[:500] or 'no matrix, vector or struct array'}. Name a variable "
            'with one row a trial in a mapping, under [file], as table = "…". Save a MATLAB '
            "table with writetable."
        )
    [length] = lengths
    arrays = {name: each for name, each in arrays.items() if len(each) == length}
    limits.check_shape(path, length, len(shared), limits.MOST_MATLAB_VALUES)
    rows = zip(*arrays.values(), strict=True)
    return [shared | _record(dict(zip(arrays, row, strict=True))) for row in rows]


def dotted(nested: Any, prefix: str = "") -> Any:
    """Make {"a.b": 1} of {"a": {"b": 1}}. Anything but a dict is left as it is."""
    if not isinstance(nested, dict):
        return nested
    flat: Record = {}
    for name, each in nested.items():
        flat |= (
            dotted(each, f"{prefix}{name}.") if isinstance(each, dict) else {prefix + name: each}
        )
    return flat


def _read_variables(path: Path) -> Any:
    from scipy.io import loadmat, whosmat

    size = sum(math.prod(shape) for _, shape, _ in whosmat(str(path), appendmat=False))
    within_limit(path, "values", size, limits.MOST_MATLAB_VALUES)
    loaded = loadmat(str(path), appendmat=False, simplify_cells=True)
    return _plain({name: each for name, each in loaded.items() if not name.startswith("__")})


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
            record |= {f"{stem}_{place}": each for place, each in enumerate(value, 1)}
        else:
            record[name] = value
    return record


def _plain(value: Any) -> Any:
    """As JSON would hold it. MATLAB keeps whole numbers as doubles, and no value as [] or NaN."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in dotted(value).items()}
    if isinstance(value, list):
        return list(map(_plain, value)) or None
    if isinstance(value, float) and not math.isnan(value):
        return int(value) if value.is_integer() else value
    return value if isinstance(value, str | int) else None
