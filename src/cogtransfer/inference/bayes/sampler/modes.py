"""Look for each person's other modes, which a chain could take thousands of steps to find."""

from itertools import product

import numpy as np
from scipy import special

from cogtransfer.core.arrays import Floats
from cogtransfer.core.running.runner import Runner
from cogtransfer.inference.bayes.sampler.likelihoods import Choices
from cogtransfer.inference.bayes.sampler.mixture import Mixture, mixture_of
from cogtransfer.inference.fitting import Fitter, Request

FAR = 2.0  # descents start this many of the group's SDs out, along each axis and some diagonals
EDGE = 8.0  # and stay within this many
TEMPERATURE = 3.0  # Laplace's approximation can underrate a mode, so lesser ones get more weight
UNLIKELY = -1e12  # the log mass of a descent that failed


def find_modes(choices: Choices, predicted: Floats, spread: Floats, runner: Runner) -> Mixture:
    """A mixture with a component at the mode that each of several starts leads to.

    `predicted` is the group's mean as [person, point], and `spread` has its SDs.
    """
    count, size = len(predicted), len(spread)
    directions = np.vstack([np.eye(size), 1 - 2 * np.eye(size), np.ones(size)])
    starts = FAR * spread * np.unique(np.vstack([directions, -directions]), axis=0)
    means, requests = predicted.reshape(-1, size), []
    for case, mean in zip(choices.cases, means[choices.slots], strict=True):
        box = mean[:, None] + np.outer(spread, [-EDGE, EDGE])
        space = choices.space._replace(mean=mean, precision=spread**-2, box=box)
        requests += [Request(case, space, (mean + start)[None], most_starts=1) for start in starts]
    fits = Fitter(runner).solve(choices.model, requests)

    # A session that has no choices, or whose descent failed, keeps the group's distribution.
    centres = np.repeat(predicted[:, None], len(starts), axis=1)
    sessions = predicted.shape[1] // size
    roots = np.tile(np.diag(np.tile(spread, sessions)), (count, len(starts), 1, 1))
    log_masses = np.zeros((count, len(starts)))
    for (slot, start), fit in zip(product(choices.slots, range(len(starts))), fits, strict=True):
        person, session = divmod(slot, sessions)
        if fit.covariance is None:
            log_masses[person, start] = UNLIKELY
            continue
        place = slice(session * size, (session + 1) * size)
        centres[person, start, place] = fit.point
        roots[person, start, place, place] = np.linalg.cholesky(fit.covariance)
        log_masses[person, start] += fit.log_evidence
    weights = special.softmax(log_masses / TEMPERATURE, axis=1).clip(1e-12)
    return mixture_of(weights, centres, roots)
