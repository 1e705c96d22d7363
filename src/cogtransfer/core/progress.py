"""Say what long work is doing: with bars on a terminal, and in plain lines in a log or notebook."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, partial
from typing import Any

SHORTEST_PAUSE = 5.0  # seconds between lines, so that quick work says nothing
PAUSE_SHARE = 0.1  # of the time so far, so that hours of work take only dozens of lines


@dataclass(eq=False)
class _Step:
    label: str
    total: int | None
    done: int = 0

    def advance(self) -> None:
        self.done += 1

    def __str__(self) -> str:
        return f"{self.label}: {self.done} of {self.total} done" if self.total else self.label


_under_way: list[_Step] = []
_DRAWING = threading.Lock()


@contextmanager
def doing(label: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Name the work in the block. Call what it gives when each of `total` parts is done."""
    stream = getattr(sys.stderr, "rich_proxied_file", sys.stderr)  # a bar stands in for it
    if stream.isatty() and _bars().console.is_interactive:
        with _bar(label, total) as advance:
            yield advance
        return
    _under_way.append(step := _Step(label, total))
    try:
        yield step.advance
    finally:
        _under_way.remove(step)


@contextmanager
def logged() -> Iterator[None]:
    """From time to time during the block, write what is under way to standard error."""
    start, is_over = time.monotonic(), threading.Event()

    def write_lines() -> None:
        elapsed = 0.0
        while not is_over.wait(max(SHORTEST_PAUSE, PAUSE_SHARE * elapsed)):
            elapsed = time.monotonic() - start
            if steps := ". ".join(dict.fromkeys(map(str, _under_way.copy()))):
                print(f"[{timedelta(seconds=round(elapsed))}] {steps}", file=sys.stderr, flush=True)

    writer = threading.Thread(target=write_lines, daemon=True)
    writer.start()
    try:
        yield
    finally:
        is_over.set()
        writer.join()


@contextmanager
def _bar(label: str, total: int | None) -> Iterator[Callable[[], None]]:
    from rich.markup import escape

    with _DRAWING:
        bars = _bars()
        task = bars.add_task(escape(label), total=total)
        bars.start()
    try:
        yield partial(bars.advance, task)
    finally:
        with _DRAWING:
            bars.remove_task(task)
            if not bars.tasks:
                bars.stop()


@cache
def _bars() -> Any:
    """One display for all steps, since a model is compiled while its fit's bar is up."""
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(stderr=True), transient=True)
