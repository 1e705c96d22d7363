"""Each person's likelihood given only the group's parameters, for leaving people out.

The likelihood given a person's own parameters will not do: those were fitted to that person, so
importance sampling cannot undo their influence (Merkle, Furr & Rabe-Hesketh, 2019). Here they are
integrated out at each draw of the group. The integral of a quadratic approximation is exact, and
importance sampling corrects it. That stays sound where a group's SD is near 0, and few points fall
inside its distribution.
"""

import numpy as np

from cogtransfer.core.arrays import Floats
from cogtransfer.inference.bayes.run import Draws
from cogtransfer.inference.bayes.sampler.approximation import Approximation
from cogtransfer.inference.bayes.sampler.group import Group
from cogtransfer.inference.bayes.sampler.likelihoods import Choices, Likelihoods
from cogtransfer.inference.bayes.sampler.mixture_sampling import batches

POINTS = 1200  # of each person. All the group's draws share them


def marginal_log_likelihood(choices: Choices, group: Group, draws: Draws, step: int) -> Floats:
    """[chain, draw, person]: ln p(their choices | group), at every `step`th draw."""
    coefficients, scales = (np.concatenate(drawn[:, ::step]) for drawn in draws[:2])
    quadratic, (curvature, slope) = draws.tuning.quadratic, draws.tuning.quadratic
    found, precisions = np.empty((len(scales), len(slope))), []
    for draw, spread in enumerate(scales):
        approximation = Approximation(group, quadratic, spread)
        predicted = group.terms @ coefficients[draw]
        pull = approximation.pull(predicted)
        found[draw] = np.vecdot(slope - np.matvec(curvature, predicted) / 2, predicted)
        found[draw] += np.vecdot(pull, pull) / 2 + approximation.log_volume
        precisions.append(approximation.inverse_root @ approximation.inverse_root)
    precision, person = np.array(precisions), 0
    typical = Approximation(group, quadratic, np.median(scales, axis=0))
    centre, unused = np.median(coefficients, axis=0), np.empty(len(slope))
    for batch in batches(choices, typical, centre, draws.tuning.mixture, unused, (0,)):
        points = batch.proposal.draw(POINTS, np.random.default_rng(batch.seed))
        likelihoods, proposed = Likelihoods(batch.choices), batch.proposal.log_density(points)
        exact = np.array([likelihoods(point).sum(axis=1) for point in points.swapaxes(0, 1)]).T
        for tried, log_likelihood, log_proposal in zip(points, exact, proposed, strict=True):
            # [draw, point]: the group's density over the proposal's, up to a factor for each draw.
            squares = (tried[:, :, None] * tried[:, None]).reshape(POINTS, -1)
            weights = np.matvec(precision, coefficients @ group.terms[person].T) @ tried.T
            weights -= precision.reshape(len(precision), -1) @ squares.T / 2 + log_proposal
            approximate = np.vecdot(slope[person] - tried @ curvature[person] / 2, tried)
            found[:, person] += _log_sum(weights + log_likelihood) - _log_sum(weights + approximate)
            person += 1
    return found.reshape(len(draws.scales), -1, len(slope))


def _log_sum(logarithms: Floats) -> Floats:
    """By row. SciPy's logsumexp takes several times as long."""
    largest = logarithms.max(axis=1)
    return np.asarray(largest + np.log(np.exp(logarithms - largest[:, None]).sum(axis=1)))
