"""Read the matrices, vectors and structs in a MATLAB file as records, one a row."""

import math
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from cogtransfer.core.errors import InputError
from cogtransfer.core.table import within_limit
from cogtransfer.files.limits import MOST_MATLAB_BYTES, MOST_MATLAB_VALUES, check_shape
from cogtransfer.files.text import check_file

Record = dict[str, Any]

# Some damage makes SciPy crash the whole process, so another process goes first.
TRY_APART = f"""
import math, sys, scipy.io
size = sum(math.prod(shape) for _, shape, _ in scipy.io.whosmat(sys.argv[1], appendmat=False))
if size <= {MOST_MATLAB_VALUES}:
    scipy.io.loadmat(sys.argv[1], appendmat=False, simplify_cells=True)
print(size)
"""


def read_matlab(path: Path, wanted: str | None) -> list[Record]:
    """`wanted` names a variable with one row a trial, if their lengths differ."""
    from scipy.io import loadmat

    check_file(path, MOST_MATLAB_BYTES)
    trial = subprocess.run([sys.executable, "-P", "-c", TRY_APART, path], capture_output=True)
    if trial.returncode:
        raise InputError(
            f"{path} is damaged, or is a kind of MATLAB file that is not read. In MATLAB, save it "
            "with save(name, '-v7') and not as version 7.3, or use writetable for a CSV file."
        )
    within_limit(path, "values", int(trial.stdout), MOST_MATLAB_VALUES)
    loaded = loadmat(str(path), appendmat=False, simplify_cells=True)
    variables = {name: each for name, each in loaded.items() if not name.startswith("__")}
    return _records(path, _plain(variables), wanted)


def _flat(struct: Record, prefix: str = "") -> Record:
    fields: Record = {}
    for name, value in struct.items():
        fields |= (
            _flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
        )
    return fields


def _records(path: Path, fields: Record, wanted: str | None) -> list[Record]:
    arrays = {name: each for name, each in fields.items() if isinstance(each, list)}
    shared = {name: each for name, each in fields.items() if name not in arrays}
    lengths = {len(arrays[wanted])} if wanted in arrays else set(map(len, arrays.values()))
    if len(lengths) != 1 or (wanted and wanted not in arrays):
        sizes = ", ".join(f"{name} ({len(each):,} rows)" for name, each in arrays.items())
        raise InputError(
            f"{path} has {sizes[:500] or 'no matrix, vector or struct array'}. Name a variable "
            'with one row a trial in a mapping, under [file], as table = "…". Save a MATLAB '
            "table with writetable."
        )
    [length] = lengths
    arrays = {name: each for name, each in arrays.items() if len(each) == length}
    rows = [shared.copy() for _ in range(length)]
    for name, values in arrays.items():
        check_shape(path, length, len(rows[0]), MOST_MATLAB_VALUES)
        for row, value in zip(rows, values, strict=True):
            if isinstance(value, dict):
                row |= value
            elif isinstance(value, list):
                stem = name if len(arrays) > 1 else "column"
                row |= {f"{stem}_{place}": each for place, each in enumerate(value, 1)}
            else:
                row[name] = value
    return rows


def _plain(value: Any) -> Any:
    """As JSON would hold it. MATLAB keeps whole numbers as doubles, and no value as [] or NaN."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in _flat(value).items()}
    if isinstance(value, list):
        return list(map(_plain, value)) or None
    if isinstance(value, float):
        return None if math.isnan(value) else int(value) if value.is_integer() else value
    return value if isinstance(value, str | int) else None
