"""The scale of a table's rewards, which a few outliers must not decide."""

import numpy as np

from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.reward_scale import RewardScale
from cogtransfer.core.table import Table

FAR = 20  # times the range of the middle 80% of rewards
CODES = [99, 999, 9999, 99999]  # with either sign, these often mark a missing value
FAR_FOR_A_CODE = 2  # times the range of the other rewards


def reward_scale(table: Table, rewards: Floats) -> tuple[RewardScale, list[str]]:
    """Their scale, and a note on any far from the rest.

    `rewards` has one for each row of the table, with NaN for a missed trial.
    """
    is_outlier = _outliers(rewards)
    scale = RewardScale.of(rewards[~np.isnan(rewards) & ~is_outlier])
    if not is_outlier.any():
        return scale, []
    place, first = table.place(np.sort(table.lines[is_outlier])), rewards[is_outlier][0]
    return scale, [
        f"{place}: a reward of {first:g} is far from all the others, and was used as it is. If it "
        "marks a missed trial, empty that row's choice and reward."
    ]


def reward_range(rewards: Floats) -> tuple[float, float] | None:
    """The lowest and highest reward, without outliers."""
    usual = rewards[~np.isnan(rewards) & ~_outliers(rewards)]
    return (float(usual.min()), float(usual.max())) if len(usual) else None


def missing_codes(rewards: Floats) -> Flags:
    """The rewards that look like a code for a missing value, and lie well outside the rest."""
    is_code = np.isin(np.abs(rewards), CODES)
    others = rewards[~np.isnan(rewards) & ~is_code]
    if not len(others) or not np.ptp(others):
        return np.zeros(len(rewards), np.bool_)
    beyond = np.maximum(others.min() - rewards, rewards - others.max())
    return np.asarray(is_code & (beyond > FAR_FOR_A_CODE * np.ptp(others)))


def _outliers(rewards: Floats) -> Flags:
    known = rewards[~np.isnan(rewards)]
    if not len(known):
        return np.zeros(len(rewards), np.bool_)
    low, high = np.quantile(known, [0.1, 0.9], method="nearest")
    # Where most rewards are one amount, the next nearest sets the scale.
    width = high - low or np.abs(known[known != low] - low).min(initial=np.inf)
    return np.asarray(np.maximum(low - rewards, rewards - high) > FAR * width)
