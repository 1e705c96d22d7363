"""The files that one run of a command writes.

A command replaces only what an earlier run of the same command wrote, never an input, and all of
its files or none. A results folder says in its run.json which files are whose. For a table that
is named on its own, a receipt is kept in the user's cache.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from cogtransfer.core.cache import cache_folder
from cogtransfer.core.errors import InputError
from cogtransfer.files.reading import read_table
from cogtransfer.files.writing import draft_beside, flush_to_disk

MANIFEST = "run.json"


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Outputs:
    """Write each file at its `draft`, then `commit`. Whatever happens, `discard` afterwards."""

    def __init__(self, command: str) -> None:
        self.command = command
        self.inputs: list[Path] = []
        self._drafts: dict[Path, Path] = {}  # by the place where each will go
        self._scratch: list[Path] = []
        self._new_folders: list[Path] = []

    def draft(self, path: Path) -> Path:
        """A place to write, beside `path`."""
        if path.is_dir():
            raise InputError(f"{path} is a folder, but a file must go here. Choose another name.")
        # Letter case does not tell files apart on Windows or macOS.
        if str(path.resolve()).casefold() in (str(each).casefold() for each in self._drafts):
            raise InputError(f"{path} is named twice. Give each file a name of its own.")
        path = path.resolve()  # a link is written through, not replaced
        self._new_folders += [each for each in reversed(path.parents) if not each.exists()]
        path.parent.mkdir(parents=True, exist_ok=True)
        self._drafts[path] = self._beside(path)
        return self._drafts[path]

    def commit_files(self) -> None:
        """Move in files that the user named one by one, and keep a receipt for each."""
        self._refuse_inputs()
        for path, draft in self._drafts.items():
            if path.exists() and path.stat().st_size and not self._wrote(path, draft):
                raise self._not_ours(path, "choose another name")
        self._swap([])
        for path in self._drafts:
            with suppress(OSError):  # without a receipt, the next run goes by the columns
                _receipt(path).parent.mkdir(parents=True, exist_ok=True)
                _receipt(path).write_text(f"{self.command} {sha256(path)}")

    def prefix(self, folder: Path) -> str:
        """What starts the names of the report and run.json, if another command has those."""
        owner = _read_manifest(folder / MANIFEST).get("command", self.command)
        own = f"{self.command}-"
        return own if owner != self.command or (folder / (own + MANIFEST)).exists() else ""

    def commit_folder(self, folder: Path, names: Iterable[str], run: Mapping[str, Any]) -> None:
        """Move in a results folder's files, and remove the others that the earlier run wrote."""
        manifest = folder / (self.prefix(folder) + MANIFEST)
        earlier = _unchanged_files(manifest)
        self._refuse_inputs()
        for path in [*self._drafts, manifest.resolve()]:
            if path.exists() and path not in earlier:
                raise self._not_ours(path, "choose another --out")
        digests = {name: sha256(self._drafts[(folder / name).resolve()]) for name in sorted(names)}
        record = {**run, "files": list(digests), "sha256": digests}
        self.draft(manifest).write_text(json.dumps(record, indent=2, default=str) + "\n")
        self._swap([path for path in earlier - self._drafts.keys() if not self._is_input(path)])

    def discard(self) -> None:
        for path in self._scratch:
            path.unlink(missing_ok=True)
        for folder in reversed(self._new_folders):
            with suppress(OSError):  # it holds results
                folder.rmdir()

    def _beside(self, path: Path) -> Path:
        self._scratch.append(draft_beside(path))
        return self._scratch[-1]

    def _is_input(self, path: Path) -> bool:
        return path.exists() and any(each.exists() and each.samefile(path) for each in self.inputs)

    def _refuse_inputs(self) -> None:
        for path in filter(self._is_input, self._drafts):
            raise InputError(f"--out would overwrite the input {path}. Choose another name.")

    def _not_ours(self, path: Path, remedy: str) -> InputError:
        return InputError(
            f"{path} exists, and is not as `cogtransfer {self.command}` wrote it, so nothing was "
            f"written. Move it away, or {remedy}."
        )

    def _wrote(self, path: Path, draft: Path) -> bool:
        """Whether the file at `path` is as an earlier run of this command left it."""
        if _receipt(path).is_file():
            return _receipt(path).read_text() == f"{self.command} {sha256(path)}"
        # A file from another machine or release has no receipt, but it has this command's columns.
        # Those of an import prove nothing, since a table typed by hand has them too.
        if sha256(path) == sha256(draft):
            return True
        with suppress(InputError):
            return self.command != "import" and _titles(path) == _titles(draft)
        return False

    def _swap(self, stale: list[Path]) -> None:
        """Move the drafts in and remove the `stale` files. If any step fails, undo the others."""
        for draft in self._drafts.values():
            flush_to_disk(draft)
        steps = [*stale, *self._drafts]
        backups = {path: self._beside(path) for path in steps[:-1] if path.exists()}
        for path, backup in backups.items():
            shutil.copy2(path, backup)
        done = []
        try:
            for path in steps:
                if path in self._drafts:
                    self._drafts[path].replace(path)
                else:
                    path.unlink()
                done.append(path)
        except BaseException:
            for path in done:
                if path in backups:
                    self._scratch.remove(backups[path])  # never deleted, even if this fails too
                    backups[path].replace(path)
                else:
                    path.unlink()
            raise


def _receipt(path: Path) -> Path:
    return cache_folder() / "written" / hashlib.sha256(os.fsencode(path)).hexdigest()


def _titles(path: Path) -> list[str]:
    return list(read_table(path).titles.values())


def _read_manifest(path: Path) -> dict[str, Any]:
    """What a run.json of ours holds. Any other file counts as empty."""
    with suppress(OSError, ValueError):
        run = json.loads(path.read_bytes())
        if isinstance(run, dict) and "command" in run and isinstance(run.get("files"), list):
            return run
    return {}


def _unchanged_files(manifest: Path) -> set[Path]:
    """The manifest, and those of its files that nobody has changed since."""
    run, folder = _read_manifest(manifest), manifest.parent.resolve()
    found = {manifest.resolve()} if run else set()
    for name in run.get("files", ()):
        path = (folder / str(name)).resolve()
        if path.is_relative_to(folder) and path.is_file():
            digest = sha256(path)
            if run.get("sha256", {}).get(name, digest) == digest:  # older runs kept no digests
                found.add(path)
    return found
