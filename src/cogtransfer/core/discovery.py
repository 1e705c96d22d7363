"""Find the installed task families without loading any, so that `--help` needs no Numba."""

import functools
from importlib.metadata import EntryPoint, entry_points

from cogtransfer.core.errors import InputError

GROUP = "cogtransfer.families"
BUILT_IN = "bandit", "gridworld", "multistep"


@functools.cache
def installed_families() -> dict[str, EntryPoint]:
    """The built-in families, and then those of other packages."""
    built_in = [EntryPoint(name, f"cogtransfer.{name}.family:FAMILY", GROUP) for name in BUILT_IN]
    found: dict[str, EntryPoint] = {}
    for point in [*built_in, *entry_points(group=GROUP)]:
        if found.setdefault(point.name, point).value != point.value:
            raise InputError(f"Two packages have a task family '{point.name}'. Uninstall one.")
    return found
