"""A rough normal approximation of a regression's posterior, which gives the sampler its axes.

It only changes variables. A poor approximation slows the sampler, but the posterior is the same.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from cogtransfer.core.arrays import Floats
from cogtransfer.inference.regression import COEFFICIENT_SD, Likelihood, Regression, spread_of

STEPS = 40
LONGEST_STEP = 2.0  # in any linear predictor, since Newton's method overshoots far from the mode


class Axes(NamedTuple):
    coefficients: Floats
    coefficient_root: Floats  # [coefficient, coefficient]: a square root of their covariance
    effects: Floats  # [person, effect]
    effect_root: Floats  # [person, effect, effect], given the coefficients
    response: Floats  # [person, effect, coefficient]: how effects follow the coefficients
    pooling: Floats  # [person, effect]: 1 if the prior alone sets it, 0 if the data do
    scales: Floats  # the spreads, then the noise if there is any
    scale_errors: Floats  # of their logarithms


def find_axes(likelihood: Likelihood, data: Regression) -> Axes:
    """Newton's method on the joint density, with MacKay's (1992) update of the spreads."""
    shared, own = np.tensordot(data.group, data.shared, 1), data.own
    coefficients, effects = np.zeros(shared.shape[2]), np.zeros((len(shared), own.shape[1]))
    flat, seen = shared.reshape(-1, len(coefficients)), data.trials > 0
    spread, noise = np.ones(own.shape[1]), 1.0
    kind = spread_of(own.shape[1])
    for _ in range(STEPS):
        linear = np.where(seen, shared @ coefficients + effects @ own.T, 0)
        slope, weight = _derivatives(likelihood, data, linear, noise)
        weighted = own.T * weight[:, None, :]
        covariance = np.linalg.inv(weighted @ own + np.diag(spread**-2))
        cross = weighted @ shared
        response = -covariance @ cross
        precision = (flat.T * weight.ravel()) @ flat + np.tensordot(
            cross, response, ((0, 1), (0, 1))
        )
        precision += np.eye(len(coefficients)) / COEFFICIENT_SD**2
        own_slope = slope @ own - effects / spread**2
        shared_slope = slope.ravel() @ flat - coefficients / COEFFICIENT_SD**2
        step = np.linalg.solve(precision, shared_slope + np.tensordot(own_slope, response, 2))
        own_step = np.einsum("pij,pj->pi", covariance, own_slope) + response @ step
        # Patterns whose outcome is already certain may move as far as they like.
        moved = np.abs(shared @ step + own_step @ own.T)[weight + np.abs(slope) > 1e-3]
        share = LONGEST_STEP / moved.max(initial=LONGEST_STEP)
        coefficients, effects = coefficients + share * step, effects + share * own_step
        pooling = np.diagonal(covariance, axis1=1, axis2=2) / spread**2
        if share == 1:
            squares = np.bincount(kind, np.square(effects).sum(axis=0))
            informed = np.bincount(kind, (1 - pooling).sum(axis=0))
            # One made-up participant, a standard error from the rest, keeps a spread above 0.
            least = 1 / (1 + np.bincount(kind, (weight @ own**2).sum(axis=0)))
            spread = np.sqrt((squares + least * len(effects)) / (informed + 1))[kind]
        if likelihood == "normal":
            error = data.squares - (linear * (2 * data.total - data.trials * linear)).sum()
            noise = float(np.sqrt((error + 1) / (data.trials.sum() + 1)))
    roots = np.linalg.cholesky(np.linalg.inv(precision)), np.linalg.cholesky(covariance)
    scales, informed = spread[:2], np.bincount(kind, np.square(1 - pooling).sum(axis=0))
    if likelihood == "normal":
        scales, informed = np.append(scales, noise), np.append(informed, data.trials.sum())
    errors = 1 / np.sqrt(1 + 2 * informed)
    return Axes(coefficients, roots[0], effects, roots[1], response, pooling, scales, errors)


def _derivatives(
    likelihood: Likelihood, data: Regression, linear: Floats, noise: float
) -> tuple[Floats, Floats]:
    """The log likelihood's slope and curvature in each linear predictor."""
    if likelihood == "normal":
        return (data.total - data.trials * linear) / noise**2, data.trials / noise**2
    if likelihood == "poisson":
        expected = data.trials * np.exp(np.minimum(linear, 20))
        return data.total - expected, expected
    expected = data.trials * expit(linear)
    return data.total - expected, expected * expit(-linear)
