"""Keep estimates from being used with rewards in another unit than they were fitted to."""

import numpy as np
import polars as pl

from cogtransfer.core.dataset import Dataset
from cogtransfer.core.designs.design import FEW_AMOUNTS, Design
from cogtransfer.core.errors import InputError
from cogtransfer.core.table import Table

REWARD_RANGE = ("lowest_reward", "highest_reward")  # columns of fits.csv


def with_reward_range(fits: pl.DataFrame, data: Dataset) -> pl.DataFrame:
    """Record the lowest and highest reward, since estimates are in the unit of reward."""
    if data.reward_range is None:
        return fits
    return fits.with_columns(**dict(zip(REWARD_RANGE, data.reward_range, strict=True)))


def require_same_rewards(fits: Table, task: Design | Dataset) -> None:
    """Refuse to let people play for other rewards than those that they were fitted to."""
    low, high = (fits.numbers(column).to_numpy() for column in REWARD_RANGE)
    if not (high > low).any():
        return
    if isinstance(task, Dataset):
        name, rewards = task.table.source, np.array(task.reward_range or ())
        pays_amounts = task.has_two_rewards
    else:
        name, rewards = f"design '{task.name}'", task.sample_rewards()
        pays_amounts = len(np.unique(rewards)) <= FEW_AMOUNTS
    if not (len(rewards) and np.ptp(rewards)):
        return
    # The extremes of noisy rewards vary from sample to sample, and with a design's bonus.
    slack = 0.01 if pays_amounts else 0.5
    gap = np.maximum(np.abs(low - rewards.min()), np.abs(high - rewards.max()))
    if (wrong := (gap > slack * np.minimum(high - low, np.ptp(rewards))) & (high > low)).any():
        raise InputError(
            f"{fits.source} was fitted to rewards from {low[wrong][0]:.3g} to "
            f"{high[wrong][0]:.3g}, but {name} pays from {rewards.min():.3g} to "
            f"{rewards.max():.3g}, and the estimates are in the unit of reward. Make the two pay "
            "alike in the design, as a bandit's [reward] does with win = 1, loss = -1. If the unit "
            f"is the same and the stakes are meant to differ, remove the column {REWARD_RANGE[0]}."
        )
