"""A group distribution over each parameter, by expectation-maximisation (Huys et al., 2011).

Each parameter is normal across people, on the scale of its prior. The E-step approximates each
person's posterior by Laplace's method, and the M-step matches the group's mean and variance.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cogtransfer.core.model import Model
from cogtransfer.inference.fitting import Case, Fit, Fitter, Request
from cogtransfer.inference.optimum import MOST_STARTS
from cogtransfer.inference.space import Space, make_space, screening_points

MOST_ROUNDS = 100
SETTLED = 0.005  # in units of the declared prior's SD


class Hierarchy(NamedTuple):
    fits: list[Fit]
    groups: dict[str, Space]  # each group's distribution, as the prior of a space
    converged: bool


def fit_hierarchy(fitter: Fitter, model: Model, cases: Sequence[Case]) -> Hierarchy:
    declared = make_space(model, True, fitter.reward_unit)
    points = screening_points(model, True, fitter.reward_unit, fitter.seed)
    groups = {case.group: declared for case in cases}
    fits = fitter.fit_each(model, cases, use_priors=True)

    def refit(thorough: bool) -> list[Fit]:
        requests = [
            Request(case, groups[case.group], np.vstack([start, points]), MOST_STARTS)
            if thorough
            else Request(case, groups[case.group], start[None].copy(), 1)
            for case, fit in zip(cases, fits, strict=True)
            for start in [declared.mean if fit.failed else fit.point]
        ]
        return fitter.solve(model, requests)

    moved, recent = math.inf, list[dict[str, Space]]()
    for _ in range(MOST_ROUNDS if model.free else 0):
        recent = [*recent[-3:], groups]
        groups = {
            name: _maximise(
                declared, [f for f, c in zip(fits, cases, strict=True) if c.group == name]
            )
            for name in groups
        }
        # Jumps in a likelihood can make the rounds cycle, so look back over several.
        moved = min(
            max(_movement(declared, earlier[name], groups[name]) for name in groups)
            for earlier in recent
        )
        if moved < SETTLED:
            break
        fits = refit(thorough=False)
    fits = refit(thorough=True)
    # As in the integrated BIC, the group's own parameters are paid for, here in equal shares.
    price = len(groups) * len(model.free) * math.log(max(1, sum(fit.n_choices for fit in fits)))
    fits = [fit._replace(log_evidence=fit.log_evidence - price / len(fits)) for fit in fits]
    return Hierarchy(fits, groups, moved < SETTLED or not model.free)


def _maximise(declared: Space, fits: Sequence[Fit]) -> Space:
    """The declared prior counts as one more person, so a small group's spread cannot collapse."""
    fitted = [(fit.point, fit.covariance.diagonal()) for fit in fits if fit.covariance is not None]
    points, variances = map(
        np.array, zip(*fitted, (declared.mean, 1 / declared.precision), strict=True)
    )
    variance = points.var(axis=0) + variances.mean(axis=0)
    return declared._replace(mean=points.mean(axis=0), precision=1 / variance)


def _movement(declared: Space, before: Space, after: Space) -> float:
    changes = [after.mean - before.mean, after.precision**-0.5 - before.precision**-0.5]
    return float((np.abs(changes) * np.sqrt(declared.precision)).max())
