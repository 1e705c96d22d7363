"""A group distribution over each parameter, by expectation-maximisation (Huys et al., 2011).

Each parameter is normal across people, on the scale of its prior. The E-step approximates each
person's posterior by Laplace's method, and the M-step matches the group's mean and variance.

Where the likelihood jumps along a parameter, that approximation is too narrow, and the group would
collapse. So such a parameter keeps its declared prior.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Floats
from cogtransfer.core.model import Model
from cogtransfer.inference.fitting import Case, Fit, Fitter, Request
from cogtransfer.inference.optimise.search import MOST_STARTS
from cogtransfer.inference.optimise.space import Space, make_space, screening_points

ROUNDS_A_REFIT = 10
MOST_REFITS = 40
# In the declared prior's SDs: the change that is too small to matter, and the largest that one set
# of normal approximations is trusted for.
SETTLED, TRUSTED = 0.05, 1.0
LONGEST_CYCLE = 4  # jumps in a likelihood can make the rounds cycle, which counts as settled


class Hierarchy(NamedTuple):
    fits: list[Fit]
    groups: dict[str, Space]  # each group's distribution, as the prior of a space
    converged: bool


class Uncertainty(NamedTuple):
    """Posterior variances of a group's distribution, by parameter."""

    of_mean: Floats
    of_log_sd: Floats


def fit_hierarchy(fitter: Fitter, model: Model, cases: Sequence[Case]) -> Hierarchy:
    declared, screened = make_space(model, True), screening_points(model, True, fitter.seed)
    groups = {case.group: declared for case in cases}

    def refit(starts: Sequence[Floats], most_starts: int) -> list[Fit]:
        pairs = zip(cases, starts, strict=True)
        requests = [Request(case, groups[case.group], start, most_starts) for case, start in pairs]
        return fitter.solve(model, requests)

    def members(group: str, fits: Sequence[Fit]) -> dict[int, Fit]:
        """One choice comes before any learning, and so tells nothing of the group."""
        usable = [at for at, fit in enumerate(fits) if not fit.failed and fit.n_choices > 1]
        return {at: fits[at] for at in usable if cases[at].group == group}

    estimates = [declared.mean[None]] * len(cases)
    # A descent alone would not cross the jumps, or get past a few fast responses.
    if declared.discontinuous.any() or model.has_times:
        estimates = _estimates(declared, refit([screened] * len(cases), MOST_STARTS))
    converged, recent = not model.free, deque[dict[str, Space]](maxlen=LONGEST_CYCLE)
    for _ in range(MOST_REFITS if model.free else 0):
        fits = refit(estimates, most_starts=1)  # one descent, from each person's last estimate
        estimates = _estimates(declared, fits)
        recent.append(groups)
        groups = {
            name: _improve(declared, group, [*members(name, fits).values()])
            for name, group in groups.items()
        }
        moves = [_movement(declared, earlier.values(), groups.values()) for earlier in recent]
        if converged := min(moves) < SETTLED:
            break
    fits = refit([np.vstack([estimate, screened]) for estimate in estimates], MOST_STARTS)
    for name, group in groups.items():
        people = members(name, fits)
        uncertainty = _uncertainty(declared, group, [*people.values()])
        penalty = _occam_penalty(declared, group, uncertainty)
        widened = _predictive(group, uncertainty)
        for at, fit in people.items():
            evidence = fit.log_evidence - penalty / len(people)
            fits[at] = fit._replace(log_evidence=evidence, prior=widened)
    return Hierarchy(fits, groups, converged)


def _estimates(declared: Space, fits: Sequence[Fit]) -> list[Floats]:
    return [(declared.mean if fit.failed else fit.point)[None] for fit in fits]


def _uncertainty(declared: Space, group: Space, fits: Sequence[Fit]) -> Uncertainty:
    """A mean's prior is the declared one. A log SD's is normal about the declared, with SD 1."""
    variances = _covariances(group, fits).diagonal(axis1=1, axis2=2)
    reliability = 1 - variances * group.precision  # [person, parameter]
    return Uncertainty(
        of_mean=1 / (declared.precision + group.precision * reliability.sum(axis=0)),
        of_log_sd=1 / (1 + 2 * (reliability**2).sum(axis=0)),
    )


def _occam_penalty(declared: Space, group: Space, uncertainty: Uncertainty) -> float:
    """What the evidence loses when the group's means and SDs are integrated out, by Laplace.

    A parameter that the choices say nothing about costs nothing.
    """
    of_means = declared.precision * (group.mean - declared.mean) ** 2
    of_means -= np.log(declared.precision * uncertainty.of_mean)
    of_sds = (np.log(declared.precision / group.precision) / 2) ** 2 - np.log(uncertainty.of_log_sd)
    return float((of_means + of_sds)[~declared.discontinuous].sum() / 2)


def _predictive(group: Space, uncertainty: Uncertainty) -> Space:
    """The prior for a person's intervals, which allows for how little is known of the group."""
    variance = np.exp(2 * uncertainty.of_log_sd) / group.precision + uncertainty.of_mean
    return group._replace(precision=np.where(group.discontinuous, group.precision, 1 / variance))


def _improve(declared: Space, group: Space, fits: Sequence[Fit]) -> Space:
    """Some rounds of EM, with each likelihood replaced by the normal one that its fit implies.

    These cost no run of the model. The declared prior counts as one more person, so that a small
    group's spread cannot collapse.
    """
    if not fits:
        return group
    precision = np.linalg.inv(_covariances(group, fits))
    curvature = precision - np.diag(group.precision)
    pull = np.matvec(precision, [fit.point for fit in fits]) - group.precision * group.mean
    first = group
    for _ in range(ROUNDS_A_REFIT):
        covariance = np.linalg.inv(curvature + np.diag(group.precision))
        means = np.vstack(
            [np.matvec(covariance, pull + group.precision * group.mean), declared.mean]
        )
        variances = np.vstack([covariance.diagonal(axis1=1, axis2=2), 1 / declared.precision])
        variance = means.var(axis=0) + variances.mean(axis=0)
        group = group._replace(
            mean=np.where(declared.discontinuous, declared.mean, means.mean(axis=0)),
            precision=np.where(declared.discontinuous, declared.precision, 1 / variance),
        )
        if _movement(declared, [first], [group]) > TRUSTED:
            break
    return group


def _covariances(group: Space, fits: Sequence[Fit]) -> Floats:
    size = len(group.mean)
    return np.array([fit.covariance for fit in fits], np.float64).reshape(len(fits), size, size)


def _movement(declared: Space, before: Iterable[Space], after: Iterable[Space]) -> float:
    """The largest change in any group's mean or SD."""
    changes = [
        (new.mean - old.mean, new.precision**-0.5 - old.precision**-0.5)
        for old, new in zip(before, after, strict=True)
    ]
    return float((np.abs(changes) * np.sqrt(declared.precision)).max())
