"""Draw one participant's trials, with the luck of every transition and payoff."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from cogtransfer.multistep.design.sections import Stage
from cogtransfer.multistep.task import Episode, new_episode
from cogtransfer.plugin import Drift, Floats, Gamble, Integers, reflect

WALKS = 5000  # enough to meet the extremes of a design's rewards


def draw(
    stages: Sequence[Stage],
    states: list[str],
    drift: Drift | None,
    positions: str,
    random: np.random.Generator,
) -> Episode:
    """`stages` are filled in, and `states` are in the order of their numbers."""
    n_options = [len(stages[0].actions.get(state, ())) for state in states]
    lengths = [stage.trials for stage in stages]
    tasks = [task for stage in stages for task in _starts_and_prices(stage, random)]
    prices = np.array([prices for _, prices in tasks])
    return new_episode(
        n_options=n_options,
        has_features=bool(stages[0].prices),
        start=[states.index(start) for start, _ in tasks],
        stage=np.repeat(np.arange(len(stages)), lengths),
        prices=prices,
        is_shown=np.repeat([stage.outcomes_shown != "none" for stage in stages], lengths),
        leads_to=np.concatenate([_leads_to(stage, states, random) for stage in stages]),
        holds=np.stack(
            [_holds(stages, state, prices.shape[1], drift, random) for state in states], axis=1
        ),
        positions=_positions(positions, len(tasks), n_options, random),
    )


def transition_chances(stage: Stage, states: list[str]) -> Floats:
    """[state, action, next state]"""
    chances = np.zeros((len(states), max(map(len, stage.actions.values())), len(states)))
    for state, actions in stage.actions.items():
        for action, following in enumerate(actions):
            shares = np.array([*following.values()])
            places = [*map(states.index, following)]
            chances[states.index(state), action, places] = shares / shares.sum()
    return chances


def _starts_and_prices(stage: Stage, random: np.random.Generator) -> list[tuple[str, list[float]]]:
    """Each start with each set of prices, equally often, in a random order."""
    tasks = list(product(stage.starts, stage.prices or [[1.0]]))
    order = np.resize(random.permutation(len(tasks)), stage.trials)
    return [tasks[index] for index in random.permutation(order)]


def _leads_to(stage: Stage, states: list[str], random: np.random.Generator) -> Integers:
    chances = transition_chances(stage, states)
    leads_to = np.zeros((stage.trials, *chances.shape[:2]), np.int8)
    for state, action in np.argwhere(chances.any(axis=2)):
        passed = chances[state, action].cumsum()
        luck = passed[-1] * random.random(stage.trials)
        leads_to[:, state, action] = passed.searchsorted(luck, "right")
    return leads_to


def _holds(
    stages: Sequence[Stage],
    state: str,
    n_features: int,
    drift: Drift | None,
    random: np.random.Generator,
) -> Floats:
    """[trial, feature]: what arriving at one state would find."""
    parts, earlier, chance = [], None, 0.0
    for stage in stages:
        pay = stage.pays.get(state, 0.0)
        if isinstance(pay, Gamble):
            # A chance drifts on from the stage before, unless this one sets it.
            walk = np.full(stage.trials + 1, chance if pay is earlier else pay.chance)
            if drift:
                walk[1:] += random.normal(0, drift.sd, stage.trials).cumsum()
                walk = reflect(walk, drift.low, drift.high)
            wins, chance = random.random(stage.trials) < walk[:-1], walk[-1]
            parts.append(np.where(wins, pay.amount, 0.0)[:, None])
        else:
            parts.append(np.full((stage.trials, n_features), pay))
        earlier = pay
    return np.concatenate(parts)


def _positions(
    kind: str, n_trials: int, n_options: list[int], random: np.random.Generator
) -> Integers:
    """[trial, state, action]"""
    positions = np.tile(np.arange(max(n_options), dtype=np.int8), (n_trials, len(n_options), 1))
    for state, count in enumerate(n_options):
        if kind == "each trial":
            positions[:, state, :count] = random.permuted(positions[:, state, :count], axis=1)
        elif kind == "each person":
            positions[:, state, :count] = random.permutation(count)
    return positions


def random_totals(episode: Episode) -> Floats:
    """What whole trials pay a random chooser, among those that show it."""
    random, trial = np.random.default_rng(0), np.flatnonzero(episode.is_shown)
    trial = np.repeat(trial, math.ceil(WALKS / max(len(trial), 1)))
    state, totals = episode.start[trial], np.zeros(len(trial))
    while (going := episode.n_options[state] > 0).any():
        at, here = trial[going], state[going]
        state[going] = episode.leads_to[at, here, random.integers(episode.n_options[here])]
        totals[going] += (episode.holds[at, state[going]] * episode.prices[at]).sum(axis=1)
    return totals
