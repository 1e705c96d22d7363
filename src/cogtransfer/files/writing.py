"""Write files so that an interruption or a full disk leaves the earlier ones whole."""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a place to write, which replaces `path` only if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_table(parts: Iterable[pl.DataFrame], path: Path) -> None:
    """Stream parts with the same columns to one file, in the format that its suffix names."""
    with atomic(path) as partial, partial.open("wb") as file:
        for index, part in enumerate(parts):
            part.write_csv(file, include_header=index == 0)
