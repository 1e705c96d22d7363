"""Find the installed task families without loading any, so that `--help` needs no Numba."""

import functools
import pkgutil
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from cogtransfer.core.errors import InputError

GROUP = "cogtransfer.families"


@functools.cache
def installed_families() -> dict[str, EntryPoint]:
    """Those of other packages, after one for each folder in our own `families`."""
    folders = pkgutil.iter_modules([str(Path(__file__).parents[1] / "families")])
    own = [
        EntryPoint(folder.name, f"{GROUP}.{folder.name}.family:FAMILY", GROUP) for folder in folders
    ]
    found: dict[str, EntryPoint] = {}
    for point in [*own, *entry_points(group=GROUP)]:
        if found.setdefault(point.name, point).value != point.value:
            raise InputError(f"Two packages have a task family '{point.name}'. Uninstall one.")
    return found
