"""Played episodes as a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.multistep.design.design_file import MultistepDesign
from cogtransfer.multistep.task import Episode, finish
from cogtransfer.plugin import Integers


def step_numbers(episode: Episode) -> Integers:
    """For each row of a finished episode, its step in the trial, from 1."""
    return np.arange(len(episode.trial)) - np.searchsorted(episode.trial, episode.trial) + 1


def choice_columns(
    episode: Episode, states: Sequence[str], features: Sequence[str]
) -> dict[str, Any]:
    """The columns that come after trial, for a finished episode."""
    names, prices = pl.Series(states, dtype=pl.String), episode.prices[episode.trial]
    position = episode.positions[episode.trial, episode.state, episode.choice]
    return {
        "step": step_numbers(episode),
        "state": names.gather(episode.state),
        "n_options": episode.n_options[episode.state],
        "choice": episode.choice + 1,
        "position": position.astype(np.int64) + 1,
        "next_state": names.gather(episode.next_state),
        "reward": (episode.found * prices).sum(axis=1) + 0.0,  # which makes 0 of -0
        **{f"weight_{name}": prices[:, index] for index, name in enumerate(features)},
        **{f"feature_{name}": episode.found[:, index] for index, name in enumerate(features)},
    }


def tabulate(
    design: MultistepDesign, names: Sequence[str], condition: str, episodes: Sequence[Episode]
) -> pl.DataFrame:
    parts, stages = [], pl.Series(design.stage_names)
    for name, episode in zip(names, map(finish, episodes), strict=True):
        columns = {
            "participant": name,
            "condition": condition,
            "block": np.ones_like(episode.trial),
            "stage": stages.gather(episode.stage[episode.trial]),
            "trial": episode.trial + 1,
            **choice_columns(episode, design.states, design.features),
            "outcomes_shown": np.where(episode.is_shown[episode.trial], "chosen", "none"),
        }
        parts.append(pl.DataFrame(columns))
    needless = {
        "condition": not design.conditions,
        "stage": len(stages) == 1,
        "outcomes_shown": not design.traits,
    }
    return pl.concat(parts).drop(name for name in needless if needless[name])
