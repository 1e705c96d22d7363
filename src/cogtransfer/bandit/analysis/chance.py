"""What random choosers score in each cell of a design.

It is seldom a round number. Conditions pay different amounts, options tie for best more often in
some, and a criterion ends its stage on a lucky run.
"""

from typing import NamedTuple

import numpy as np

from cogtransfer.bandit.analysis.metrics import score
from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.task import FREE, SAME_PAYOFF, Episode, finish
from cogtransfer.core.arrays import Floats, Integers


class Scoring(NamedTuple):
    """How a table's trials were scored, so that random choosers are scored alike."""

    skips_ties: bool = False  # accuracy is known only where one option is best
    estimated: tuple[tuple[str, int], ...] = ()  # conditions and stages whose gain is from reward
    stops: bool = True  # a criterion ended its stages, and not somebody else's choices


def guess(
    design: BanditDesign, condition: str, seeds: range, scoring: Scoring | None = None
) -> Floats:
    """A random chooser's scores for each seed.

    Conditions use the same seeds, so that cells which are alike differ by exactly 0.
    """
    scoring, met = scoring or Scoring(), design.met_in(condition)
    has_criterion = "criterion" in design.uses
    stage_chance = np.full((len(met), len(design.stages)), np.nan)
    for name, stage in scoring.estimated:
        if name in met:
            stage_chance[met.index(name), stage] = design.chance(name)[stage]
    scores = []
    for seed in seeds:
        episode = design.draw(condition, seed)
        if has_criterion:
            episode = finish(episode._replace(choice=_choose(episode, seed)))
        # Unless choices decide which trials are played, the mean over options has no noise.
        uniform = episode.available / episode.available.sum(axis=1, keepdims=True)
        taken = uniform
        if has_criterion and scoring.stops:
            taken = np.eye(episode.n_actions)[episode.choice]
        reward = _mean(taken, episode.outcomes if design.lists_outcomes else episode.expected)
        level = stage_chance[episode.block // design.blocks, episode.stage]
        gain = np.where(np.isnan(level), _mean(taken - uniform, episode.expected), reward - level)
        accuracy = _mean(taken, _correct(episode, scoring.skips_ties))
        block = design.slots(condition)[episode.block] if design.within else episode.block
        episode = episode._replace(reward=reward, block=block)
        scores.append(score(design, condition, episode, gain, accuracy).ravel())
    return np.array(scores)


def _mean(weights: Floats, values: Floats) -> Floats:
    return np.asarray(np.einsum("to,to->t", weights, values))


def _choose(episode: Episode, seed: int) -> Integers:
    """Random choices by rank, so that a seed makes the same errors wherever the options stand."""
    ranked = np.where(episode.available, episode.expected, np.inf).argsort(axis=1)
    rank = np.random.default_rng(seed).random(len(ranked)) * episode.available.sum(axis=1)
    choice = ranked[np.arange(len(ranked)), rank.astype(int)]
    return np.where(episode.forced == FREE, choice, episode.forced).astype(np.int32)


def _correct(episode: Episode, skips_ties: bool) -> Floats:
    """[trial, option]: the accuracy of choosing it, or NaN on a trial that is not scored."""
    expected = np.where(episode.available, episode.expected, -np.inf)
    best = expected.max(axis=1, keepdims=True)
    is_best = expected >= best - SAME_PAYOFF * np.abs(best)
    n_best = is_best.sum(axis=1)
    is_scored = n_best == 1 if skips_ties else n_best < episode.available.sum(axis=1)
    return np.where(is_scored[:, None], is_best, np.nan)
