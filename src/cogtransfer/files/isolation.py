"""Call a library's reader in another process, for formats where a bad file can crash it."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

from cogtransfer.core.errors import InputError

MOST_MEMORY = 4_000_000_000  # bytes; about twice what the largest file within our limits needs

Content = TypeVar("Content")


class _Reader:
    """A process that starts with the first file, and reads one file after another."""

    process: Any = None

    def read(self, read: Callable[[Path], Any], path: Path) -> Any:
        if self.process is None:
            # Each thread of OpenBLAS would count against the cap on memory.
            paths = os.pathsep.join(map(str, sys.path))
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"},
            )
        pickle.dump((read, path), self.process.stdin)
        self.process.stdin.flush()
        return pickle.load(self.process.stdout)

    def close(self) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None


_shared: ContextVar[_Reader | None] = ContextVar("reader", default=None)


@contextmanager
def one_reader() -> Iterator[_Reader]:
    """Files that are read inside this block share a process, which takes a second to start."""
    if reader := _shared.get():
        yield reader
        return
    token = _shared.set(reader := _Reader())
    try:
        yield reader
    finally:
        _shared.reset(token)
        reader.close()


def read_isolated(read: Callable[[Path], Content], path: Path, if_crashed: str) -> Content:
    """Return `read(path)`. An error comes back as a ValueError, and a crash is refused."""
    with one_reader() as reader:
        try:
            answer: Content | ValueError = reader.read(read, path)
        except (EOFError, OSError, pickle.UnpicklingError):
            reader.close()
            raise InputError(if_crashed) from None
    if isinstance(answer, ValueError):
        raise answer
    return answer


if __name__ == "__main__":
    with suppress(ImportError, ValueError):  # Windows has no cap, or there is a lower one already
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    answers, sys.stdout = sys.stdout.buffer, sys.stderr  # a library may print
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        read, path = pickle.load(sys.stdin.buffer)
        try:
            answer = read(path)
        except InputError as error:
            answer = error
        except BaseException as error:  # a panic in Rust is not an Exception
            answer = ValueError(str(error) or repr(error))
        pickle.dump(answer, answers)
        answers.flush()
