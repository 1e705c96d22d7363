"""One Markov chain. Each iteration moves the people given the group, and then the group.

The group moves in two ways, which are interwoven (Yu & Meng, 2011). A *centred* move holds the
people's points. It needs no likelihood, and mixes well if people's choices say much. A
*non-centred* move holds their scores, so that it carries along whoever says little.
"""

from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.inference.bayes.sampler.approximation import (
    Approximation,
    Quadratic,
    log_normal,
    log_t,
    t_step,
)
from cogtransfer.inference.bayes.sampler.centred import draw_coefficients, draw_scales
from cogtransfer.inference.bayes.sampler.group import Group
from cogtransfer.inference.bayes.sampler.likelihoods import Choices, Likelihoods
from cogtransfer.inference.bayes.sampler.mixture import Mixture, choose

# A person's proposal is a draw from their normal approximation with t's tails, or from their
# mixture. Such draws can leave a chain stuck in a tail. A random walk leads out of one, and so does
# a new value from the group for a single parameter.
FROM_APPROXIMATION, FROM_MIXTURE, WALK, ONE_FROM_GROUP = range(4)
WALK_STEP = 1.6  # over the root of the number of parameters, as a share of a mixture's component
ACCEPTANCE = 0.35  # of non-centred moves, which warm-up tunes their steps for
REPLACED_STEPS = 0.7  # the share of the people's steps that a move of the whole group can replace
ADAPTATION = 0.3  # how fast, in log units of a step


class Tuning(NamedTuple):
    """What warm-up has learned about the proposals.

    There is a non-centred move for each parameter's coefficients and scales, and a last one that
    moves them all.
    """

    quadratic: Quadratic
    mixture: Mixture
    shares: Floats  # [person, proposal]
    rates: Floats  # [move]: the chance that an iteration has it
    reflections: Floats  # [parameter]: the chance that its centred moves are reflected
    centre: Floats  # of the scales
    spread: Floats


class State(NamedTuple):
    """Where a chain is."""

    coefficients: Floats
    scales: Floats
    points: Floats
    steps: Floats  # [move]: its step size. A step of 1 or more is an independent draw


class Stretch(NamedTuple):
    """Some iterations of one chain: the unit of work that goes to a core."""

    choices: Choices
    group: Group
    tuning: Tuning
    state: State
    length: int
    thinning: int  # of the people's draws
    is_warmup: bool
    seed: tuple[int, ...]


class Drawn(NamedTuple):
    """The draws of one stretch, and where the chain ended."""

    state: State
    coefficients: Floats  # [iteration, …], like the next three
    scales: Floats
    points: Floats
    log_likelihoods: Floats
    progress: Floats  # [person, proposal]: the mean squared distance that it moved their scores
    invalid: Floats  # [person]: the share of proposals at which the model gave no probabilities


def run_stretch(stretch: Stretch) -> Drawn:
    chain, group, people = Chain(stretch), [], []
    for iteration in range(stretch.length):
        chain.iterate()
        group.append((chain.coefficients, chain.scales))
        if iteration % stretch.thinning == 0:
            people.append((chain.points, chain.log_likelihoods))
    state = State(chain.coefficients, chain.scales, chain.points, chain.steps)
    drawn = [np.array(values) for draws in (group, people) for values in zip(*draws, strict=True)]
    progress = chain.moved / chain.tried.clip(1)
    invalid = chain.likelihoods.invalid / chain.likelihoods.calls
    return Drawn(state, drawn[0], drawn[1], drawn[2], drawn[3], progress, invalid)


class Chain:
    """A chain, for the length of one stretch."""

    def __init__(self, stretch: Stretch) -> None:
        self.group, self.tuning, self.is_warmup = stretch.group, stretch.tuning, stretch.is_warmup
        self.coefficients, self.scales, self.points, steps = stretch.state
        self.steps, self.random = steps.copy(), np.random.default_rng(stretch.seed)
        self.likelihoods = Likelihoods(stretch.choices)
        self.log_likelihoods = self.likelihoods(self.points)
        self.moved, self.tried = np.zeros((2, *self.tuning.shares.shape))

    def iterate(self) -> None:
        """Move the people, then the group by non-centred moves, then the group by centred ones."""
        self.approximation = Approximation(self.group, self.tuning.quadratic, self.scales)
        rates, axes = self.tuning.rates, np.arange(self.scales.shape[1])
        if self.is_warmup or self.random.random() > REPLACED_STEPS * rates[-1]:
            self.move_people()
        for move in np.flatnonzero(self.random.random(len(rates)) < rates):
            accepted = self.move_group(
                (axes == move) | (move == len(axes)), min(self.steps[move], 1)
            )
            if self.is_warmup:
                longer = np.exp(ADAPTATION * (accepted - ACCEPTANCE))
                self.steps[move] = min(self.steps[move] * longer, 1.5)
        # Warm-up measures how slow the chain is without reflections.
        reflected = (self.random.random(len(axes)) < self.tuning.reflections) & (not self.is_warmup)
        self.coefficients = draw_coefficients(
            self.approximation, self.points, self.coefficients, reflected, self.random
        )
        residuals = self.points - self.group.terms @ self.coefficients
        self.scales = draw_scales(self.group, residuals, self.scales, reflected, self.random)

    def move_people(self) -> None:
        """A Metropolis–Hastings step for each person. Given the group, they are independent."""
        approximation, mixture, random = self.approximation, self.tuning.mixture, self.random
        (count, size), predicted = self.points.shape, self.group.terms @ self.coefficients
        pull = approximation.pull(predicted)
        residuals = (self.points - predicted) @ approximation.inverse_root
        everyone, kind = np.arange(count), choose(self.tuning.shares, 1, random)[:, 0]
        centres, offsets = (part[:, 0] for part in mixture.draw_parts(1, random))
        scores = t_step(residuals, np.ones(count), random)
        is_redrawn = np.arange(size) == random.integers(size, size=(count, 1))
        proposals = [
            approximation.residuals(scores, pull),
            (centres + offsets - predicted) @ approximation.inverse_root,
            residuals + WALK_STEP / np.sqrt(size) * offsets @ approximation.inverse_root,
            np.where(is_redrawn, random.standard_normal((count, 1)), residuals),
        ]
        proposed = np.array(proposals)[kind, everyone]
        points = predicted + proposed @ approximation.root
        old, new = mixture.log_density(np.stack([self.points, points], axis=1)).T
        prior = log_normal(proposed) - log_normal(residuals)
        # For each kind of proposal, the log density of the way back, less that of this way.
        hastings = [
            log_t(approximation.scores(residuals, pull)) - log_t(scores),
            old - new,
            0 * prior,
            -prior,
        ]
        log_likelihoods = self.likelihoods(points)
        ratio = log_likelihoods.sum(axis=1) - self.log_likelihoods.sum(axis=1)
        ratio += prior + np.array(hastings)[kind, everyone]
        accepted = np.log(random.random(count)) < ratio
        self.points = np.where(accepted[:, None], points, self.points)
        self.log_likelihoods = np.where(accepted[:, None], log_likelihoods, self.log_likelihoods)
        if self.is_warmup:
            self.moved[everyone, kind] += accepted * ((proposed - residuals) ** 2).sum(axis=1)
            self.tried[everyone, kind] += 1

    def move_group(self, moved: Flags, step: float) -> bool:
        """A non-centred move of the `moved` parameters. It returns whether it was accepted.

        It proposes a group that the approximation favours, and corrects for what that gets wrong.
        The proposal's steps read the same backward, so that it is reversible (Liu, 2001, §9.4).
        """
        before, terms = self.approximation, self.group.terms
        after = self._step_scales(before, self.coefficients, moved, step)
        coefficients = self._step_coefficients(after, moved, step)
        after = self._step_scales(after, coefficients, moved, step)
        was, predicted = terms @ self.coefficients, terms @ coefficients
        scores = before.scores((self.points - was) @ before.inverse_root, before.pull(was))
        points = predicted + after.residuals(scores, after.pull(predicted)) @ after.root
        log_likelihoods, quadratic = self.likelihoods(points), self.tuning.quadratic
        ratio = log_likelihoods.sum() - self.log_likelihoods.sum()
        ratio -= quadratic.total(points) - quadratic.total(self.points)
        accepted = bool(np.log(self.random.random()) < ratio)
        if accepted:
            self.coefficients, self.scales, self.approximation = coefficients, after.scales, after
            self.points, self.log_likelihoods = points, log_likelihoods
        return accepted

    def _step_coefficients(self, approximation: Approximation, moved: Flags, step: float) -> Floats:
        """A Crank–Nicolson step within the approximation's posterior, given those not moved."""
        (mean, lower), coefficients = approximation.coefficients(), self.coefficients.copy()
        rows = lower[moved[self.group.parameter_of]]
        precision, noise = rows @ rows.T, self.random.standard_normal(len(mean))
        push = step * noise - (1 - np.sqrt(1 - step**2)) * (coefficients - mean) @ lower
        coefficients[moved[self.group.parameter_of]] += np.linalg.solve(precision, rows @ push)
        return coefficients

    def _step_scales(
        self, current: Approximation, coefficients: Floats, moved: Flags, step: float
    ) -> Approximation:
        """A Metropolis–Hastings step on the approximation, from a t fitted in warm-up."""
        centre = self.tuning.centre[:, moved]
        spread = self.tuning.spread[:, moved]
        scales = current.scales.copy()
        old = ((scales[:, moved] - centre) / spread).reshape(1, -1)
        new = t_step(old, np.array([step]), self.random)
        scales[:, moved] = centre + spread * new.reshape(spread.shape)
        if scales.min() <= 0:
            return current
        proposed = Approximation(self.group, self.tuning.quadratic, scales)
        ratio = proposed.log_posterior(coefficients) - current.log_posterior(coefficients)
        ratio += (log_t(old) - log_t(new))[0]
        return proposed if np.log(self.random.random()) < ratio else current
