"""The evidence for a model, from Bayes' rule at one value of the group's parameters (Chib, 1995).

    p(choices) = p(choices | group) p(group) / p(group | choices)

The first factor is a product over people, each by importance sampling. The last is the density of
the draws at their medians, under a normal copula (Nott, Kohn & Fielding, 2008).
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from cogtransfer.core.arrays import Floats
from cogtransfer.core.running.runner import Runner
from cogtransfer.inference.bayes.run import Draws
from cogtransfer.inference.bayes.sampler.approximation import Approximation
from cogtransfer.inference.bayes.sampler.group import Group
from cogtransfer.inference.bayes.sampler.likelihoods import Choices
from cogtransfer.inference.bayes.sampler.mixture_sampling import batches, integrate

WINDOW = 0.1  # of the draws on each side of a median, whose width gives the density there


class Evidence(NamedTuple):
    by_person: Floats  # the logarithm, with an equal share of the group's part
    error: float  # the Monte Carlo standard error of their sum


def evidence(choices: Choices, group: Group, draws: Draws, seed: int, runner: Runner) -> Evidence:
    coefficients, scales = (np.median(drawn, axis=(0, 1)) for drawn in draws[:2])
    approximation = Approximation(group, draws.tuning.quadratic, scales)
    unused = np.empty(len(group.terms))
    work = batches(choices, approximation, coefficients, draws.tuning.mixture, unused, (seed,))
    means, variances = np.hstack(list(runner.map(integrate, [*work], "Estimating the evidence")))
    chains = draws.of_group[:, :, : coefficients.size + scales.size]
    between_chains = np.var([*map(_log_density, chains)], ddof=1) / len(chains)
    group_part = group.log_prior(coefficients, scales) - _log_density(np.concatenate(chains))
    # The logarithm of an unbiased estimate is low by half its variance.
    return Evidence(
        means + variances / 2 + group_part / len(means),
        float(np.sqrt(variances.sum() + between_chains)),
    )


def _log_density(draws: Floats) -> float:
    """The log density of [draw, quantity] at its medians."""
    low, high = np.quantile(draws, [0.5 - WINDOW, 0.5 + WINDOW], axis=0)
    normal = special.ndtri((draws.argsort(axis=0).argsort(axis=0) + 0.5) / len(draws))
    copula = -0.5 * np.linalg.slogdet(np.corrcoef(normal.T))[1]
    at_median = 2 * special.ndtri(0.5 + WINDOW) / np.sqrt(2 * np.pi) / (high - low)
    return float(np.log(at_median).sum() + copula)
