"""The user's cache folder. Whatever state it is in, the worst that follows is work done again."""

import contextlib
import hashlib
import os
import pickle
import time
import uuid
from pathlib import Path
from typing import Any

import platformdirs

KEPT_FOR_SECONDS = 30 * 24 * 3600  # since it was last used
CHECKSUM_BYTES = 32


def cache_folder() -> Path:
    given = os.environ.get("COGTRANSFER_CACHE_DIR")
    return Path(given or platformdirs.user_cache_dir("cogtransfer"))


def load(path: Path) -> Any:
    """What was saved there, or None. Damaged machine code would crash, so it is checked first."""
    try:
        saved = path.read_bytes()
        checksum, content = saved[:CHECKSUM_BYTES], saved[CHECKSUM_BYTES:]
        if hashlib.sha256(content).digest() != checksum:
            return None
        with contextlib.suppress(OSError):
            os.utime(path)
        return pickle.loads(content)
    except Exception:  # unpickling imports modules, which may be gone or may raise anything
        return None


def save(path: Path, thing: object) -> None:
    """The whole file, or none if there is no room or no permission."""
    content, partial = pickle.dumps(thing), path.with_suffix(f".{uuid.uuid4().hex}")
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        try:
            partial.write_bytes(hashlib.sha256(content).digest() + content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def remove_unused(folder: Path) -> None:
    with contextlib.suppress(OSError):
        for path in folder.iterdir():
            if path.stat().st_mtime < time.time() - KEPT_FOR_SECONDS:
                path.unlink()
