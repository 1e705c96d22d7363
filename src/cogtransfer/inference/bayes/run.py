"""Run chains until the group's parameters are known well enough, or up to a cap."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Floats
from cogtransfer.core.progress import doing
from cogtransfer.core.running.runner import Runner
from cogtransfer.inference.bayes.sampler.chain import Drawn, State, Stretch, Tuning, run_stretch
from cogtransfer.inference.bayes.sampler.group import Group
from cogtransfer.inference.bayes.sampler.likelihoods import Choices
from cogtransfer.inference.bayes.sampler.tuning import (
    RATE_IN_WARMUP,
    add_modes,
    first_state,
    first_tuning,
    refit_mixture,
    retune,
    slowness,
)
from cogtransfer.inference.draws import diagnose
from cogtransfer.inference.fitting import Fit

HIGHEST_R_HAT, LOWEST_ESS = 1.01, 400  # Vehtari et al. (2021)
WARMUP = (40, 60, 100, 150, 200)  # iterations between tunings
FEWEST_ROUNDS, FEW_DRAWS = 3, 200  # of warm-up, for chains that mix fast or have this few draws
REFITS = (4, 16)  # stretches after which the mixtures take in the modes found since
SETTLED = 30  # a round of warm-up is enough if it is about this many autocorrelation times long
CHOICES_A_STRETCH = 20_000_000  # a few seconds, so that a check between stretches costs little
SHORTEST_STRETCH, LONGEST_STRETCH = 250, 1500
PEOPLES_DRAWS = 250  # a chain keeps from this many to twice as many


class ChainSettings(NamedTuple):
    chains: int
    most_draws: int  # of each chain
    seed: int


class Draws(NamedTuple):
    """All that was kept. The first three are [chain, draw, …], with fewer draws of `points`."""

    coefficients: Floats
    scales: Floats
    points: Floats
    tuning: Tuning
    invalid: Floats  # [person]: the share of proposals that the model failed at, at its worst

    @property
    def reliability(self) -> Floats:
        """[chain, draw, 1 or with one session 0, parameter]: the correlation of two sessions."""
        between = self.scales[:, :, :1] ** 2
        return between / (between + self.scales[:, :, 1:] ** 2)

    @property
    def of_group(self) -> Floats:
        """[chain, draw, quantity]: the coefficients, the scales and the reliabilities."""
        parts = self.coefficients, self.scales, self.reliability
        return np.concatenate([part.reshape(*part.shape[:2], -1) for part in parts], axis=2)


def sample(
    choices: Choices, group: Group, fits: Sequence[Fit], settings: ChainSettings, runner: Runner
) -> Draws:
    """Warm up, then sample in stretches until the group converges or the cap is reached.

    `fits` are the MAP fits of the cases. A stretch depends only on its inputs, so an interrupted
    run can resume.
    """
    tuning, seeds = first_tuning(choices, group, fits), [*range(settings.chains)]
    states = [
        first_state(choices, group, tuning, fits, (settings.seed, 0, chain)) for chain in seeds
    ]

    name, rounds = choices.model.name, itertools.count(1)

    def advance(tuning: Tuning, length: int, thinning: int = 1, is_warmup: bool = False) -> Drawn:
        """Every chain's next stretch, stacked."""
        seed = settings.seed, next(rounds)
        stretches = [
            Stretch(choices, group, tuning, state, length, thinning, is_warmup, (*seed, chain))
            for chain, state in enumerate(states)
        ]
        ends, *rest = zip(*runner.map(run_stretch, stretches, "Chains"), strict=True)
        states[:] = ends
        return Drawn(State(*map(np.array, zip(*ends, strict=True))), *map(np.array, rest))

    def refit(tuning: Tuning, drawn: Drawn) -> Tuning:
        return refit_mixture(choices, group, tuning, drawn, (settings.seed, next(rounds)), runner)

    for number, length in enumerate(WARMUP, 1):
        with doing(f"Warming up {name}, round {number} of at most {len(WARMUP)}"):
            eager = tuning._replace(rates=tuning.rates.clip(RATE_IN_WARMUP))
            drawn = advance(eager, length, is_warmup=True)
        tuning = retune(choices, group, tuning, drawn)
        if number < FEWEST_ROUNDS:
            continue
        is_settled = length * (1 - slowness(group, drawn).max()) > SETTLED
        is_short = number == FEWEST_ROUNDS and (is_settled or settings.most_draws <= FEW_DRAWS)
        if is_short or number == len(WARMUP) - 1:  # the group is now near enough
            tuning = add_modes(choices, group, tuning, drawn, runner)
        tuning = refit(tuning, drawn)
        if is_short:
            break
    n_choices = sum(len(case.scored) for case in choices.cases)
    length = int(np.clip(CHOICES_A_STRETCH // n_choices, SHORTEST_STRETCH, LONGEST_STRETCH))
    kept: list[Floats] = []
    invalid = np.zeros(len(group.terms))
    for number, done in enumerate(range(0, settings.most_draws, length), 1):
        thinning = max(1, (done + length) // PEOPLES_DRAWS)
        with doing(f"Sampling {name}, {done:,} draws of at most {settings.most_draws:,}"):
            drawn = advance(tuning, min(length, settings.most_draws - done), thinning)
        new = [drawn.coefficients, drawn.scales, drawn.points]
        kept = (
            [np.concatenate(pair, axis=1) for pair in zip(kept, new, strict=True)] if kept else new
        )
        kept[2] = kept[2][:, :: 1 + kept[2].shape[1] // (2 * PEOPLES_DRAWS)]
        invalid = np.maximum(invalid, drawn.invalid.mean(axis=0))
        draws = Draws(kept[0], kept[1], kept[2], tuning, invalid)
        if not any(shortfall(diagnose(quantity)) for quantity in np.moveaxis(draws.of_group, 2, 0)):
            break
        if number in REFITS:
            tuning = refit(tuning, drawn._replace(points=kept[2]))
    return draws


def shortfall(checks: dict[str, float]) -> str:
    """In words, the check of convergence that a quantity fails, or else an empty string."""
    if not checks["r_hat"] < HIGHEST_R_HAT:
        return f"an R-hat of {checks['r_hat']:.3f}, which should be under {HIGHEST_R_HAT}"
    if not (least := min(checks["ess"], checks["ess_tail"])) > LOWEST_ESS:
        return f"an effective sample size of {least:.0f}, which should be over {LOWEST_ESS}"
    return ""
