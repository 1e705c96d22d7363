"""Each person's posterior SDs and 95% intervals, by importance sampling.

Posteriors are often skewed, so intervals from Laplace's approximation miss the truth too often.
Here it only starts the sampling: each round draws from a t distribution with the moments that the
rounds before it found, and all draws are weighed together, against the mixture of all rounds.
"""

import functools
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from cogtransfer.core.agent import compile_model
from cogtransfer.core.arrays import Floats
from cogtransfer.core.model import Model
from cogtransfer.core.priors import unlink
from cogtransfer.core.record import scoring
from cogtransfer.core.running import Runner
from cogtransfer.inference.descent import Problem
from cogtransfer.inference.fitting import Case, Fit, in_chunks
from cogtransfer.inference.optimum import compiled_search

ROUNDS, DRAWS = 4, 256
TAILS = 4  # the t distribution's degrees of freedom
TRUST = 10  # Laplace's approximation counts as this many draws in a round's moments
FEWEST_DRAWS = 50  # an effective sample below this leaves the intervals rough


class Posterior(NamedTuple):
    """The arrays go by free parameter, on its own scale."""

    sd: Floats
    low: Floats
    high: Floats
    is_rough: bool


def posteriors(
    runner: Runner, model: Model, cases: Sequence[Case], fits: Sequence[Fit]
) -> list[Posterior | None]:
    """None for a fit that failed."""
    chunks = [(model, part) for part in in_chunks(list(zip(cases, fits, strict=True)))]
    return list(chain(*runner.map(_sample_chunk, chunks, f"Intervals of {model.name}")))


def _sample_chunk(chunk: tuple[Model, Sequence[tuple[Case, Fit]]]) -> list[Posterior | None]:
    model, pairs = chunk
    return [_sample(model, case, fit) for case, fit in pairs]


def _sample(model: Model, case: Case, fit: Fit) -> Posterior | None:
    if fit.prior is None or fit.covariance is None:
        return None
    space, (episode, scored, _) = fit.prior, case
    problem = Problem(space, episode, scoring(scored, np.ones(len(scored))), space.defaults.copy())
    centre, shape, proposals = fit.point, fit.covariance, []
    points, heights = np.empty((0, len(centre))), np.empty(0)
    for standard in _standard_draws(len(centre)):
        proposals.append(stats.multivariate_t(centre, shape, TAILS))
        fresh = centre + standard @ np.linalg.cholesky(shape).T
        points = np.vstack([points, fresh])
        heights = np.append(heights, _heights(model, problem, fresh))
        proposed = np.logaddexp.reduce([each.logpdf(points) for each in proposals])
        weights = special.softmax(-heights - proposed)
        effective = float(1 / (weights**2).sum())
        share = effective / (effective + TRUST)
        centre = share * weights @ points + (1 - share) * fit.point
        shape = share * (points - centre).T * weights @ (points - centre)
        shape += (1 - share) * fit.covariance
    values = space.offset + space.width * np.vectorize(unlink)(space.link, points)
    values = values.clip(*space.limits.T)
    sd = np.sqrt(weights @ (values - weights @ values) ** 2)
    low, high = np.quantile(values, [0.025, 0.975], axis=0, weights=weights, method="inverted_cdf")
    mode = fit.values[space.free]  # which can lie in the tail of a very skewed posterior
    return Posterior(sd, np.minimum(low, mode), np.maximum(high, mode), effective < FEWEST_DRAWS)


def _heights(model: Model, problem: Problem, points: Floats) -> Floats:
    """The negative log posterior. A search with no starts only screens its points."""
    heights = np.zeros(len(points))
    search = compiled_search(model.family)
    search(compile_model(model), problem, points, heights, 0, points[0].copy())
    return heights


@functools.cache
def _standard_draws(size: int) -> Floats:
    """[round, draw, axis] from a standard t distribution: evenly spread, and always the same."""
    shares = stats.qmc.Sobol(size + 1, rng=0).random(ROUNDS * DRAWS)
    draws = stats.norm.ppf(shares[:, 1:]) / np.sqrt(stats.chi2.ppf(shares[:, :1], TAILS) / TAILS)
    return np.asarray(draws.reshape(ROUNDS, DRAWS, size))
