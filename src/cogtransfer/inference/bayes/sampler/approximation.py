"""A normal approximation to each person's posterior. It only shapes the sampler's proposals."""

from typing import NamedTuple

import numpy as np
from scipy import special

from cogtransfer.core.arrays import Floats
from cogtransfer.inference.bayes.sampler.group import LOG_TAU, Group

T_DF = 6  # proposals have heavy tails, since posteriors are often skewed
RIDGE = 1e-6  # keeps the regression solvable for a person whose point has hardly moved


class Quadratic(NamedTuple):
    """A log likelihood of about slope @ point − point @ curvature @ point / 2, by person."""

    curvature: Floats
    slope: Floats

    def total(self, points: Floats) -> float:
        return float(np.vdot(self.slope - np.matvec(self.curvature, points) / 2, points))


class Approximation:
    """The quadratics combined with the group's distribution, at some scales.

    A person's *residual* is their point's distance from the group's prediction, in the group's SDs.
    Their *score* is the residual's distance from this approximation's centre, in its own SDs.
    """

    def __init__(self, group: Group, quadratic: Quadratic, scales: Floats) -> None:
        self.group, self.quadratic, self.scales = group, quadratic, scales
        self.root, self.inverse_root = group.root(scales), group.root(scales, -1)
        precision = self.root @ quadratic.curvature @ self.root + np.eye(len(self.root))
        self._lower = np.linalg.cholesky(precision)
        self._inverse = np.linalg.inv(self._lower)

    @property
    def log_volume(self) -> Floats:
        """[person]: the log Jacobian from their scores to their residuals."""
        return np.asarray(np.log(self._inverse.diagonal(axis1=1, axis2=2)).sum(axis=1))

    def pull(self, predicted: Floats) -> Floats:
        """How far each person's choices draw their scores from the group's prediction."""
        curvature, slope = self.quadratic
        return np.asarray(
            np.matvec(self._inverse, (slope - np.matvec(curvature, predicted)) @ self.root)
        )

    def scores(self, residuals: Floats, pull: Floats) -> Floats:
        return np.asarray(np.vecmat(residuals, self._lower) - pull)

    def residuals(self, scores: Floats, pull: Floats) -> Floats:
        return np.asarray(np.vecmat(scores + pull, self._inverse))

    def moments(self, predicted: Floats) -> tuple[Floats, Floats]:
        """Each person's centre as a point, and a root of their covariance."""
        centre = self.residuals(np.zeros_like(predicted), self.pull(predicted))
        return predicted + centre @ self.root, self.root @ self._inverse.mT

    def log_posterior(self, coefficients: Floats) -> float:
        """The group's log posterior, up to a constant, with people integrated out."""
        predicted = self.group.terms @ coefficients
        pull, prior = self.pull(predicted), self.group.log_prior(coefficients, self.scales)
        return float(
            self.quadratic.total(predicted)
            + np.vdot(pull, pull) / 2
            + self.log_volume.sum()
            + prior
        )

    def coefficients(self) -> tuple[Floats, Floats]:
        """The coefficients' mean and a root of their precision, with people integrated out."""
        (curvature, slope), terms = self.quadratic, self.group.terms
        weighted = curvature @ terms
        # People's deviations from the group absorb some of what their choices say about it.
        absorbed = (self._inverse @ self.root @ weighted).reshape(slope.size, -1)
        absorbed_slope = np.matvec(self._inverse, slope @ self.root).ravel()
        flat = terms.reshape(slope.size, -1)
        precision = flat.T @ weighted.reshape(slope.size, -1) - absorbed.T @ absorbed
        return with_prior(self.group, precision, slope.ravel() @ flat - absorbed_slope @ absorbed)


def with_prior(group: Group, precision: Floats, slope: Floats) -> tuple[Floats, Floats]:
    """The coefficients' posterior mean and lower root of precision, from a normal likelihood."""
    precision = precision + np.diag(group.prior_sd**-2)
    mean = np.linalg.solve(precision, slope + group.prior_mean / group.prior_sd**2)
    return np.asarray(mean), np.asarray(np.linalg.cholesky(precision))


def log_normal(residuals: Floats) -> Floats:
    """The standard normal log density of each row."""
    return np.asarray(-0.5 * (np.vecdot(residuals, residuals) + residuals.shape[-1] * LOG_TAU))


def log_t(scores: Floats) -> Floats:
    """The standard multivariate t log density of each row."""
    size = scores.shape[-1]
    constant = special.gammaln((T_DF + size) / 2) - special.gammaln(T_DF / 2)
    constant -= size / 2 * np.log(T_DF * np.pi)
    return np.asarray(constant - (T_DF + size) / 2 * np.log1p(np.vecdot(scores, scores) / T_DF))


def t_step(scores: Floats, steps: Floats, random: np.random.Generator) -> Floats:
    """A move of each row that keeps the standard t distribution. A step of 1 is a fresh draw.

    A t variable is a normal one of random width, given which this is a Crank–Nicolson step.
    """
    squares, freedom = (steps < 1) * np.vecdot(scores, scores), (steps < 1) * scores.shape[1]
    width = steps * np.sqrt((T_DF + squares) / random.chisquare(T_DF + freedom))
    noise = random.standard_normal(scores.shape)
    return np.asarray(np.sqrt(1 - steps**2)[:, None] * scores + width[:, None] * noise)


def fit_quadratic(points: Floats, log_likelihoods: Floats) -> tuple[Floats, Floats]:
    """One session's curvature and slope, by least squares on its [draw, parameter].

    Unlike a Hessian, this spans a likelihood's jumps and flat stretches.
    """
    centre, spread = points.mean(axis=0), points.std(axis=0) + 1e-12
    standard, size = (points - centre) / spread, len(centre)
    rows, columns = np.triu_indices(size)
    powers = np.column_stack([standard, standard[:, rows] * standard[:, columns]])
    powers -= powers.mean(axis=0)
    normal = powers.T @ powers + RIDGE * len(points) * np.eye(powers.shape[1])
    fitted = np.linalg.solve(normal, powers.T @ log_likelihoods)
    upper = np.zeros((size, size))
    upper[rows, columns] = fitted[size:]
    values, directions = np.linalg.eigh(-(upper + upper.T))
    curvature = directions * values.clip(min=0) @ directions.T / np.outer(spread, spread)
    return curvature, fitted[:size] / spread + curvature @ centre
