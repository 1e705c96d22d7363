"""Fit by any method, and put the estimates in tables."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats
from cogtransfer.core.family import Person
from cogtransfer.core.model import Model
from cogtransfer.inference.fitting import Case, Fit, Fitter, FitWarning, whole_case
from cogtransfer.inference.hierarchy import fit_hierarchy
from cogtransfer.inference.space import Space, values_at

if TYPE_CHECKING:
    from cogtransfer.inference.intervals import Posterior

Method = Literal["ml", "map", "hierarchical"]
METHODS = {"ml": "maximum likelihood", "map": "MAP", "hierarchical": "a hierarchical model"}

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(9)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


@dataclass
class Estimator:
    """Call it to fit a model. It remembers the group distributions of each model's first fit."""

    fitter: Fitter
    method: Method
    groups: dict[str, dict[str, Space]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    # By model, how many people's fits have each warning. `fits_table` counts them.
    warning_counts: dict[str, Counter[str]] = field(default_factory=dict)

    def __call__(self, model: Model, cases: Sequence[Case]) -> list[Fit]:
        if self.method != "hierarchical":
            return self.fitter.fit_each(model, cases, use_priors=self.method == "map")
        hierarchy = fit_hierarchy(self.fitter, model, cases)
        self.groups.setdefault(model.name, hierarchy.groups)
        if not hierarchy.converged:
            self.warnings.append(f"{model.name}: the group distribution did not settle.")
        return hierarchy.fits

    def evidence(self, model: Model, fit: Fit) -> float:
        """The log evidence: by Laplace's approximation where there is a prior, or else by BIC."""
        return -bic(model, fit) / 2 if self.method == "ml" else fit.log_evidence

    def fits_table(
        self, model: Model, people: Sequence[Person], fits: Sequence[Fit]
    ) -> pl.DataFrame:
        """`fits` are to all of each person's choices."""
        rows, sampled = [], self._posteriors(model, people, fits)
        counts = self.warning_counts[model.name] = Counter()
        for person, fit, posterior in zip(people, fits, sampled, strict=True):
            row: dict[str, Any] = {"participant": person.name, "model": model.name}
            row |= zip(model.names, fit.values.tolist(), strict=True)
            warnings = list(fit.warnings)
            if posterior:
                row |= _columns(model, posterior.sd, posterior.low, posterior.high)
                if posterior.is_rough:
                    warnings.append(FitWarning("imprecise", "rough intervals"))
            counts.update(list(dict.fromkeys(each.summary for each in warnings)))
            rows.append(
                row
                | {
                    "log_likelihood": fit.log_likelihood,
                    "n_choices": fit.n_choices,
                    "warnings": "; ".join(each.text for each in warnings),
                    "condition": person.condition,
                    "bic": bic(model, fit),
                    "log_evidence": self.evidence(model, fit),
                    "starts": fit.starts,
                }
            )
        return pl.DataFrame(rows, infer_schema_length=None).fill_nan(None)

    def _posteriors(
        self, model: Model, people: Sequence[Person], fits: Sequence[Fit]
    ) -> "Sequence[Posterior | None]":
        if self.method == "ml" or not model.free:
            return [None] * len(fits)
        from cogtransfer.inference.intervals import posteriors  # SciPy's stats is slow to import

        cases = [whole_case(model.family, person.episode) for person in people]
        return posteriors(self.fitter.runner, model, cases, fits)

    def groups_table(self, models: Sequence[Model]) -> pl.DataFrame:
        """Each group's median, SD and central 95%, on the parameter's own scale."""
        rows = []
        for model in models:
            for condition, space in self.groups[model.name].items():
                medians = values_at(space, space.mean)[space.free]
                spread = _uncertainty(model, space, space.mean, space.precision**-0.5)
                rows += [
                    (
                        model.name,
                        condition,
                        name,
                        median,
                        *(spread[f"{name}_{part}"] for part in ("sd", "low", "high")),
                    )
                    for name, median in zip(
                        (each.name for each in model.free), medians, strict=True
                    )
                ]
        names = ["model", "condition", "parameter", "median", "sd", "low", "high"]
        return pl.DataFrame(rows, schema=names, orient="row")


def bic(model: Model, fit: Fit) -> float:
    return len(model.free) * math.log(max(fit.n_choices, 1)) - 2 * fit.log_likelihood


def stack(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Several models' tables as one, with all their parameters ahead of the scores."""
    table = pl.concat(tables, how="diagonal_relaxed")
    scores = tables[0].columns[tables[0].columns.index("log_likelihood") :]
    return table.select(pl.exclude(scores), *scores)


def _uncertainty(model: Model, space: Space, centre: Floats, sd: Floats) -> dict[str, float]:
    """A normal distribution of coordinates, as an SD and a 95% interval of the values."""

    def at(reach: float) -> Floats:
        return values_at(space, centre + reach * sd)[space.free]

    values = np.array([at(node) for node in _NODES])
    spread = np.sqrt(_WEIGHTS @ (values - _WEIGHTS @ values) ** 2)
    return _columns(model, spread, at(-1.96), at(1.96))


def _columns(model: Model, sd: Floats, low: Floats, high: Floats) -> dict[str, float]:
    return {
        f"{parameter.name}_{part}": float(value)
        for parameter, *own in zip(model.free, sd, low, high, strict=True)
        for part, value in zip(("sd", "low", "high"), own, strict=True)
    }
