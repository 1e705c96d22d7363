"""Simulate people with known models and parameters, and see what fitting gets back."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.engine.arrays import Floats
from cogtransfer.engine.design import Design
from cogtransfer.engine.family import find_family
from cogtransfer.engine.model import Model
from cogtransfer.engine.simulation import Cohort, play
from cogtransfer.foresight.effects import allocate
from cogtransfer.inference.estimates import Estimator
from cogtransfer.inference.fitting import Case, whole_case

RECOVERED = 0.7  # the rank correlation from which a parameter counts as recovered
TOLD_APART = 0.8  # the share of right choices from which two models count as distinct
TRADED = 0.5  # the correlation of errors from which two parameters count as trading off


class Recovery(NamedTuple):
    model: Model
    true: Floats  # [person, free parameter]
    fitted: Floats  # likewise, under the model that made the data
    evidence: Floats  # [person, fitted model]
    warnings: list[str]  # of every fit


def recover_model(
    design: Design, model: Model, rivals: Sequence[Model], count: int, estimate: Estimator
) -> Recovery:
    cases, true = _simulate(design, model, count, estimate.fitter.seed)
    fits = {rival: estimate(rival, cases) for rival in rivals}
    evidence = np.array(
        [[estimate.evidence(rival, fit) for fit in fits[rival]] for rival in rivals]
    )
    free = [not parameter.fixed for parameter in model.parameters]
    fitted = np.array([fit.values for fit in fits[model]])
    usable = np.isfinite(evidence).all(axis=0)
    warnings = [text for own in fits.values() for fit in own for text in fit.warnings]
    return Recovery(
        model, true[usable][:, free], fitted[usable][:, free], evidence.T[usable], warnings
    )


def _simulate(design: Design, model: Model, count: int, seed: int) -> tuple[list[Case], Floats]:
    """Every parameter that will be fitted is drawn, even one that simulation usually leaves out."""
    varied = replace(model, parameters=[replace(each, drawn=True) for each in model.parameters])
    family, cases, values = find_family(design.family), [], []
    for condition, size in zip(design.condition_names, allocate(design, count), strict=True):
        for played in play(Cohort(design, condition, seed, range(size)), [varied]):
            cases.append(whole_case(family.name, family.finish(played.session)))
            values.append(played.values)
    return cases, np.array(values)


def _correlation(first: Floats, second: Floats) -> float | None:
    if min(np.ptp(first), np.ptp(second)) == 0:
        return None
    return float(np.corrcoef(first, second)[0, 1])


def _ranks(values: Floats) -> Floats:
    return pl.Series(values).rank().to_numpy()


def parameter_table(recoveries: Sequence[Recovery]) -> pl.DataFrame:
    rows = [
        (
            each.model.name,
            parameter.name,
            _correlation(true, fitted),
            float((fitted - true).mean()),
            float(np.sqrt(((fitted - true) ** 2).mean())),
            _correlation(_ranks(true), _ranks(fitted)),
        )
        for each in recoveries
        for parameter, true, fitted in zip(each.model.free, each.true.T, each.fitted.T, strict=True)
    ]
    numbers = dict.fromkeys(["correlation", "bias", "rmse", "rank_correlation"], pl.Float64)
    return pl.DataFrame(rows, {"model": pl.String, "parameter": pl.String, **numbers}, orient="row")


def trade_off_table(recoveries: Sequence[Recovery]) -> pl.DataFrame:
    """The rank correlation between the errors of each two parameters of a model."""
    rows = []
    for each in recoveries:
        errors = zip(each.model.free, map(_ranks, (each.fitted - each.true).T), strict=True)
        rows += [
            (each.model.name, first.name, second.name, _correlation(one, other))
            for (first, one), (second, other) in combinations(errors, 2)
        ]
    names = dict.fromkeys(["model", "parameter", "other"], pl.String)
    return pl.DataFrame(rows, {**names, "error_correlation": pl.Float64}, orient="row")


def _winners(evidence: Floats) -> Floats:
    """The share of people whom each model fits best, with ties shared."""
    best = evidence >= evidence.max(axis=1, keepdims=True) - 1e-9
    return np.asarray((best / best.sum(axis=1, keepdims=True)).mean(axis=0))


def confusion_table(recoveries: Sequence[Recovery]) -> pl.DataFrame:
    """`share` is P(selected | simulated), and `inverse` is P(simulated | selected)."""
    names = [each.model.name for each in recoveries]
    rows = [
        (each.model.name, name, float(share))
        for each in recoveries
        for name, share in zip(names, _winners(each.evidence), strict=True)
    ]
    table, share = (
        pl.DataFrame(rows, ["simulated", "selected", "share"], orient="row"),
        pl.col("share"),
    )
    return table.with_columns(inverse=(share / share.sum().over("selected")).fill_nan(None))


def pair_table(recoveries: Sequence[Recovery]) -> pl.DataFrame:
    """How often a person goes to the right model, when only two compete."""
    rows = []
    for (first, one), (second, other) in combinations(enumerate(recoveries), 2):
        right = (
            _winners(one.evidence[:, [first, second]])[0],
            _winners(other.evidence[:, [first, second]])[1],
        )
        rows.append((one.model.name, other.model.name, float(np.mean(right))))
    return pl.DataFrame(
        rows, {"model": pl.String, "other": pl.String, "correct": pl.Float64}, orient="row"
    )
