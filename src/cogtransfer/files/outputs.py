"""The files that one run of a command writes.

A command replaces a file only if a run.json beside it shows that the same command wrote it, just as
it is now. It never replaces an input, and writes all of its files or none. A results folder has
one run.json, and a file that is named on its own has a hidden one.
"""

import hashlib
import json
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from cogtransfer.core.errors import InputError
from cogtransfer.files.atomic import draft_beside, flush_to_disk

MANIFEST = "run.json"


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Outputs:
    """Write each file to its `draft`, then commit them all. Always `discard` afterwards."""

    def __init__(self, command: str) -> None:
        self.command = command
        self.inputs: list[Path] = []
        self._drafts: dict[Path, Path] = {}  # by the place where each will go
        self._scratch: list[Path] = []
        self._new_folders: list[Path] = []

    def draft(self, path: Path) -> Path:
        """A temporary place to write, which is moved to `path` on commit."""
        if path.is_dir():
            raise InputError(f"{path} is a folder, but a file must go here. Choose another name.")
        # Letter case does not tell files apart on Windows or macOS.
        if str(path.resolve()).casefold() in (str(other).casefold() for other in self._drafts):
            raise InputError(f"{path} is named twice. Give each file a name of its own.")
        path = path.resolve()  # a link is written through, not replaced
        self._new_folders += [folder for folder in reversed(path.parents) if not folder.exists()]
        path.parent.mkdir(parents=True, exist_ok=True)
        self._drafts[path] = self._scratch_beside(path)
        return self._drafts[path]

    def commit_files(self) -> None:
        """Move in files that the user named one by one."""
        for path in list(self._drafts):
            self._draft_manifest(path.with_name(f".{path.name}.{MANIFEST}"), [path.name], {})
        self._move_into_place([])

    def prefix(self, folder: Path) -> str:
        """A prefix for the report and run.json, if another command has written those here."""
        owner = _read_manifest(folder / MANIFEST).get("command", self.command)
        prefix = f"{self.command}-"
        return prefix if owner != self.command or (folder / (prefix + MANIFEST)).exists() else ""

    def commit_folder(self, folder: Path, names: Iterable[str], run: Mapping[str, Any]) -> None:
        """Move in a results folder's files, and remove the others that the earlier run wrote."""
        earlier = self._draft_manifest(folder / (self.prefix(folder) + MANIFEST), names, run)
        self._move_into_place(
            [path for path in earlier - self._drafts.keys() if not self._is_input(path)]
        )

    def discard(self) -> None:
        """Remove the drafts and backups, and any new folder that stayed empty."""
        for path in self._scratch:
            path.unlink(missing_ok=True)
        for folder in reversed(self._new_folders):
            with suppress(OSError):  # it holds results
                folder.rmdir()

    def _scratch_beside(self, path: Path) -> Path:
        self._scratch.append(draft_beside(path))
        return self._scratch[-1]

    def _is_input(self, path: Path) -> bool:
        return path.exists() and any(
            source.exists() and source.samefile(path) for source in self.inputs
        )

    def _draft_manifest(
        self, manifest: Path, names: Iterable[str], run: Mapping[str, Any]
    ) -> set[Path]:
        """Draft the run.json for these files, and return the files of the earlier run.

        It refuses to replace an input, or a file that this command did not write.
        """
        earlier = _unchanged_files(manifest, self.command)
        paths = {name: (manifest.parent / name).resolve() for name in sorted(names)}
        digests = {name: sha256(self._drafts[path]) for name, path in paths.items()}
        for name, path in paths.items():
            if self._is_input(path):
                raise InputError(f"--out would overwrite the input {path}. Choose another name.")
            if _has_content(path) and path not in earlier and sha256(path) != digests[name]:
                raise self._overwrite_error(path)
        if _has_content(manifest) and not _read_manifest(manifest):
            raise self._overwrite_error(manifest)
        record = {**run, "command": self.command, "files": list(digests), "sha256": digests}
        self.draft(manifest).write_text(json.dumps(record, indent=2, default=str) + "\n")
        return earlier

    def _overwrite_error(self, path: Path) -> InputError:
        return InputError(
            f"{path} exists, and is not as `cogtransfer {self.command}` wrote it, so nothing was "
            "written. Move it away, or choose another name."
        )

    def _move_into_place(self, stale: list[Path]) -> None:
        """Move the drafts in and remove the `stale` files. If any step fails, undo the others."""
        for draft in self._drafts.values():
            flush_to_disk(draft)
        steps = [*stale, *self._drafts]
        backups = {path: self._scratch_beside(path) for path in steps[:-1] if path.exists()}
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


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _read_manifest(path: Path) -> dict[str, Any]:
    """What a run.json of ours holds. Any other file counts as empty."""
    with suppress(OSError, ValueError):
        run = json.loads(path.read_bytes())
        if isinstance(run, dict) and "command" in run and isinstance(run.get("files"), list):
            return run
    return {}


def _unchanged_files(manifest: Path, command: str) -> set[Path]:
    """The files that a run.json lists as this command's, if nobody has changed them since."""
    run, folder = _read_manifest(manifest), manifest.parent.resolve()
    digests = run.get("sha256", {}) if run.get("command") == command else {}
    paths = {(folder / name).resolve(): digest for name, digest in digests.items()}
    return {
        path
        for path, digest in paths.items()
        if path.is_relative_to(folder) and path.is_file() and sha256(path) == digest
    }
