"""Do the database work of all waiting requests in one go, so that a crowd builds no queue."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

from cogtransfer.server.store.database import UNAVAILABLE

Item = TypeVar("Item")
Answer = TypeVar("Answer")

LARGEST_BATCH = 100


class Batcher(Generic[Item, Answer]):
    """Calls `work` in one thread, on all waiting items. It must answer all, or change nothing."""

    def __init__(self, work: Callable[[Sequence[Item]], Sequence[Answer]]) -> None:
        self._work, self._thread = work, ThreadPoolExecutor(1)
        self._waiting: list[tuple[Item, asyncio.Future[Answer | Exception]]] = []
        self._task: asyncio.Task[None] | None = None

    async def __call__(self, item: Item) -> Answer:
        outcome: asyncio.Future[Answer | Exception] = asyncio.Future()
        self._waiting.append((item, outcome))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())
        if isinstance(answer := await asyncio.shield(outcome), Exception):
            raise answer
        return answer

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:LARGEST_BATCH], self._waiting[LARGEST_BATCH:]
            attempt = self._thread.submit(self._attempt, [item for item, _ in batch])
            for (_, outcome), answer in zip(batch, await asyncio.wrap_future(attempt), strict=True):
                outcome.set_result(answer)

    def _attempt(self, items: Sequence[Item]) -> Sequence[Answer | Exception]:
        try:
            return self._work(items)
        except Exception as error:  # each caller raises it
            if len(items) == 1 or isinstance(error, UNAVAILABLE):
                return [error] * len(items)
        return [self._attempt([item])[0] for item in items]  # so that one item fails no other
