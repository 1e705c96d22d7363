"""Call a library's reader in another process, for formats where a bad file can crash it."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from cogtransfer.core.errors import InputError

MOST_MEMORY = 4_000_000_000  # bytes; about twice what the largest file within our limits needs

Content = TypeVar("Content")


def read_isolated(read: Callable[[Path], Content], path: Path, if_crashed: str) -> Content:
    """Return `read(path)`. An error comes back as a ValueError, and a crash is refused."""
    # Each thread of OpenBLAS would count against the cap on memory.
    environment = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
    command, request = [sys.executable, "-P", "-m", __name__], pickle.dumps((read, path))
    child = subprocess.run(
        command, input=request, capture_output=True, env=os.environ | environment
    )
    if child.returncode:
        raise InputError(if_crashed)
    answer: Content | ValueError = pickle.loads(child.stdout)
    if isinstance(answer, ValueError):
        raise answer
    return answer


if __name__ == "__main__":
    with suppress(ImportError, ValueError):  # Windows has no cap, or there is a lower one already
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    read, path = pickle.load(sys.stdin.buffer)
    try:
        answer = read(path)
    except BaseException as error:  # a panic in Rust is not an Exception
        answer = error if isinstance(error, InputError) else ValueError(str(error) or repr(error))
    pickle.dump(answer, sys.stdout.buffer)
