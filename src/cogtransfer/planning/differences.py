"""How many people does it take to find that two groups differ in a model's parameter?

Each simulated person is fitted under the prior of both groups together, and the groups' estimates
are compared by a t test. That is close to the score test of the hierarchical model.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Floats
from cogtransfer.core.choice_rules import guesser
from cogtransfer.core.designs.design import Design
from cogtransfer.core.errors import InputError, require_known
from cogtransfer.core.model import Model
from cogtransfer.core.parameters import Parameter
from cogtransfer.core.rule import Episode
from cogtransfer.core.running.runner import Runner
from cogtransfer.core.running.simulation import TRIALS_A_CHUNK, Cohort, cohorts, play
from cogtransfer.inference.fitting import Fitter
from cogtransfer.planning.played_cases import played_cases
from cogtransfer.planning.power import Effect, Effects

MEANING = (
    "Each sample is of both groups together, in equal numbers. The effect is the difference of "
    "their estimates on the normal scale, which shrinkage makes smaller than the true one."
)
EDGE = 8.0  # prior SDs from the people's median, at which an estimate at a bound is put


class Difference(NamedTuple):
    parameter: str
    medians: tuple[float, float]

    @property
    def name(self) -> str:
        return f"{self.parameter} {max(self.medians):g} > {min(self.medians):g}"


class TwoGroups(Design):
    """What the power of a t test needs to know of a study: its groups and its contrasts."""

    conditions: list[str] = ["lower", "higher"]
    differences: list[str]

    @property
    def contrast_names(self) -> list[str]:
        return self.differences

    @property
    def n_trials(self) -> int:
        raise NotImplementedError

    def draw(self, condition: str, seed: int) -> Episode:
        raise NotImplementedError


def read_difference(text: str) -> Difference:
    number = r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?)\s*"
    match = re.fullmatch(rf"\s*(\w+)\s*={number},{number}", text)
    if not match or float(match[2]) == float(match[3]):
        raise InputError(
            f'--difference "{text[:80]}" should give the medians of two groups that differ, as in '
            "learning_rate=0.2,0.3."
        )
    return Difference(match[1], (float(match[2]), float(match[3])))


def predict_differences(
    design: Design,
    models: Sequence[Model],
    differences: Sequence[Difference],
    guessing: float,
    pool: int,
    fitter: Fitter,
) -> Effects:
    """Each difference as an effect: the gap between two simulated groups' mean estimates."""
    effects = {}
    for model in models:
        for difference in differences:
            free = {candidate.name: candidate for candidate in model.free}
            require_known(
                f"--difference, model '{model.name}'",
                "free parameter",
                [difference.parameter],
                free,
            )
            parameter = free[difference.parameter]
            low, high = (_linked(parameter, median) for median in sorted(difference.medians))
            pooled = _centred(model, parameter, (low + high) / 2)
            lower, higher = (
                _estimates(
                    design,
                    _centred(model, parameter, centre),
                    pooled,
                    guessing,
                    pool,
                    fitter._replace(seed=2 * fitter.seed + group),
                )[:, model.free.index(parameter)]
                for group, centre in enumerate((low, high))
            )
            variance = np.array([lower.var(ddof=1), higher.var(ddof=1)])
            effects[model.name, difference.name] = Effect(
                higher.mean() - lower.mean(), variance, min(len(lower), len(higher))
            )
    return effects


def _linked(parameter: Parameter, value: float) -> float:
    """A group's median, on the normal scale."""
    linked = parameter.distribution.linked(parameter.check(value))
    if not np.isfinite(linked):
        raise InputError(
            f"--difference: a group's median {parameter.name} cannot be at its bound, {value:g}."
        )
    return linked


def _centred(model: Model, parameter: Parameter, centre: float) -> Model:
    """The model with one parameter's median moved, in its prior and among any fitted people."""
    prior, population = parameter.distribution, model.population
    if population:
        values, column = population.values.copy(), model.names.index(parameter.name)
        linked = np.clip([*map(prior.linked, values[:, column])], -1e300, 1e300)
        offsets = (linked - np.median(linked)).clip(-EDGE * prior.sd, EDGE * prior.sd)
        values[:, column] = np.clip([*map(prior.value, offsets + centre)], *parameter.bounds)
        population = population._replace(values=values)
    moved = replace(parameter, prior=replace(prior, mean=centre), drawn=True)
    parameters = [moved if other == parameter else other for other in model.parameters]
    return replace(model, parameters=parameters, population=population)


def _estimates(
    design: Design, agent: Model, fitted: Model, guessing: float, pool: int, fitter: Fitter
) -> Floats:
    """[person, free parameter]: estimates on the normal scale, for people in all conditions."""
    chunks, size = [], max(1, TRIALS_A_CHUNK // design.n_trials)
    for condition, share in zip(design.condition_names, design.shares(), strict=True):
        count = int(np.ceil(share * pool))
        for cohort in cohorts(design, condition, fitter.seed, count, size):
            chunks.append((cohort, agent, fitted, round(guessing * count)))
    return np.concatenate(list(fitter.runner.map(_play_and_fit, chunks, f"Fitting {agent.name}")))


def _play_and_fit(chunk: tuple[Cohort, Model, Model, int]) -> Floats:
    cohort, agent, fitted, guessers = chunk
    plays = [
        played.finished()
        for played in play(cohort, [agent, guesser(agent.family)])
        if played.model == (cohort.indices[played.row] < guessers)
    ]
    cases = played_cases(cohort, plays, fitted)
    fits = Fitter(Runner(), cohort.seed).fit_each(fitted, cases, use_priors=True)
    if failed := [fit for fit in fits if fit.failed]:
        raise InputError(f"A fit of model '{agent.name}' {failed[0].warnings[0].text}")
    return np.array([fit.point for fit in fits])
