"""Finished chunks of work, kept on disk so that an interrupted run can resume."""

import contextlib
import functools
import hashlib
import pickle
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from cogtransfer.core import cache
from cogtransfer.core.discovery import installed_families
from cogtransfer.core.engine.agent import fingerprint
from cogtransfer.core.jit.fingerprints import digest
from cogtransfer.core.model import Model


@functools.cache
def _code_digest(packages: frozenset[str]) -> bytes:
    """Of the families' packages, ours among them, and of the modules beside a plug-in's."""
    files = set(Path(__file__).parents[2].rglob("*.py"))
    for spec in filter(None, map(find_spec, packages - {"cogtransfer"})):
        for place in map(Path, spec.submodule_search_locations or [spec.origin or ""]):
            files |= {*place.rglob("*.py"), *place.parent.glob("*.py")}
    code = [file.read_bytes() for file in sorted(files) if file.is_file()]
    return hashlib.sha256(b"".join(code) + np.__version__.encode()).digest()


class _Describer(pickle.Pickler):
    """Writes models and designs by their content, which is the same in every process."""

    models: dict[Model, str]

    def persistent_id(self, thing: object) -> str | bytes | None:
        if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:  # pickling is far slower
            return f"{thing.dtype.str}{thing.shape}".encode() + thing.tobytes()
        if isinstance(thing, Model):
            if thing not in self.models:
                people = thing.population and thing.population.values.tobytes()
                terms = [term.name for term in thing.terms], thing.effects, thing.inputs
                declared = thing.name, thing.parameters, thing.learning_ignores, terms
                self.models[thing] = digest(fingerprint(thing), declared, people)
            return self.models[thing]
        dump = getattr(thing, "model_dump_json", None)
        return dump() if dump and not isinstance(thing, type) else None


class Checkpoints:
    """A chunk's key covers its inputs and the code of every family, so a stale one is never found.

    They live in the user's own cache, never beside results that might come from someone else.
    """

    def __init__(self) -> None:
        self.folder = cache.cache_folder() / "chunks"
        self._used: list[Path] = []
        self._models: dict[Model, str] = {}

    def place(self, work: object) -> Path:
        packages = (point.module.partition(".")[0] for point in installed_families().values())
        key = hashlib.sha256(_code_digest(frozenset(packages)))
        describer = _Describer(SimpleNamespace(write=key.update), protocol=5)
        describer.fast = True  # whether two equal objects are one object must not matter
        describer.models = self._models
        describer.dump(work)
        self._used.append(self.folder / key.hexdigest())
        return self._used[-1]

    def clear(self) -> None:
        """Remove this run's chunks, and any that were abandoned long ago."""
        with contextlib.suppress(OSError):
            for place in self._used:
                place.unlink(missing_ok=True)
        cache.remove_unused(self.folder)
