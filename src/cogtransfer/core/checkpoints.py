"""Finished chunks of work, kept on disk so that an interrupted run can resume."""

import contextlib
import functools
import hashlib
import os
import pickle
import time
import uuid
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import platformdirs

from cogtransfer.core.agent import fingerprint
from cogtransfer.core.fingerprints import digest
from cogtransfer.core.model import Model

KEPT_FOR_SECONDS = 30 * 24 * 3600


def cache_folder() -> Path:
    given = os.environ.get("COGTRANSFER_CACHE_DIR")
    return Path(given or platformdirs.user_cache_dir("cogtransfer"))


@functools.cache
def _package_digest() -> bytes:
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files)) + np.__version__.encode()).digest()


class _Describer(pickle.Pickler):
    """Writes models and designs by their content, which is the same in every process."""

    models: dict[Model, str]

    def persistent_id(self, thing: object) -> str | bytes | None:
        if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:  # pickling is far slower
            return f"{thing.dtype.str}{thing.shape}".encode() + thing.tobytes()
        if isinstance(thing, Model):
            if thing not in self.models:
                people = thing.population and thing.population.values.tobytes()
                self.models[thing] = digest(
                    fingerprint(thing), thing.name, thing.parameters, thing.learning_ignores, people
                )
            return self.models[thing]
        dump = getattr(thing, "model_dump_json", None)
        return dump() if dump and not isinstance(thing, type) else None


class Checkpoints:
    """A chunk's key covers its inputs and all of our code, so a stale one is never found.

    They live in the user's own cache, never beside results that might come from someone else.
    """

    def __init__(self) -> None:
        self.folder = cache_folder() / "chunks"
        self._used: list[Path] = []
        self._models: dict[Model, str] = {}

    def place(self, work: object) -> Path:
        key = hashlib.sha256(_package_digest())
        describer = _Describer(SimpleNamespace(write=key.update), protocol=5)
        describer.fast = True  # whether two equal objects are one object must not matter
        describer.models = self._models
        describer.dump(work)
        self._used.append(self.folder / key.hexdigest())
        return self._used[-1]

    @staticmethod
    def load(place: Path) -> Any:
        """The kept result, or None."""
        try:
            return pickle.loads(place.read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            return None

    def save(self, place: Path, result: object) -> None:
        self._used.append(partial := place.with_suffix(f".{uuid.uuid4().hex}"))
        with contextlib.suppress(OSError):  # without room, the run only loses the means to resume
            self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            partial.write_bytes(pickle.dumps(result))
            partial.replace(place)

    def clear(self) -> None:
        """Remove this run's chunks, and any that were abandoned long ago."""
        with contextlib.suppress(OSError):
            for place in self._used:
                place.unlink(missing_ok=True)
            for place in self.folder.iterdir():
                if place.stat().st_mtime < time.time() - KEPT_FOR_SECONDS:
                    place.unlink()
