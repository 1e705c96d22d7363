"""Fit by any method, and put the estimates in tables."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats
from cogtransfer.core.dataset import Person
from cogtransfer.core.model import Model
from cogtransfer.inference.fitting import (
    Case,
    Fit,
    Fitter,
    FitWarning,
    Interval,
    no_effect,
    whole_case,
)
from cogtransfer.inference.hierarchy import fit_hierarchy
from cogtransfer.inference.optimise.space import Space, values_at

Method = Literal["ml", "map", "hierarchical", "bayes"]
METHODS = {
    "ml": "maximum likelihood",
    "map": "MAP",
    "hierarchical": "a hierarchical model",
    "bayes": "a hierarchical Bayesian model",
}


@dataclass
class Estimator:
    """Call it to fit a model. It remembers the group distributions of each model's first fit."""

    fitter: Fitter
    method: Method
    groups: dict[str, dict[str, Space]] = field(default_factory=dict)
    # A model, a group and a parameter that has an effect for somebody in it.
    measured: set[tuple[str, str, str]] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
    # By model, how many people's fits have each warning. `fits_table` counts them.
    warning_counts: dict[str, Counter[str]] = field(default_factory=dict)

    def __call__(self, model: Model, cases: Sequence[Case]) -> list[Fit]:
        if self.method != "hierarchical":
            return self.fitter.fit_each(model, cases, use_priors=self.method == "map")
        hierarchy = fit_hierarchy(self.fitter, model, cases)
        self.groups.setdefault(model.name, hierarchy.groups)
        self.measured |= {
            (model.name, case.group, parameter.name)
            for case, fit in zip(cases, hierarchy.fits, strict=True)
            for parameter in model.free
            if not fit.failed and no_effect(parameter) not in fit.warnings
        }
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
        rows, sampled = [], self._intervals(model, people, fits)
        counts = self.warning_counts[model.name] = Counter()
        for person, fit, posterior in zip(people, fits, sampled, strict=True):
            row: dict[str, Any] = {"participant": person.name, "model": model.name}
            row |= zip(model.names, fit.values.tolist(), strict=True)
            warnings = list(fit.warnings)
            if posterior:
                for axis, parameter in enumerate(model.free):
                    for part in "sd", "low", "high":
                        row[f"{parameter.name}_{part}"] = float(getattr(posterior, part)[axis])
                if posterior.is_imprecise:
                    warnings.append(FitWarning("imprecise", "rough intervals"))
            counts.update(list(dict.fromkeys(each.summary for each in warnings)))  # once a person
            row |= {
                "log_likelihood": fit.log_likelihood,
                "n_choices": fit.n_choices,
                "warnings": "; ".join(each.text for each in warnings),
                "condition": person.condition,
                "bic": bic(model, fit),
                "log_evidence": self.evidence(model, fit),
                "starts": fit.starts,
            }
            rows.append(row)
        return pl.DataFrame(rows, infer_schema_length=None).fill_nan(None)

    def _intervals(
        self, model: Model, people: Sequence[Person], fits: Sequence[Fit]
    ) -> Sequence[Interval | None]:
        if self.method == "ml" or not model.free:
            return [None] * len(fits)
        from cogtransfer.inference.intervals import posteriors  # SciPy's stats is slow to import

        cases = [whole_case(model.family, person.episode) for person in people]
        return posteriors(self.fitter.runner, model, cases, fits)

    def groups_table(self, models: Sequence[Model]) -> pl.DataFrame:
        """Each group's median, SD and central 95%, on the parameter's own scale.

        A parameter that is not smooth, or has no effect for anyone in the group, is left out: its
        row would be the prior.
        """
        rows = []
        for model in models:
            for condition, space in self.groups[model.name].items():
                summaries = zip(model.free, *_summarise_prior(space), strict=True)
                rows += [
                    (model.name, condition, each.name, *rest)
                    for each, *rest in summaries
                    if each.smooth
                ]
        names = ["model", "condition", "parameter", "median", "sd", "low", "high"]
        rows = [row for row in rows if row[:3] in self.measured]
        return pl.DataFrame(rows, schema=names, orient="row")


def bic(model: Model, fit: Fit) -> float:
    """A parameter that does nothing for this person does not count."""
    n_parameters = len(model.free) - sum(each.kind == "idle" for each in fit.warnings)
    return n_parameters * math.log(max(fit.n_choices, 1)) - 2 * fit.log_likelihood


def stack(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Several models' tables as one, with all their parameters ahead of the scores."""
    table = pl.concat(tables, how="diagonal_relaxed")
    scores = tables[0].columns[tables[0].columns.index("log_likelihood") :]
    return table.select(pl.exclude(scores), *scores)


def _summarise_prior(space: Space) -> tuple[Floats, Floats, Floats, Floats]:
    """The free parameters' medians, SDs (by Gauss–Hermite quadrature) and central 95% limits."""

    def at(z: float) -> Floats:
        return values_at(space, space.mean + z * space.precision**-0.5)[space.free]

    nodes, weights = np.polynomial.hermite_e.hermegauss(9)
    values, weights = np.array([at(node) for node in nodes]), weights / weights.sum()
    return at(0), np.sqrt(weights @ (values - weights @ values) ** 2), at(-1.96), at(1.96)
