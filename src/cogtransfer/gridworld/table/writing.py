"""Played episodes, as the grid world's table of key presses."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.gridworld.design.design_file import GridDesign
from cogtransfer.gridworld.grid import MOVES, format_walls
from cogtransfer.gridworld.task import NO_GOAL, PAPER_KEYS, PAPER_SIDE, Episode


def tabulate(
    design: GridDesign, names: Sequence[str], condition: str, played: Sequence[Episode]
) -> pl.DataFrame:
    def joined(field: str) -> Any:
        return np.concatenate([getattr(episode, field) for episode in played])

    presses, reached, width = joined("presses"), joined("reached"), design.width
    trial = np.repeat(np.arange(len(presses)), presses)  # of each press, over all participants
    person, number = np.divmod(trial, design.n_trials)
    ended = np.diff(trial, append=len(presses)) != 0
    goal = np.where(ended, reached[trial], NO_GOAL)
    context = np.concatenate([episode.label[episode.context] for episode in played])
    cell, goal_cells = joined("cell"), joined("goal_cells")[trial]
    table = pl.DataFrame(
        {
            "participant": pl.Series(names, dtype=pl.String).gather(person),
            "condition": pl.repeat(condition or None, len(trial), dtype=pl.String, eager=True),
            "stage": pl.Series(design.trial_stages).gather(number),
            "trial": number + 1,
            "press": np.arange(len(trial)) - (np.cumsum(presses) - presses)[trial] + 1,
            "context": pl.Series(list(design.contexts)).gather(context[trial]),
            "x": cell % width,
            "y": cell // width,
            **{
                f"goal_{label}_{axis}": place
                for label, cells in zip(design.goals, goal_cells.T, strict=True)
                for axis, place in (("x", cells % width), ("y", cells // width))
            },
            "key": pl.Series(design.keys).gather(joined("key")),
            "move": pl.Series(MOVES).gather(joined("move")),
            "goal": pl.Series([*design.goals, None]).gather(goal),  # NO_GOAL picks the null
            "reward": (goal == joined("rewarded")[trial]).astype(np.int8),
        }
    ).with_columns(reward=pl.when(pl.col("goal").is_not_null()).then("reward"))
    if design.walls.share or design.walls.fixed:
        walls = [format_walls(blocked, width) or None for blocked in joined("blocked")]
        table = table.with_columns(walls=pl.Series(walls, dtype=pl.String).gather(trial))
    if (width, design.height) != (PAPER_SIDE, PAPER_SIDE):
        table = table.with_columns(width=width, height=design.height)
    if set(design.keys) != set(PAPER_KEYS):
        table = table.with_columns(keys=pl.lit(" ".join(design.keys)))
    return table
