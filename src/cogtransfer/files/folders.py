"""A folder of results, which changes only once all of its new files are written."""

import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cogtransfer.engine.errors import InputError

MANIFEST = "run.json"


def check_folder(out: Path) -> None:
    """Refuse a place that cannot be written to, before any long work is done."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, but --out must name a folder here.")


@contextmanager
def results_folder(out: Path, run: dict[str, Any], keep: Sequence[Path] = ()) -> Iterator[Path]:
    """Yield a staging folder. Its files then move to `out`, and an earlier run's leftovers go.

    Files in `keep`, which are this run's inputs, are never removed.
    """
    out.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=".partial-", dir=out))
    try:
        yield staging
        names = sorted(path.relative_to(staging) for path in staging.rglob("*") if path.is_file())
        manifest = run | {"files": [name.as_posix() for name in names]}
        (staging / MANIFEST).write_text(json.dumps(manifest, indent=2, default=str) + "\n")
        stale = _earlier_files(out) - {out / name for name in names}
        for name in [*names, Path(MANIFEST)]:
            (out / name).parent.mkdir(exist_ok=True)
            (staging / name).replace(out / name)
        for path in stale:
            if path.resolve() not in map(Path.resolve, keep):
                path.unlink(missing_ok=True)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _earlier_files(out: Path) -> set[Path]:
    try:
        paths = {out / name for name in json.loads((out / MANIFEST).read_text())["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        return set()
    return {path for path in paths if path.resolve().is_relative_to(out.resolve())}
