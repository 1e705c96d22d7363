"""Where chains start, and what they learn in warm-up. It changes their speed, not their target."""

from collections.abc import Sequence

import numpy as np

from cogtransfer.core.arrays import Floats
from cogtransfer.core.running.runner import Runner
from cogtransfer.inference.bayes.sampler.approximation import (
    Approximation,
    Quadratic,
    fit_quadratic,
)
from cogtransfer.inference.bayes.sampler.chain import (
    FROM_APPROXIMATION,
    FROM_MIXTURE,
    WALK,
    Drawn,
    State,
    Tuning,
)
from cogtransfer.inference.bayes.sampler.group import Group
from cogtransfer.inference.bayes.sampler.likelihoods import Choices, Likelihoods
from cogtransfer.inference.bayes.sampler.mixture import Mixture, single
from cogtransfer.inference.bayes.sampler.mixture_sampling import batches, explore
from cogtransfer.inference.bayes.sampler.modes import find_modes
from cogtransfer.inference.fitting import Fit

VISITED = 400  # of a person's points from the chains, which join those that a mixture is fitted to
LEAST_SHARES = np.array([0.02, 0.02, 0.04, 0.05])  # the last two are seldom best, but are needed
LEAST_RATE, RATE_IN_WARMUP = 0.01, 0.15  # of each non-centred move
MOST_REFLECTED = 0.8  # a reflection alone never changes how far out a parameter is
DRAWS_A_TERM = 5  # the distinct draws that a quadratic needs for each of its terms


def first_tuning(choices: Choices, group: Group, fits: Sequence[Fit]) -> Tuning:
    """The tuning to start with, from Laplace's approximation at each session's MAP."""
    sessions = []
    for fit in fits:
        assert fit.covariance is not None and fit.prior is not None
        precision, prior = np.linalg.inv(fit.covariance), fit.prior
        slope = precision @ fit.point - prior.precision * prior.mean
        sessions.append((precision - np.diag(prior.precision), slope))
    count, size, _ = group.terms.shape
    nothing = Quadratic(np.zeros((count, size, size)), np.zeros((count, size)))
    quadratic = _with_sessions(nothing, group, dict(zip(choices.slots, sessions, strict=True)))
    first_scales = np.minimum(np.std([fit.point for fit in fits], axis=0) + 0.1, group.scale_prior)
    scales = np.tile(first_scales, (group.n_levels, 1))
    approximation = Approximation(group, quadratic, scales)
    mixture = single(*approximation.moments(group.terms @ approximation.coefficients()[0]))
    shares = np.tile([0.5, 0.05, 0.2, 0.25], (count, 1))
    rates = np.full(len(first_scales) + 1, 2 * RATE_IN_WARMUP)
    return Tuning(
        quadratic, mixture, shares, rates, np.zeros(len(first_scales)), scales, scales / 2
    )


def first_state(
    choices: Choices, group: Group, tuning: Tuning, fits: Sequence[Fit], seed: tuple[int, ...]
) -> State:
    """Each chain starts somewhere else, so that R-hat can tell whether they have forgotten it."""
    random, modes = np.random.default_rng(seed), np.array([fit.point for fit in fits])
    scales = tuning.centre * np.exp(random.uniform(-0.7, 0.7, tuning.centre.shape))
    approximation = Approximation(group, tuning.quadratic, scales)
    mean, lower = approximation.coefficients()
    coefficients = mean + 2 * np.linalg.solve(lower.T, random.standard_normal(len(mean)))
    predicted = group.terms @ coefficients
    residuals = approximation.residuals(
        random.standard_normal(predicted.shape), approximation.pull(predicted)
    )
    points = predicted + residuals @ approximation.root
    is_invalid = np.isinf(Likelihoods(choices)(points)).ravel()[choices.slots]
    points.reshape(-1, modes.shape[1])[choices.slots[is_invalid]] = modes[is_invalid]
    return State(coefficients, scales, points, np.full(len(tuning.rates), 0.5))


def retune(choices: Choices, group: Group, tuning: Tuning, drawn: Drawn) -> Tuning:
    """The tuning that a round of warm-up suggests. `drawn` has every chain's draws, stacked."""
    size = len(group.scale_prior)
    points = drawn.points.reshape(-1, drawn.log_likelihoods[0, 0].size, size)
    log_likelihoods, sessions = drawn.log_likelihoods.reshape(len(points), -1), {}
    for slot in choices.slots:
        if len(np.unique(points[:, slot, 0])) >= DRAWS_A_TERM * size * (size + 3) / 2:
            sessions[slot] = fit_quadratic(points[:, slot], log_likelihoods[:, slot])
    progress = drawn.progress.mean(axis=0) ** 4 + 1e-12  # the best proposal takes nearly all
    progress[:, WALK:] = 0
    shares = progress / progress.sum(axis=1, keepdims=True)
    # A move that must take short steps is not worth its likelihoods.
    rates = np.minimum(drawn.state.steps.mean(axis=0), 1) ** 3
    # Nor is one that helps a parameter which mixes far sooner than the slowest does.
    slow = slowness(group, drawn).clip(max=0.999)
    rates[:-1] *= (1 - rates[-1]) * slow * (1 - slow.max()) / (1 - slow)
    return tuning._replace(
        quadratic=_with_sessions(tuning.quadratic, group, sessions),
        shares=LEAST_SHARES + (1 - LEAST_SHARES.sum()) * shares,
        rates=rates.clip(LEAST_RATE),
        reflections=MOST_REFLECTED * slow,
        centre=drawn.scales.mean(axis=(0, 1)),
        spread=drawn.scales.std(axis=(0, 1)) + 1e-9,
    )


def add_modes(
    choices: Choices, group: Group, tuning: Tuning, drawn: Drawn, runner: Runner
) -> Tuning:
    """Add people's other modes to their mixtures. `refit_mixture` keeps those that matter."""
    predicted = group.terms @ drawn.coefficients.mean(axis=(0, 1))
    modes = find_modes(choices, predicted, np.linalg.norm(tuning.centre, axis=0), runner)
    return tuning._replace(mixture=tuning.mixture.plus(modes, 0.5))


def refit_mixture(
    choices: Choices,
    group: Group,
    tuning: Tuning,
    drawn: Drawn,
    seed: tuple[int, ...],
    runner: Runner,
) -> Tuning:
    """Fit each person's mixture again, to the chains' draws and to importance samples."""
    approximation = Approximation(group, tuning.quadratic, tuning.centre)
    points = np.concatenate(drawn.points)
    visited = points[np.linspace(0, len(points) - 1, VISITED).astype(int)].swapaxes(0, 1)
    work = batches(
        choices, approximation, drawn.coefficients.mean(axis=(0, 1)), tuning.mixture, visited, seed
    )
    parts = runner.map(explore, [*work], f"Tuning for {choices.model.name}")
    shares = tuning.shares.copy()  # the new mixture has the approximation's ground covered
    shares[:, FROM_MIXTURE] += shares[:, FROM_APPROXIMATION] / 2
    shares[:, FROM_APPROXIMATION] /= 2
    mixture = Mixture(*map(np.concatenate, zip(*parts, strict=True)))
    return tuning._replace(mixture=mixture, shares=shares)


def slowness(group: Group, drawn: Drawn) -> Floats:
    """[parameter]: the highest lag-1 autocorrelation of its coefficients and scales."""

    def autocorrelation(draws: Floats) -> Floats:
        change = (np.diff(draws, axis=1) ** 2).mean(axis=(0, 1))
        return np.asarray(1 - change / (2 * draws.var(axis=(0, 1)) + 1e-300))

    slowest = autocorrelation(drawn.scales).max(axis=0).clip(0)
    np.maximum.at(slowest, group.parameter_of, autocorrelation(drawn.coefficients))
    return np.asarray(slowest)


def _with_sessions(
    quadratic: Quadratic, group: Group, sessions: dict[int, tuple[Floats, Floats]]
) -> Quadratic:
    """The quadratic, with the curvature and slope of some sessions replaced."""
    curvature = quadratic.curvature.copy()
    slope = quadratic.slope.copy()
    size = len(group.scale_prior)
    for slot, fitted in sessions.items():
        person, session = divmod(slot, group.n_sessions)
        place = slice(session * size, (session + 1) * size)
        curvature[person, place, place], slope[person, place] = fitted
    return Quadratic(curvature, slope)
