"""Sample a regression, and summarise its posterior with the checks of whether to trust it."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import xarray as xr

from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.running.runner import Runner
from cogtransfer.inference.draws import DRAWS, diagnose, save_draws
from cogtransfer.inference.means import highest_density
from cogtransfer.inference.regression.mixed_effects import (
    Likelihood,
    Regression,
    Sampling,
    precondition,
)
from cogtransfer.inference.regression.nuts import NutsChain, run_chain

MASS = 0.95 + 1e-9  # just over, so that an interval has the same ends as `arviz.hdi` gives
ACCEPTANCES = (0.8, 0.98)  # the second, with its smaller steps, is tried after a divergence
# The highest R-hat and lowest effective sample size that pass without a warning (Vehtari et al.,
# 2021). The standard deviations are not interpreted, so they need less precision.
TERM_LIMITS, SCALE_LIMITS = (1.01, 400), (1.05, 100)
# The bulk vouches for a mean, but only the tails for the ends of an interval.
SIZES = {"ess": "an effective sample size", "ess_tail": "a tail effective sample size"}
TABLE_SCHEMA: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(["regression", "term"], pl.String),
    **dict.fromkeys(["mean", "low", "high", "p_above", "r_hat", "ess"], pl.Float64),
    "divergences": pl.Int64,
    "ess_tail": pl.Float64,
}


@dataclass(frozen=True)
class Posterior:
    """The draws of one regression."""

    name: str
    terms: Mapping[str, Floats]  # [chain, draw]
    scales: Mapping[str, Floats]
    diverging: Flags

    def table(self) -> pl.DataFrame:
        rows = [
            {"regression": self.name, "term": name, **summarise(draws), **diagnose(draws)}
            | {"divergences": int(self.diverging.sum())}
            for name, draws in [*self.terms.items(), *self.scales.items()]
        ]
        return pl.DataFrame(rows, TABLE_SCHEMA).fill_nan(None)

    def warnings(self) -> list[str]:
        found = []
        kinds = [("a term", self.terms, TERM_LIMITS), ("an sd", self.scales, SCALE_LIMITS)]
        for kind, draws, (r_hat, ess) in kinds:
            checks = [diagnose(values) for values in draws.values()]
            if (worst := max(check["r_hat"] for check in checks)) > r_hat:
                found.append(f"{kind} has an R-hat of {worst:.3f} (above {r_hat})")
            for column, size in SIZES.items():
                if not (least := np.min([check[column] for check in checks])) >= ess:
                    found.append(f"{kind} has {size} of {least:.0f} (under {ess})")
        if self.diverging.any():
            found.append(f"{self.diverging.sum():,} of {self.diverging.size:,} draws diverged")
        if len(self.diverging) == 1:
            found.append("one chain gives no R-hat")
        remedy = "Raise --draws, --warmup or --chains before reporting it."
        return [f"The regression of {self.name}: {'; '.join(found)}. {remedy}"] if found else []

    def save(self, path: Path) -> None:
        kinds = {"term": self.terms, "scale": self.scales}
        posterior = xr.Dataset(
            {
                f"{kind}s": ((*DRAWS, kind), np.dstack([*by_name.values()]))
                for kind, by_name in kinds.items()
            },
            {kind: list(by_name) for kind, by_name in kinds.items()},
        )
        stats = xr.Dataset({"diverging": (DRAWS, self.diverging)})
        save_draws(path, {"posterior": posterior, "sample_stats": stats})


def sample(
    name: str, likelihood: Likelihood, data: Regression, sampling: Sampling, runner: Runner
) -> dict[str, Any]:
    """`coefficients`, `scales` and `diverging`, each by chain and draw."""
    preconditioner = precondition(likelihood, data)
    seeds = [(sampling.seed, zlib.crc32(name.encode()), chain) for chain in range(sampling.chains)]
    for acceptance in ACCEPTANCES:
        chains = [
            NutsChain(
                likelihood, data, preconditioner, sampling.warmup, sampling.draws, acceptance, seed
            )
            for seed in seeds
        ]
        drawn = list(runner.map(run_chain, chains, f"Sampling {name}"))
        if not any(chain["diverging"].any() for chain in drawn):
            break
    return {key: np.array([chain[key] for chain in drawn]) for key in drawn[0]}


def named(names: Sequence[str], draws: Floats) -> dict[str, Floats]:
    """Draws by name, from an array whose last axis has those names."""
    return dict(zip(names, np.moveaxis(draws, -1, 0), strict=True))


def summarise(draws: Floats, null: float = 0) -> dict[str, float]:
    """The mean, the 95% highest-density interval, and the share of draws above `null`."""
    low, high = highest_density(draws.ravel(), MASS)
    values = {"mean": draws.mean(), "low": low, "high": high, "p_above": (draws > null).mean()}
    return {name: float(value) for name, value in values.items()}
