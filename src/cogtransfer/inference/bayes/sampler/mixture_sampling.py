"""Importance sampling of each person's posterior, with the group's parameters held."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from cogtransfer.core.arrays import Floats
from cogtransfer.inference.bayes.sampler.approximation import Approximation, log_normal
from cogtransfer.inference.bayes.sampler.likelihoods import Choices, Likelihoods
from cogtransfer.inference.bayes.sampler.mixture import Mixture, fit_mixture, single

PEOPLE_A_BATCH = 50
# The shares of draws from the normal approximation, and from the group, which bounds the weights.
FROM_APPROXIMATION, FROM_GROUP = 0.15, 0.05
ROUNDS, DRAWS_A_ROUND, RESAMPLED = 3, 120, 200
DRAWS_FOR_EVIDENCE = 600


class Batch(NamedTuple):
    """Some people: the unit of work that goes to a core."""

    choices: Choices
    group: Mixture  # the group's distribution for each, but with t's tails
    proposal: Mixture
    visited: Floats  # [person, draw, point], by the chains
    seed: tuple[int, ...]


def batches(
    choices: Choices,
    approximation: Approximation,
    coefficients: Floats,
    mixture: Mixture,
    visited: Floats,
    seed: tuple[int, ...],
) -> Iterator[Batch]:
    predicted, sessions = approximation.group.terms @ coefficients, approximation.group.n_sessions
    group = single(predicted, approximation.root)
    proposal = mixture.plus(single(*approximation.moments(predicted)), FROM_APPROXIMATION).plus(
        group, FROM_GROUP
    )
    for first in range(0, len(predicted), PEOPLE_A_BATCH):
        people, slots = slice(first, first + PEOPLE_A_BATCH), choices.slots - first * sessions
        kept = np.flatnonzero((slots >= 0) & (slots < PEOPLE_A_BATCH * sessions))
        of_batch = choices._replace(
            cases=[choices.cases[index] for index in kept.tolist()], slots=slots[kept]
        )
        yield Batch(
            of_batch, group.of(people), proposal.of(people), visited[people], (*seed, first)
        )


def explore(batch: Batch) -> Mixture:
    """Fit a mixture to weighted draws, and draw from that again (Cornuet et al., 2012)."""
    likelihoods, random = Likelihoods(batch.choices), np.random.default_rng(batch.seed)
    proposals, drawn, targets = [batch.proposal], [], []
    for _ in range(ROUNDS):
        drawn.append(proposals[-1].draw(DRAWS_A_ROUND, random))
        targets.append(_log_posterior(batch, likelihoods, drawn[-1]))
        points = np.concatenate(drawn, axis=1)
        proposed = np.logaddexp.reduce([proposal.log_density(points) for proposal in proposals])
        resampled = _resample(points, np.concatenate(targets, axis=1) - proposed)
        fitted = fit_mixture(np.concatenate([resampled, batch.visited], axis=1))
        proposals.append(fitted.plus(batch.group, FROM_GROUP))
    return proposals[-1]


def integrate(batch: Batch) -> Floats:
    """[2, person]: the log probability of their choices, and its Monte Carlo variance."""
    points = batch.proposal.draw(DRAWS_FOR_EVIDENCE, np.random.default_rng(batch.seed))
    weights = _log_posterior(
        batch, Likelihoods(batch.choices), points
    ) - batch.proposal.log_density(points)
    means = special.logsumexp(weights, axis=1) - np.log(DRAWS_FOR_EVIDENCE)
    return np.array([means, np.exp(weights - means[:, None]).var(axis=1) / DRAWS_FOR_EVIDENCE])


def _log_posterior(batch: Batch, likelihoods: Likelihoods, points: Floats) -> Floats:
    """[person, draw]: likelihood × the group's density."""
    group = batch.group
    prior = log_normal((points - group.centres) @ group.inverse_roots[:, 0].mT) - group.log_volumes
    return np.asarray(
        prior + np.array([likelihoods(draw).sum(axis=1) for draw in points.swapaxes(0, 1)]).T
    )


def _resample(points: Floats, log_weights: Floats) -> Floats:
    """The largest weights are cut (Ionides, 2008), so that one lucky draw cannot take all."""
    weights = special.softmax(log_weights.clip(-1e300), axis=1)
    edges = weights.clip(max=log_weights.shape[1] ** -0.5).cumsum(axis=1)
    marks = (np.arange(RESAMPLED) + 0.5) / RESAMPLED
    return np.array(
        [
            drawn[np.searchsorted(ends, marks * ends[-1])]
            for drawn, ends in zip(points, edges, strict=True)
        ]
    )
