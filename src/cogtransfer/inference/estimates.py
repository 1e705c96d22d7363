"""Fit a model by maximum likelihood, MAP or EM, and put any method's estimates in tables."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile
from typing import Any, Literal

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats
from cogtransfer.core.dataset import Dataset, Person
from cogtransfer.core.model import Model
from cogtransfer.inference.fit_warnings import FitWarning, no_effect
from cogtransfer.inference.fitting import Case, Fit, Fitter, Interval, whole_case
from cogtransfer.inference.hierarchy import Hierarchy, fit_hierarchy
from cogtransfer.inference.optimise.space import Space, values_at

Method = Literal["ml", "map", "hierarchical", "bayes"]
METHODS = {
    "ml": "maximum likelihood",
    "map": "MAP",
    "hierarchical": "a hierarchical model",
    "bayes": "a hierarchical Bayesian model",
}
GROUPS_SCHEMA: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(["model", "condition", "parameter"], pl.String),
    **dict.fromkeys(["median", "sd", "low", "high"], pl.Float64),
}


@dataclass(frozen=True)
class Estimates:
    """One model, fitted to each person."""

    model: Model
    fits: list[Fit]
    warnings: Sequence[str] = ()  # about the model as a whole; each fit also has its own
    tables: Mapping[str, pl.DataFrame] = field(default_factory=dict)  # this model's rows, by name


Estimator = Callable[[Model, Sequence[Case]], Estimates]


def estimate(fitter: Fitter, method: Method, model: Model, cases: Sequence[Case]) -> Estimates:
    """Point estimates. The hierarchical method also gives the table "groups"."""
    if method == "hierarchical":
        hierarchy = fit_hierarchy(fitter, model, cases)
        unsettled = f"{model.name}: the group distribution did not settle."
        tables = {"groups": _groups_table(model, cases, hierarchy)}
        return Estimates(model, hierarchy.fits, [] if hierarchy.converged else [unsettled], tables)
    fits = fitter.fit_each(model, cases, use_priors=method == "map")
    if method == "ml":  # with no prior, BIC stands in for the evidence
        fits = [fit._replace(log_evidence=-bic(model, fit) / 2) for fit in fits]
    return Estimates(model, fits)


def fit_dataset(
    fitter: Fitter, method: Method, data: Dataset, groups: Sequence[str], model: Model
) -> Estimates:
    """Estimates from all of each person's choices, with their intervals in the table "fits".

    `groups` names, for each person, the group whose distribution they share.
    """
    cases = whole_cases(data, model, groups)
    estimates = estimate(fitter, method, model, cases)
    if method == "ml" or not model.free:
        return with_fits_table(estimates, data.people, [None] * len(cases))
    from cogtransfer.inference.intervals import posteriors  # SciPy's stats is slow to import

    intervals = posteriors(fitter.runner, model, cases, estimates.fits)
    return with_fits_table(estimates, data.people, intervals)


def whole_cases(data: Dataset, model: Model, groups: Sequence[str]) -> list[Case]:
    """For each person, a case that scores all of their free choices."""
    people = data.seen_by(model).people
    return [
        whole_case(model.family, person.episode, group, person.timing)
        for person, group in zip(people, groups, strict=True)
    ]


def with_fits_table(
    estimates: Estimates, people: Sequence[Person], intervals: Sequence[Interval | None]
) -> Estimates:
    """Add the model's rows of fits.csv, and a warning to each fit whose intervals are rough."""
    model, fits, rows = estimates.model, [], []
    for person, fit, interval in zip(people, estimates.fits, intervals, strict=True):
        row: dict[str, Any] = {"participant": person.name, "model": model.name}
        row |= zip(model.names, fit.values.tolist(), strict=True)
        warnings = fit.warnings
        if interval:
            for axis, parameter in enumerate(model.free):
                for part in "sd", "low", "high":
                    row[f"{parameter.name}_{part}"] = float(getattr(interval, part)[axis])
            if interval.is_imprecise:
                warnings += (FitWarning("imprecise", "rough intervals"),)
        row |= {
            "log_likelihood": fit.log_likelihood,
            "n_choices": fit.n_choices,
            "warnings": "; ".join(warning.text for warning in warnings),
            "condition": person.condition,
            "bic": bic(model, fit),
            "log_evidence": fit.log_evidence,
            "starts": fit.starts,
        }
        fits.append(fit._replace(warnings=warnings))
        rows.append(row)
    table = pl.DataFrame(rows, infer_schema_length=None).fill_nan(None)
    return replace(estimates, fits=fits, tables={"fits": table, **estimates.tables})


def combined_tables(fitted: Sequence[Estimates]) -> dict[str, pl.DataFrame]:
    """Each table, with the rows of all the models."""
    parts: dict[str, list[pl.DataFrame]] = {}
    for estimates in fitted:
        for name, table in estimates.tables.items():
            parts.setdefault(name, []).append(table)
    return {name: stack(tables) for name, tables in parts.items()}


def stack(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Several models' tables as one, with all their parameters ahead of the scores and warnings."""
    columns = tables[0].columns
    last = list(dropwhile(lambda name: name not in ("log_likelihood", "warnings"), columns))
    return pl.concat(tables, how="diagonal_relaxed").select(pl.exclude(last), *last)


def bic(model: Model, fit: Fit) -> float:
    """The Bayesian information criterion, not counting parameters that have no effect here."""
    n_parameters = len(model.free) - sum(warning.kind == "inactive" for warning in fit.warnings)
    return n_parameters * math.log(max(fit.n_choices, 1)) - 2 * fit.log_likelihood


def _groups_table(model: Model, cases: Sequence[Case], hierarchy: Hierarchy) -> pl.DataFrame:
    """Each group's median, SD and central 95%, in the parameter's units.

    A parameter that is not smooth, or has no effect for anyone in the group, is left out: its row
    would be the prior.
    """
    measured = {
        (case.group, parameter.name)
        for case, fit in zip(cases, hierarchy.fits, strict=True)
        for parameter in model.free
        if parameter.smooth and not fit.failed and no_effect(parameter) not in fit.warnings
    }
    rows = [
        (model.name, group, parameter.name, *summary)
        for group, space in hierarchy.groups.items()
        for parameter, *summary in zip(model.free, *_summarise_prior(space), strict=True)
        if (group, parameter.name) in measured
    ]
    return pl.DataFrame(rows, GROUPS_SCHEMA, orient="row")


def _summarise_prior(space: Space) -> tuple[Floats, Floats, Floats, Floats]:
    """The free parameters' medians, SDs (by Gauss–Hermite quadrature) and central 95% limits."""

    def at(z: float) -> Floats:
        return values_at(space, space.mean + z * space.precision**-0.5)[space.free]

    nodes, weights = np.polynomial.hermite_e.hermegauss(9)
    values, weights = np.array([at(node) for node in nodes]), weights / weights.sum()
    return at(0), np.sqrt(weights @ (values - weights @ values) ** 2), at(-1.96), at(1.96)
