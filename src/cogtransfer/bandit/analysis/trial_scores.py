"""What a table and its design together tell of each trial: its features, gain and accuracy."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from cogtransfer.bandit.analysis.metrics import appraise
from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.design.payoffs import FeaturePayoff
from cogtransfer.bandit.table.feedback import FLAG_WORDS
from cogtransfer.bandit.task import NOT_SHOWN, Episode
from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.dataset import Dataset

UNKNOWN = -2  # a feature or cue that the design does not have


def in_design(
    labels: Sequence[str], dimensions: Mapping[str, Sequence[str]], numbers: Integers
) -> Integers:
    """A table's features or cues, under the design's numbers."""
    names = [f"{name}_{label}".casefold() for name in dimensions for label in dimensions[name]]
    known = {name: number for number, name in enumerate(names)}
    renumbered = [known.get(label.casefold(), UNKNOWN) for label in labels]
    return np.array([*renumbered, NOT_SHOWN], np.int32)[numbers]


def appraised(design: BanditDesign, data: Dataset[Episode], frame: pl.DataFrame) -> pl.DataFrame:
    """With each choice's `gain` and whether it was `correct`, from the first source that tells.

    `frame` has the design's numbers in condition_index and stage_index.
    """
    answered = data.answered
    condition, stage = frame["condition_index"].to_numpy(), frame["stage_index"].to_numpy()
    planned = np.full((3, len(frame)), np.nan)
    if any(task.has_feature_payoffs for task in design.tasks.values()):
        choice, available = data.joined("choice"), data.joined("available")
        expected = _expected(design, data, condition[answered], stage[answered])
        is_known = ~(np.isnan(expected) & available).any(axis=1)
        planned[:, answered] = np.where(is_known, appraise(expected, available, choice), np.nan)
    chance = np.array([task.chance for task in design.tasks.values()])[condition, stage]
    flags = data.table.labels("correct").str.to_lowercase()
    said = flags.replace_strict(FLAG_WORDS, default=None, return_dtype=pl.Float64)
    if said.count() < flags.count():  # the column means something else
        said = said.clear(len(said))
    named = data.table.labels("correct_choice").cast(pl.Int64, strict=False)
    stated = pl.col("gain").fill_null(pl.Series(planned[0] - planned[1], nan_to_null=True))
    level = data.table.numbers("chance_reward")
    return frame.with_columns(
        is_estimated=stated.is_null() & level.is_null() & pl.col("choice").is_not_null(),
        gain=stated.fill_null(pl.col("reward") - level.fill_null(pl.Series(chance))),
        is_by_name=named.is_not_null() & said.is_null() & pl.Series(planned[0]).is_nan(),
        correct=pl.coalesce(
            said,
            (frame["choice"] == named).cast(pl.Float64),
            pl.Series(planned[2], nan_to_null=True),
        ),
    )


def _expected(
    design: BanditDesign, data: Dataset[Episode], condition: Integers, stage: Integers
) -> Floats:
    """The expected reward by [choice, option], or NaN where features have no fixed payoffs."""
    shown = data.joined("features")
    features = in_design(data.labels["feature"], design.features, shown)
    expected = np.full(features.shape[:2], np.nan)
    for task_index, task in enumerate(design.tasks.values()):
        for stage_index, payoff in enumerate(planned.payoff for planned in task.stages):
            if isinstance(payoff, FeaturePayoff) and not task.drift:
                rows = (condition == task_index) & (stage == stage_index)
                offered, is_shown = features[rows].clip(0), features[rows] >= 0
                win_factor = payoff.win_factors[offered].prod(axis=2, where=is_shown)
                utility = payoff.payoffs[offered].sum(axis=2, where=is_shown)
                expected[rows] = task.reward.mean_paid(utility, win_factor)
    return np.where((features == UNKNOWN).any(axis=2), np.nan, expected)
