"""Time a whole process, on one core or more."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"], "1")
BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}  # it is kept, as for any installed package


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


def python(*arguments, executable=sys.executable):
    start = time.perf_counter()
    process = subprocess.Popen(
        [executable, *map(str, arguments)],
        env=os.environ | ONE_THREAD | BYTECODE,
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {arguments}")
    return Cost(
        usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024
    )


def command(*arguments):
    return python("-m", "cogtransfer", *arguments)
