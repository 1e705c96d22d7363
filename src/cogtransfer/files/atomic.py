"""Write files so that an interruption or a full disk leaves the earlier ones whole."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a place to write, which replaces `path` only if the block ends without an error."""
    path = path.resolve()  # a link is written through, not replaced
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_beside(path)
    try:
        yield draft
        flush_to_disk(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def draft_beside(path: Path) -> Path:
    """A new name in the same folder, from which a file can be moved to `path` in one step."""
    return path.with_name(f".partial-{uuid.uuid4().hex}{path.suffix}")


def flush_to_disk(path: Path) -> None:
    with path.open("ab") as file:
        os.fsync(file.fileno())  # some file systems only now report a full disk
