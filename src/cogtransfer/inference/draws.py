"""ArviZ's checks of chains, and its file of draws."""

import re
from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import xarray as xr
from arviz_stats.base import array_stats

from cogtransfer.core.arrays import Floats
from cogtransfer.core.errors import InputError

DRAWS = ("chain", "draw")
TAILS = (0.05, 0.95)


def diagnose(draws: Floats) -> dict[str, float]:
    """R-hat and the bulk and tail effective sizes of [chain, draw]. One chain has no R-hat."""
    with np.errstate(all="ignore"):
        return {
            "r_hat": float(array_stats.rhat(draws)),
            "ess": float(array_stats.ess(draws, method="bulk")),
            "ess_tail": float(array_stats.ess(draws, method="tail", prob=TAILS)),
        }


def split_r_hat(draws: Floats) -> Floats:
    """The split R-hat of each quantity in [chain, draw, …], far quicker than that of ranks."""
    return np.asarray(array_stats.rhat(draws, chain_axis=0, draw_axis=1, method="split"))


def save_draws(path: Path, groups: Mapping[str, xr.Dataset]) -> None:
    """Write NetCDF for `arviz.from_netcdf`. Each variable's first dimensions are `DRAWS`."""
    numbered = {
        name: group.assign_coords({axis: np.arange(group.sizes[axis]) for axis in DRAWS})
        for name, group in groups.items()
    }
    xr.DataTree.from_dict(numbered).to_netcdf(path, engine="h5netcdf")


def file_stem(name: str) -> str:
    """A model's name may hold characters that a file's cannot."""
    return re.sub(r"[^\w-]+", "-", name)[:100]


def open_draws(files: Mapping[str, Callable[[Path], object]], name: str | None) -> Any:
    """What one of a command's files of draws would hold, in the form that ArviZ takes."""
    writers = {
        file.replace("posterior-", "", 1).removesuffix(".nc"): write
        for file, write in files.items()
        if file.endswith(".nc")
    }
    stem = next(iter(writers)) if name is None and len(writers) == 1 else file_stem(name or "")
    if stem not in writers:
        raise InputError(f"Name one of these posteriors: {', '.join(writers)}.")
    with TemporaryDirectory() as folder:
        writers[stem](path := Path(folder) / "draws.nc")
        with xr.open_datatree(path, engine="h5netcdf") as opened:
            tree = opened.load()
    # Before its version 1, ArviZ has a class of its own.
    convert = find_spec("arviz") and getattr(import_module("arviz"), "from_datatree", None)
    return convert(tree) if convert else tree
