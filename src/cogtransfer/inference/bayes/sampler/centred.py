"""Gibbs steps for the group, given the people's points.

Where people say little, the group and its people hold each other back, and drift as a random walk.
A *reflected* parameter then goes to the opposite side of its conditional distribution, which leaves
that distribution as it is and carries the drift on (overrelaxation: Adler, 1981; Neal, 1998).
"""

import numpy as np

from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.inference.bayes.sampler.approximation import Approximation, with_prior
from cogtransfer.inference.bayes.sampler.group import Group

CANDIDATES = 48  # for each parameter's scales


def draw_coefficients(
    approximation: Approximation,
    points: Floats,
    old: Floats,
    reflected: Flags,
    random: np.random.Generator,
) -> Floats:
    """Given the points, this is a normal linear regression."""
    group, whiten = approximation.group, approximation.inverse_root
    terms = (whiten @ group.terms).reshape(points.size, -1)
    mean, lower = with_prior(group, terms.T @ terms, (points @ whiten).ravel() @ terms)
    fresh = random.standard_normal(len(mean))
    scores = np.where(reflected[group.parameter_of], (mean - old) @ lower, fresh)
    return np.asarray(mean + np.linalg.solve(lower.T, scores))


def draw_scales(
    group: Group, residuals: Floats, old: Floats, reflected: Flags, random: np.random.Generator
) -> Floats:
    """Draw candidates from the sums of squares, and pick one or the old value by the prior."""
    freedom = len(residuals) * np.array([1, group.n_sessions - 1])[: group.n_levels, None, None]
    squares = group.squares(residuals)[:, :, None]
    variances = squares / random.chisquare(freedom, (*old.shape, CANDIDATES))
    variances[0] = (variances[0] - variances[1:].sum(axis=0)) / group.n_sessions
    variances[:, :, 0] = old**2
    scales = np.sqrt(np.abs(variances))  # [level, parameter, candidate]
    jacobian = np.log(group.spreads(scales) ** 2 / scales)
    prior = -0.5 * (scales / group.scale_prior[:, None]) ** 2
    log_weights = np.where(variances[0] > 0, (jacobian + prior).sum(axis=0), -np.inf)
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))

    # In order of size, a reflection has as much weight below it as the old one has above.
    sizes, parameters = scales[random.integers(group.n_levels)], np.arange(old.shape[1])
    order, uniform = sizes.argsort(axis=1), random.random(len(parameters))
    above = np.vecdot(weights, sizes > sizes[:, :1]) + uniform * weights[:, 0]
    below = np.where(reflected, above, uniform * weights.sum(axis=1))
    edges = weights[parameters[:, None], order[:, :-1]].cumsum(axis=1)
    chosen = order[parameters, (edges < below[:, None]).sum(axis=1)]
    return np.asarray(scales[:, parameters, chosen])
