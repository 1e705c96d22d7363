"""The group's mean of each slope, with its 95% interval.

A t test of people's estimates would mislead: a prior shrinks them together, and without one they
are biased where a level has few choices. So the mean comes from a hierarchical model, whichever
method estimates the people.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl
from scipy import special

from cogtransfer.core.arrays import Floats
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.engine.agent import run
from cogtransfer.core.errors import InputError
from cogtransfer.core.model import Model
from cogtransfer.core.priors import IDENTITY
from cogtransfer.core.slopes import Slope
from cogtransfer.inference.estimates import Estimates, Method, whole_cases
from cogtransfer.inference.fitting import Case, Fit, Fitter, map_people
from cogtransfer.inference.hierarchy import fit_hierarchy
from cogtransfer.inference.laplace import laplace
from cogtransfer.inference.optimise.search import costs_at
from cogtransfer.inference.optimise.space import make_space, values_at
from cogtransfer.inference.wording import number, verdict

FEWEST_PEOPLE = 3
PERSONS_DRAWS, GROUPS_DRAWS = 1000, 40_000
PROPOSAL_DF = 5  # heavy tails, so that no draw gets a huge weight
SCHEMA: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(["model", "slope", "parameter", "column", "level", "reference"], pl.String),
    **dict.fromkeys(["mean", "low", "high", "own_from", "own_to"], pl.Float64),
    **dict.fromkeys(["own_mean", "own_low", "own_high"], pl.Float64),
    "measurable": pl.Boolean,
}


def slopes_table(
    fitter: Fitter,
    method: Method,
    data: Dataset,
    groups: Sequence[str],
    fitted: Sequence[Estimates],
    slopes: Sequence[Slope],
) -> pl.DataFrame:
    """A row for each model's slopes. It has no numbers with too few people, or with no effect."""
    rows = []
    for estimates in fitted:
        model = estimates.model
        free = [parameter.name for parameter in model.free]
        if its_slopes := [slope for slope in slopes if slope.name in free]:
            means = draw_means(fitter, method, data, groups, estimates)
            for slope in its_slopes:
                names = {"model": model.name, "slope": slope.name} | slope._asdict()
                names = {key: names[key] or None for key in SCHEMA if key in names}
                row = names | {"measurable": _has_effect(model, slope, data)}
                if means is not None and row["measurable"]:
                    row |= _summary(model, slope, means)
                rows.append(row)
    return pl.DataFrame(rows, SCHEMA)


def _has_effect(model: Model, slope: Slope, data: Dataset) -> bool:
    """Whether the slope changes anyone's likelihood. If not, its interval would be the prior's."""
    space = make_space(model, True)
    is_slope = np.array([parameter.name == slope.name for parameter in model.free])
    # Away from the priors' medians, where a weight of 0 would switch other parameters off.
    points = (
        space.mean + np.array([np.ones(len(is_slope)), 1 - 2 * is_slope]) / 2 / space.precision**0.5
    )
    with suppress(InputError):  # the fit itself reports where a model fails
        for case in whole_cases(data, model, [""] * len(data.people)):
            rising, falling = (
                run(model, values_at(space, point), case.episode, case.scoring())
                for point in points
            )
            if not math.isclose(rising, falling, rel_tol=1e-10):
                return True
        return False
    return True


def draw_means(
    fitter: Fitter, method: Method, data: Dataset, groups: Sequence[str], estimates: Estimates
) -> Floats | None:
    """[draw, free parameter]: the whole group's means on the normal scale. None for too few."""
    if method == "bayes":
        return _sampled_means(estimates)
    model = estimates.model
    cases = whole_cases(data, model, [""] * len(groups))
    is_pooled = method == "hierarchical" and not any(groups)
    fits = estimates.fits if is_pooled else fit_hierarchy(fitter, model, cases).fits
    return _fitted_means(fitter, model, cases, fits)


def _sampled_means(estimates: Any) -> Floats:
    named = estimates.posterior.named
    return np.column_stack([named[free.name, "mean"].ravel() for free in estimates.model.free])


def _fitted_means(
    fitter: Fitter, model: Model, cases: Sequence[Case], fits: Sequence[Fit]
) -> Floats | None:
    """[draw, free parameter]: the group's means, drawn from their sampling distribution.

    EM sets them by people's posterior modes, which a skewed posterior biases. So they take one
    Newton step on the marginal likelihood, whose gradient needs the posterior means.
    """
    declared = make_space(model, True)
    people = [
        (case, fit, [fitter.seed, index])
        for index, (case, fit) in enumerate(zip(cases, fits, strict=True))
        if not fit.failed and fit.n_choices > 1
    ]
    if (count := len(people)) < FEWEST_PEOPLE:
        return None
    group = people[0][1].prior
    assert group is not None
    moments = map_people(fitter.runner, _moments, model, people, f"Slopes of {model.name}")
    means, covariances = map(np.array, zip(*moments, strict=True))
    scores, precision = (means - group.mean) * group.precision, np.diag(group.precision)
    hyperprior = np.diag(declared.precision)
    inverse = np.linalg.inv(hyperprior + (precision - precision @ covariances @ precision).sum(0))
    centre = group.mean + inverse @ (scores.sum(0) - hyperprior @ (group.mean - declared.mean))
    sandwich = inverse @ (hyperprior + count * np.cov(scores.T)) @ inverse
    widening = np.sqrt(np.maximum(1, sandwich.diagonal() / inverse.diagonal()))
    random = np.random.default_rng(fitter.seed)
    normal = (
        random.standard_normal((GROUPS_DRAWS // 2, len(centre))) @ np.linalg.cholesky(inverse).T
    )
    errors = (
        widening * normal / np.sqrt(random.chisquare(count - 1, (len(normal), 1)) / (count - 1))
    )
    return np.asarray(centre + np.vstack([errors, -errors]))


def _moments(model: Model, person: tuple[Case, Fit, list[int]]) -> tuple[Floats, Floats]:
    """A person's posterior mean by importance sampling, and covariance by Laplace's method."""
    case, fit, seed = person
    assert fit.prior is not None
    problem = case.problem(model, fit.prior)
    covariance, _ = laplace(model, problem, fit.point)
    half = np.random.default_rng(seed).standard_t(PROPOSAL_DF, (PERSONS_DRAWS // 2, len(fit.point)))
    standard = np.vstack([half, -half])
    points = fit.point + standard @ np.linalg.cholesky(covariance).T
    proposed = -(PROPOSAL_DF + 1) / 2 * np.log1p(standard**2 / PROPOSAL_DF).sum(axis=1)
    return special.softmax(-costs_at(model, problem, points) - proposed) @ points, covariance


def _summary(model: Model, slope: Slope, means: Floats) -> dict[str, float]:
    """The slope, and the median person's change to its level, or over one SD of its numbers."""
    free = {parameter.name: axis for axis, parameter in enumerate(model.free)}
    parameter, usual = model.free[free[slope.parameter]], means[:, free[slope.parameter]]
    prior = parameter.distribution
    slopes = np.vectorize(model.free[free[slope.name]].distribution.value)(
        means[:, free[slope.name]]
    )
    shift = slopes * slope.scale / (prior.width if prior.link == IDENTITY else 1)

    def value(linked: Any) -> Floats:
        return np.asarray(np.vectorize(prior.value)(linked).clip(*parameter.bounds))

    before, after = float(value(usual.mean())), float(value((usual + shift).mean()))
    low, high = np.quantile(slopes, [0.025, 0.975])
    own_low, own_high = np.quantile(value(usual + shift) - value(usual), [0.025, 0.975])
    row = {"mean": slopes.mean(), "low": low, "high": high, "own_from": before, "own_to": after}
    return row | {"own_mean": after - before, "own_low": own_low, "own_high": own_high}


def slope_findings(table: pl.DataFrame, slopes: Sequence[Slope]) -> tuple[list[str], list[str]]:
    """A sentence for each row, and remarks on how to read them."""
    by_name, lines = {slope.name: slope for slope in slopes}, []
    for row in table.drop_nulls("mean").to_dicts():
        slope = by_name[row["slope"]]
        term, step = f"{slope.column} {slope.level} against {slope.reference}", ""
        if not slope.level:
            term = f"{slope.column}, for each unit"
            step = (
                f" as {slope.column} goes from {slope.centre:g} to {slope.centre + slope.scale:g}"
            )
        lines.append(
            f"{row['model']}, {slope.parameter} by {term}: for the median person it goes from "
            f"{number(row['own_from'])} to {number(row['own_to'])}{step}, a change of "
            f"{number(row['own_mean'])} [{number(row['own_low'])}, {number(row['own_high'])}]. "
            f"The mean slope, on the normal scale, is {verdict(row)}."
        )
    remarks = []
    if lines:
        several = f" They are not corrected for there being {len(lines)}." if lines[1:] else ""
        remarks.append(
            "Effects within a session are the group's means on the normal scale, with 95% "
            f"intervals.{several} A slope can also stand in for a mechanism that the model lacks."
        )
    lines += [
        f"{row['model']}, {row['slope']} cannot be measured on these trials: it changes the "
        "probability of nobody's choices."
        for row in table.filter(measurable=False).to_dicts()
    ]
    if table.filter("measurable")["mean"].has_nulls():
        remarks.append(f"A mean slope needs {FEWEST_PEOPLE} people. fits.csv has each one's own.")
    return lines, remarks


def describe_method(method: Method, slopes: Sequence[Slope]) -> str:
    varied = dict.fromkeys(f"{slope.parameter} with {slope.column}" for slope in slopes)
    means = (
        "with central credible intervals"
        if method == "bayes"
        else "with t intervals from the larger of the model-based and sandwich standard errors"
    )
    return (
        f"These varied from trial to trial, while learning carried on: {', '.join(varied)}. Each "
        "participant had slopes on the scale on which the parameter's prior is normal. A slope's "
        "prior was normal about 0, with that prior's SD for a level, or for one SD of a centred "
        f"number. The group's mean slopes came from a hierarchical normal model, {means}."
    )
