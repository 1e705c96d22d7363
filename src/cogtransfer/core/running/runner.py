"""Run chunks of work on this machine's cores or on a Dask cluster, with results in order.

How work is cut into chunks never depends on where it runs, so neither does any result.
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import polars as pl

from cogtransfer.core import cache
from cogtransfer.core.errors import InputError, require_extra
from cogtransfer.core.progress import doing, logged
from cogtransfer.core.running.checkpoints import Checkpoints
from cogtransfer.core.running.interrupts import safe_interrupts

Chunk = TypeVar("Chunk")
Answer = TypeVar("Answer")

MOST_JOBS = 1024


class Runner:
    """Use it in a `with` block. Kept chunks are removed when the block ends without an error."""

    def __init__(self, jobs: int | None = 1, scheduler: str | None = None) -> None:
        if jobs is not None and not 1 <= jobs <= MOST_JOBS:
            raise InputError(f"--jobs must be from 1 to {MOST_JOBS}, not {jobs}.")
        self.jobs = jobs or _cores()
        self.resumed = 0  # chunks that an earlier run had finished
        self._scheduler = scheduler
        self._client: Any = None
        self._pool: ThreadPoolExecutor | None = None
        self._checkpoints = Checkpoints()
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        if self._scheduler:
            self._client = self._stack.enter_context(_connect(self._scheduler))
        else:
            # Polars loads NumPy on first use, and fails if two threads make it do so at once.
            pl.Series(np.empty(0))
            # Threads are enough: compiled code releases the interpreter's lock. Even one job gets
            # a thread, since the main one cannot take Ctrl-C while it is in compiled code.
            self._pool = ThreadPoolExecutor(self.jobs)
            self._stack.callback(self._pool.shutdown, cancel_futures=True)
        self._stack.enter_context(safe_interrupts())
        self._stack.enter_context(logged())
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self._stack.close()
        if error is None:
            self._checkpoints.clear()

    def map(
        self,
        function: Callable[[Chunk], Answer],
        chunks: Sequence[Chunk],
        label: str,
        keep: bool = True,
    ) -> Iterator[Answer]:
        """Only a few chunks run ahead of the caller, so memory does not grow with their number."""
        # A notebook keeps a failed caller's traceback, which would keep its progress bar up.
        return self._stack.enter_context(closing(self._answers(function, chunks, label, keep)))

    def _answers(
        self, function: Callable[[Chunk], Answer], chunks: Sequence[Chunk], label: str, keep: bool
    ) -> Generator[Answer, None, None]:
        waiting: deque[tuple[Path | None, Callable[[], Answer]]] = deque()
        with doing(label, len(chunks)) as advance:
            for index, chunk in enumerate(chunks, 1):
                place = self._checkpoints.place((function, chunk)) if keep else None
                kept = cache.load(place) if place else None
                if kept is None:
                    waiting.append((place, self._submit(function, chunk)))
                else:
                    self.resumed += 1
                    waiting.append((None, _finished(kept).result))
                while waiting and (len(waiting) > self._window(keep) or index == len(chunks)):
                    place, result = waiting.popleft()
                    answer = result()
                    if place:
                        cache.save(place, answer)
                    advance()
                    yield answer

    def _submit(self, function: Callable[[Chunk], Answer], chunk: Chunk) -> Callable[[], Answer]:
        work = partial(function, chunk)
        if self._client:
            import cloudpickle

            # As bytes, so that Dask neither rebuilds our tuples nor needs a user's model file.
            future = self._client.submit(_unpack_and_call, cloudpickle.dumps(work), pure=False)
            return partial(_remote_result, future)
        return self._pool.submit(work).result if self._pool else work

    def _window(self, small_answers: bool) -> int:
        """How many chunks may be under way: enough that no core waits for a slow one."""
        cores = sum(self._client.nthreads().values()) if self._client else self.jobs
        if not self._client and self.jobs == 1:
            return 0
        return max(cores, 1) * (8 if small_answers else 2)


def _finished(answer: Answer) -> Future[Answer]:
    future: Future[Answer] = Future()
    future.set_result(answer)
    return future


def _unpack_and_call(work: bytes) -> Any:
    import cloudpickle

    return cloudpickle.loads(work)()


def _remote_result(future: Any) -> Any:
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker as error:
        raise ChildProcessError(
            "Dask gave up on a chunk of work, since each worker that ran it died. Their logs say "
            "why; most often they need more memory or wall time. Then run the same command again "
            "to resume"
        ) from error


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _connect(address: str) -> Any:
    require_extra("cluster", "distributed")
    from distributed import Client

    try:
        return Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give "
            "the address that it prints."
        ) from error
