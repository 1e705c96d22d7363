"""Call a library's reader in another process, for formats where a bad file can crash it."""

import os
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from cogtransfer.core.errors import InputError

MOST_MEMORY = 4_000_000_000  # bytes; about twice what the largest file within our limits needs
# Each thread of OpenBLAS would count against that cap, and a user's own random.py must not load.
ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "PYTHONSAFEPATH": "1"}

Content = TypeVar("Content")


def read_isolated(read: Callable[[Path], Content], path: Path, if_crashed: str) -> Content:
    """Return `read(path)`. An error comes back as a ValueError, and a crash is refused."""
    from unittest.mock import patch

    # Python's own pool would run the user's script again. This one also serves file after file.
    from loky import get_reusable_executor

    with patch.dict(os.environ, ENVIRONMENT):  # for the processes that loky starts beside it
        pool = get_reusable_executor(max_workers=1, initializer=_start_worker, env=ENVIRONMENT)
        reading = pool.submit(_read, read, path, Path.cwd())
    try:
        content: Content = reading.result()
    except BrokenProcessPool:
        raise InputError(if_crashed) from None
    return content


def _start_worker() -> None:
    """Cap the memory, and hide what a library prints as it reads or crashes."""
    with suppress(ImportError, ValueError):  # Windows has no cap, or there is a lower one already
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)


def _read(read: Callable[[Path], Content], path: Path, folder: Path) -> Content:
    os.chdir(folder)  # the caller may have moved since this process started
    try:
        return read(path)
    except InputError:
        raise
    except BaseException as error:  # a panic in Rust is not an Exception
        raise ValueError(str(error) or repr(error)) from None
