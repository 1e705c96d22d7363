"""Jumpstart, episodic and asymptotic performance (Taylor & Stone, 2009), on several scales."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.design.sections import METRICS, SCALES
from cogtransfer.bandit.task import FREE, Episode, accuracy, finish
from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.jit.compiling import kernel


@kernel
def appraise(expected: Floats, available: Flags, choice: Integers) -> Floats:
    """For each trial, the choice's expected reward, a random choice's, and the choice's accuracy.

    Accuracy is NaN where no option is better than another.
    """
    out = np.empty((3, len(choice)))
    for trial in range(len(choice)):
        chosen, total, count = expected[trial, choice[trial]], 0.0, 0
        for option in range(expected.shape[1]):
            if available[trial, option]:
                total, count = total + expected[trial, option], count + 1
        out[0, trial], out[1, trial] = chosen, total / count
        out[2, trial] = accuracy(expected[trial], available[trial], choice[trial])
    return out


@kernel
def _average(
    place: tuple[Integers, ...],
    reward: Floats,
    gain: Floats,
    correct: Floats,
    kept: Flags,
    out: Floats,
) -> None:
    """Fill [scale, block, stage, metric] with means over the trials kept, or NaN."""
    blocks, stages, positions, lengths = place
    counts = np.zeros(out.shape)
    for trial in range(len(blocks)):
        block, stage, length = blocks[trial], stages[trial], lengths[trial]
        third = max(1, length // 3)
        inside = (positions[trial] < third, True, positions[trial] >= length - third)
        values = (reward[trial], reward[trial], gain[trial], correct[trial], float(length))
        for scale, value in enumerate(values):
            if kept[trial] and not math.isnan(value):
                for metric in range(len(inside)):
                    counts[scale, block, stage, metric] += inside[metric]
                    out[scale, block, stage, metric] += inside[metric] * value
    for scale, block, stage, metric in np.ndindex(out.shape):
        out[scale, block, stage, metric] /= counts[scale, block, stage, metric]


def measure(design: BanditDesign, condition: str, played: Episode) -> Floats:
    """The scores of an episode that the design drew: those of `score`, flattened."""
    played = finish(played) if "criterion" in design.uses else played
    expected, chance, correct = appraise(played.expected, played.available, played.choice)
    if design.within:
        played = played._replace(block=design.slots(condition)[played.block])
    return score(design, condition, played, expected - chance, correct).ravel()


def score(
    design: BanditDesign, condition: str, episode: Episode, gain: Floats, correct: Floats
) -> Floats:
    """Mean scores by [selection, scale, block, stage, metric]. Forced choices are not scored."""
    out, is_free = np.zeros((len(design.selections), *design.score_shape)), episode.forced == FREE
    for selection, selected_scores in zip(design.selections, out, strict=True):
        kept, position, length = is_free, episode.position, episode.length
        if any(selection):  # its thirds are of its own trials
            kept = is_free & selection.of(episode)
            position, length = _renumber(episode, kept)
        place = episode.block, episode.stage, position, length
        _average(place, episode.reward, gain, correct, kept, selected_scores)
    names = design.tasks if design.within else [condition]
    factors = np.repeat([design.adjustments[name] for name in names], design.blocks, axis=0)
    out[:, SCALES.index("adjusted")] *= factors[:, :, None]
    return out


def _renumber(episode: Episode, kept: Flags) -> tuple[Integers, Integers]:
    """Each trial's position, and its stage's length, if only the kept ones counted."""
    run = np.cumsum((np.diff(episode.block, prepend=-1) | np.diff(episode.stage, prepend=-1)) != 0)
    counts = np.bincount(run, kept)
    position = np.cumsum(kept) - 1 - (np.cumsum(counts) - counts)[run]
    return position.astype(np.int32), counts[run].astype(np.int32)


def metrics_table(
    design: BanditDesign, names: Sequence[str], conditions: Sequence[str], scores: Floats
) -> pl.DataFrame:
    """One row for each participant, block, stage and metric, with a column for each scale."""
    scores = scores.reshape(len(names), len(design.selections), *design.score_shape)[:, 0]
    person, block, stage, metric = np.indices(scores[:, 0].shape).reshape(4, -1)
    condition = pl.Series(conditions, dtype=pl.String).gather(person)
    if design.within:
        condition = pl.Series(list(design.conditions)).gather(block // design.blocks)
    table = pl.DataFrame(
        {
            "participant": pl.Series(names, dtype=pl.String).gather(person),
            "condition": condition,
            "block": block % design.blocks + 1,
            "stage": pl.Series(design.stage_names).gather(stage),
            "metric": pl.Series(METRICS).gather(metric),
            **{scale: scores[:, index].ravel() for index, scale in enumerate(SCALES)},
        }
    )
    table = table.fill_nan(None).drop_nulls("trials_to_criterion")
    return table if "criterion" in design.uses else table.drop("trials_to_criterion")
