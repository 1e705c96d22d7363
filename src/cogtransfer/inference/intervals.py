"""Each person's posterior SDs and 95% intervals, by importance sampling.

Posteriors are often skewed, so intervals from Laplace's approximation miss the truth too often.
Here it only starts the sampling: each round draws from t distributions with the moments that the
rounds before it found, and all draws are weighed together, against the mixture of all rounds.
"""

import functools
from collections.abc import Sequence

import numpy as np
from scipy import special, stats

from cogtransfer.core.arrays import Floats
from cogtransfer.core.model import Model
from cogtransfer.core.priors import unlink
from cogtransfer.core.running.runner import Runner
from cogtransfer.inference.fitting import Case, Fit, Interval, map_people
from cogtransfer.inference.optimise.search import costs_at

ROUNDS, DRAWS = 8, 128  # Sobol points are evenly spread only in powers of two
PROPOSAL_DF = 4  # heavy tails, so that no draw gets a huge weight
LAPLACE_DRAWS = 10  # Laplace's approximation counts as this many draws in a round's moments
# Sampling stops at this many effective draws, and this many draws × choices. With few choices a
# posterior is more skewed, and each draw is cheap.
ENOUGH_DRAWS, LEAST_WORK = 100, 60_000
FEWEST_DRAWS = 50  # an effective sample below this leaves the intervals imprecise


def posteriors(
    runner: Runner, model: Model, cases: Sequence[Case], fits: Sequence[Fit]
) -> list[Interval | None]:
    """None for a fit that failed."""
    pairs = list(zip(cases, fits, strict=True))
    return map_people(runner, _sample, model, pairs, f"Intervals of {model.name}")


def _sample(model: Model, person: tuple[Case, Fit]) -> Interval | None:
    case, fit = person
    if fit.prior is None or fit.covariance is None:
        return None
    space, problem = fit.prior, case.problem(model, fit.prior)
    centre, shape, proposals = fit.point, fit.covariance, []
    points, costs = np.empty((0, len(centre))), np.empty(0)
    for standard in _standard_draws(len(centre)):
        root = np.linalg.cholesky(shape).astype(np.float64)
        proposals.append((centre, root))
        fresh = centre + standard @ root.T
        points = np.vstack([points, fresh])
        costs = np.append(costs, costs_at(model, problem, fresh))
        proposed = np.logaddexp.reduce([_log_t(points, *proposal) for proposal in proposals])
        weights = special.softmax(-costs - proposed)
        effective = float(1 / (weights**2).sum())
        if effective >= ENOUGH_DRAWS and len(points) * len(case.scored) >= LEAST_WORK:
            break
        share = effective / (effective + LAPLACE_DRAWS)
        centre = share * weights @ points + (1 - share) * fit.point
        shape = share * (points - centre).T * weights @ (points - centre)
        shape += (1 - share) * fit.covariance
    values = space.offset + space.width * np.vectorize(unlink)(space.link, points)
    values = values.clip(*space.limits.T)
    sd = np.sqrt(weights @ (values - weights @ values) ** 2)
    low, high = np.transpose([_central_95(column, weights) for column in values.T])
    mode = fit.values[space.free]  # which can lie in the tail of a very skewed posterior
    return Interval(sd, np.minimum(low, mode), np.maximum(high, mode), effective < FEWEST_DRAWS)


def _log_t(points: Floats, centre: Floats, root: Floats) -> Floats:
    """The log density of a proposal, up to a constant that all of them share."""
    standard = np.linalg.solve(root, (points - centre).T)
    log_density = -(PROPOSAL_DF + 1) / 2 * np.log1p(standard**2 / PROPOSAL_DF).sum(axis=0)
    return np.asarray(log_density - np.log(root.diagonal()).sum())


def _central_95(values: Floats, weights: Floats) -> Floats:
    order = np.argsort(values)
    below = np.cumsum(weights[order]) - weights[order] / 2
    return np.asarray(np.interp([0.025, 0.975], below, values[order]))


@functools.cache
def _standard_draws(size: int) -> Floats:
    """[round, draw, axis] from standard t distributions: evenly spread, and always the same."""
    shares = stats.qmc.Sobol(size, rng=0).random(ROUNDS * DRAWS)
    return np.asarray(special.stdtrit(PROPOSAL_DF, shares).reshape(ROUNDS, DRAWS, size))
