"""Jumpstart, episodic and asymptotic performance (Taylor & Stone, 2009), on three scales."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats
from cogtransfer.core.compiling import kernel
from cogtransfer.families.bandit.design import METRICS, SCALES, BanditDesign
from cogtransfer.families.bandit.task import Episode


@kernel
def _score(episode: Episode, gain: Floats, adjustment: Floats, out: Floats) -> None:
    counts = np.zeros(out.shape[1:])
    for trial in range(len(episode.block)):
        block, stage = episode.block[trial], episode.stage[trial]
        position, length = episode.position[trial], episode.length[trial]
        third = max(1, length // 3)
        for metric, inside in enumerate((position < third, True, position >= length - third)):
            counts[block, stage, metric] += inside
            out[0, block, stage, metric] += inside * episode.reward[trial]
            out[1, block, stage, metric] += inside * episode.reward[trial] * adjustment[stage]
            out[2, block, stage, metric] += inside * gain[trial]
    for scale, block, stage, metric in np.ndindex(out.shape):
        out[scale, block, stage, metric] /= counts[block, stage, metric]


def measure(design: BanditDesign, condition: str, played: Episode) -> Floats:
    """[scale, block, stage, metric] of an episode that the design drew, flattened."""
    chosen = played.expected[np.arange(len(played.choice)), played.choice]
    out = np.zeros(design.score_shape)
    gain = chosen - played.expected.sum(axis=1) / design.options
    _score(played, gain, design.adjustments[condition], out)
    return out.ravel()


def measure_person(design: BanditDesign, episode: Episode, condition: str, gain: Floats) -> Floats:
    """The same, unflattened, with NaN where a person has no trials. `gain` is NaN if unknown."""
    # Without the options' expected values, reward over chance has the same mean.
    over_chance = episode.reward - design.chance(condition)[episode.stage]
    out = np.zeros(design.score_shape)
    _score(episode, np.where(np.isnan(gain), over_chance, gain), design.adjustments[condition], out)
    return out


def metrics_table(
    design: BanditDesign, names: Sequence[str], conditions: Sequence[str], scores: Floats
) -> pl.DataFrame:
    """One row for each participant, block, stage and metric, with a column for each scale."""
    scores = scores.reshape(len(names), *design.score_shape)
    person, block, stage, metric = np.indices(scores[:, 0].shape).reshape(4, -1)
    return pl.DataFrame(
        {
            "participant": pl.Series(names, dtype=pl.String).gather(person),
            "condition": pl.Series(conditions, dtype=pl.String).gather(person),
            "block": block + 1,
            "stage": pl.Series(design.stage_names).gather(stage),
            "metric": pl.Series(METRICS).gather(metric),
            **{scale: scores[:, index].ravel() for index, scale in enumerate(SCALES)},
        }
    ).drop_nans("reward")
