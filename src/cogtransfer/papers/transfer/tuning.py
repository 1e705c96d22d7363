"""Parameters for Malloy et al.'s agents, chosen by mean reward alone.

The paper gives none. This search sees one number for each candidate, its mean reward over all
trials of all conditions, so it cannot favour a claim. It is the cross-entropy method (Rubinstein,
1999): draw candidates, keep the best, and draw the next round from around those.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import qmc

from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.task import Episode
from cogtransfer.core.arrays import Floats
from cogtransfer.core.engine.agent import run
from cogtransfer.core.engine.record import playing
from cogtransfer.core.model import Model
from cogtransfer.core.parameters import Parameter
from cogtransfer.core.seeds import participant_seeds

ROUNDS, CANDIDATES, KEPT = 12, 64, 12
AGENTS = 12  # for each candidate and condition, on new trials in every round
INERTIA = 0.4  # the share of its covariance that a round hands on, so as not to settle too soon
PRIOR_SDS = 4  # how far the search goes, to either side of a prior's centre
LOWEST_START, HIGHEST_START = 0, 12  # of values; options pay from 0 to 10 on average


class Agent(NamedTuple):
    episode: Episode
    seed: int  # of its choices


def tune(design: BanditDesign, models: Sequence[Model], seed: int) -> list[dict[str, float]]:
    """For each model, one value of each free parameter, for all conditions."""
    rounds = [draw_agents(design, range(n * AGENTS, (n + 1) * AGENTS), seed) for n in range(ROUNDS)]
    return [_search(model, rounds, seed) for model in models]


def draw_agents(design: BanditDesign, indices: range, seed: int) -> list[Agent]:
    """Agents for each condition, from random streams on which no claim is tested."""
    agents = []
    for condition in design.condition_names:
        for index in indices:
            seeds = participant_seeds(seed, f"tuning {condition}", index)
            agents.append(Agent(design.draw(condition, seeds.task), seeds.choices))
    return agents


def mean_reward(model: Model, parameters: dict[str, float], agents: Sequence[Agent]) -> float:
    """What the choices pay on average, which is the mean reward without its noise."""
    values = np.array(
        [parameters.get(parameter.name, parameter.default) for parameter in model.parameters], float
    )
    trials, total = np.arange(len(agents[0].episode.choice)), 0.0
    for episode, seed in agents:
        run(model, values, episode, playing(seed))
        total += episode.expected[trials, episode.choice].sum()
    return total / (len(agents) * len(trials))


def _search(model: Model, rounds: Sequence[Sequence[Agent]], seed: int) -> dict[str, float]:
    """The best values found. A point has each parameter's place in its range, from 0 to 1."""
    # Where values start is searched even in a model that holds it by default.
    searched = [
        parameter for parameter in model.parameters if parameter.reward_level or not parameter.fixed
    ]

    def parameters(point: Floats) -> dict[str, float]:
        return {
            parameter.name: _value(parameter, place)
            for parameter, place in zip(searched, point.tolist(), strict=True)
        }

    random = np.random.default_rng(seed)
    points = qmc.LatinHypercube(len(searched), rng=random).random(CANDIDATES)
    covariance = np.cov(points.T)
    for agents in rounds:
        rewards = [mean_reward(model, parameters(point), agents) for point in points]
        best = points[np.argsort(rewards, kind="stable")[-KEPT:]]
        centre = best.mean(axis=0)
        covariance = INERTIA * covariance + (1 - INERTIA) * np.cov(best.T)
        points = random.multivariate_normal(centre, covariance, CANDIDATES, method="cholesky")
        points = points.clip(0, 1)
    return parameters(centre)


def _value(parameter: Parameter, place: float) -> float:
    if parameter.reward_level:
        return LOWEST_START + place * (HIGHEST_START - LOWEST_START)
    prior = parameter.distribution
    value = prior.value(prior.mean + (2 * place - 1) * PRIOR_SDS * prior.sd)
    return float(np.clip(value, *parameter.bounds))
