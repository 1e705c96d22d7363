"""ArviZ's checks of chains, and its file of draws."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import xarray as xr
from arviz_stats.base import array_stats

from cogtransfer.core.arrays import Floats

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
