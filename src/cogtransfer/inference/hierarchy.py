"""A group distribution over each parameter, by expectation-maximisation (Huys et al., 2011).

Each parameter is normal across people, on the scale of its prior. The E-step approximates each
person's posterior by Laplace's method, and the M-step matches the group's mean and variance.
"""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cogtransfer.core.model import Model
from cogtransfer.inference.fitting import Case, Fit, Fitter, Request
from cogtransfer.inference.optimum import MOST_STARTS
from cogtransfer.inference.space import Space, make_space, screening_points

MOST_ROUNDS = 100
SETTLED = 0.005  # in units of the declared prior's SD
LONGEST_CYCLE = 4  # jumps in a likelihood can make the rounds cycle, which counts as settled


class Hierarchy(NamedTuple):
    fits: list[Fit]
    groups: dict[str, Space]  # each group's distribution, as the prior of a space
    converged: bool


def fit_hierarchy(fitter: Fitter, model: Model, cases: Sequence[Case]) -> Hierarchy:
    declared = make_space(model, True)
    points = screening_points(model, True, fitter.seed)
    groups = {case.group: declared for case in cases}
    fits = fitter.fit_each(model, cases, use_priors=True)

    def refit(thorough: bool) -> list[Fit]:
        """Descend from each person's last estimate and, if thorough, from screened points too."""
        requests = []
        for case, fit in zip(cases, fits, strict=True):
            last = declared.mean if fit.failed else fit.point
            starts = np.vstack([last, points] if thorough else [last])
            requests.append(
                Request(case, groups[case.group], starts, MOST_STARTS if thorough else 1)
            )
        return fitter.solve(model, requests)

    converged, recent = not model.free, deque[dict[str, Space]](maxlen=LONGEST_CYCLE)
    for _ in range(MOST_ROUNDS if model.free else 0):
        recent.append(groups)
        groups = {name: _maximise(declared, name, cases, fits) for name in groups}
        converged = any(_movement(declared, earlier, groups) < SETTLED for earlier in recent)
        if converged:
            break
        fits = refit(thorough=False)
    fits = refit(thorough=True)
    # As in the integrated BIC, the group's own parameters are paid for, here in equal shares.
    penalty = len(groups) * len(model.free) * math.log(max(1, sum(fit.n_choices for fit in fits)))
    fits = [fit._replace(log_evidence=fit.log_evidence - penalty / len(fits)) for fit in fits]
    return Hierarchy(fits, groups, converged)


def _maximise(declared: Space, group: str, cases: Sequence[Case], fits: Sequence[Fit]) -> Space:
    """The declared prior counts as one more person, so a small group's spread cannot collapse."""
    points, variances = [], []
    for case, fit in zip(cases, fits, strict=True):
        if case.group == group and fit.covariance is not None:
            points.append(fit.point)
            variances.append(fit.covariance.diagonal())
    means = np.array([*points, declared.mean])
    variance = means.var(axis=0) + np.mean([*variances, 1 / declared.precision], axis=0)
    return declared._replace(mean=means.mean(axis=0), precision=1 / variance)


def _movement(declared: Space, before: dict[str, Space], after: dict[str, Space]) -> float:
    """The largest change in any group's mean or SD."""
    changes = [
        (new.mean - old.mean, new.precision**-0.5 - old.precision**-0.5)
        for old, new in zip(before.values(), after.values(), strict=True)
    ]
    return float((np.abs(changes) * np.sqrt(declared.precision)).max())
