"""The group model, on the scale where each parameter's prior is normal.

    person's parameter in a session = terms @ coefficients + person's part + session's part

The two parts are normal, with SDs `sd` and `session_sd`, and parameters are independent. With one
session each there is no session's part. A person's *point* has all their parameters for their
first session, then all for their second, and so on.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cogtransfer.core.arrays import Floats, Integers

LOG_TAU = np.log(2 * np.pi)


@dataclass(frozen=True)
class Group:
    """The design matrix and priors. *Scales* are [level, parameter]: `sd`, then `session_sd`."""

    terms: Floats  # [person, point, coefficient]
    parameter_of: Integers  # [coefficient]: the index of the parameter that it belongs to
    prior_mean: Floats
    prior_sd: Floats
    scale_prior: Floats  # [parameter]: the SD of each scale's half-normal prior

    @property
    def n_sessions(self) -> int:
        return int(self.terms.shape[1]) // len(self.scale_prior)

    @property
    def n_levels(self) -> int:
        return min(self.n_sessions, 2)

    def log_prior(self, coefficients: Floats, scales: Floats) -> float:
        normal = ((coefficients - self.prior_mean) / self.prior_sd) ** 2 + 2 * np.log(self.prior_sd)
        halves = (scales / self.scale_prior) ** 2 + 2 * np.log(self.scale_prior / 2)
        return float(-0.5 * ((normal + LOG_TAU).sum() + (halves + LOG_TAU).sum()))

    def root(self, scales: Floats, power: int = 1) -> Floats:
        """The symmetric square root of a point's covariance, or with −1 the inverse of that."""
        return np.asarray(self.spreads(scales).ravel() ** power @ self._parts).reshape(
            self.terms.shape[1], -1
        )

    def spreads(self, scales: Floats) -> Floats:
        """[level, parameter]: the SDs along the sum of one's sessions, and their differences."""
        spreads = scales.copy()
        spreads[0] = np.sqrt(self.n_sessions * scales[0] ** 2 + (scales[1:] ** 2).sum(axis=0))
        return spreads

    def squares(self, residuals: Floats) -> Floats:
        """[level, parameter]: the sums of squares of all people's points along those directions."""
        return np.asarray(self._parts @ (residuals.T @ residuals).ravel()).reshape(
            self.n_levels, -1
        )

    @cached_property
    def _parts(self) -> Floats:
        """[level × parameter, point × point]: the projections onto those directions."""
        average = np.full((self.n_sessions,) * 2, 1 / self.n_sessions)
        levels = [average, np.eye(self.n_sessions) - average][: self.n_levels]
        axes = np.eye(len(self.scale_prior))
        return np.array(
            [np.kron(level, np.diag(axis)).ravel() for level in levels for axis in axes]
        )
