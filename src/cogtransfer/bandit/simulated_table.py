"""Played episodes, as the table that people's choices come in."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.bandit.analysis.metrics import appraise
from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.task import FREE, Episode
from cogtransfer.core.arrays import Integers
from cogtransfer.core.model import OUTCOMES_SHOWN
from cogtransfer.core.table import INTENDED


def tabulate(
    design: BanditDesign, names: Sequence[str], condition: str, played: Sequence[Episode]
) -> pl.DataFrame:
    """Its columns depend on the design alone, so that the tables of all conditions stack."""

    def joined(field: str) -> Any:
        return np.concatenate([getattr(episode, field) for episode in played])

    person = np.repeat(np.arange(len(played)), [len(episode.block) for episode in played])
    choice, block, stage, available = map(joined, ("choice", "block", "stage", "available"))
    expected, chance, correct = appraise(joined("expected"), available, choice)
    row = np.arange(len(person))
    starts_block = (joined("position") == 0) & (stage == 0)
    met = pl.Series([name or None for name in design.met_in(condition)], dtype=pl.String)
    columns: dict[str, Any] = {
        "participant": pl.Series(names, dtype=pl.String).gather(person),
        "condition": met.gather(block // design.blocks),
        "block": block + 1,
        "stage": pl.Series(design.stage_names).gather(stage),
        "trial": row - np.maximum.accumulate(row * starts_block) + 1,
        **_labelled("cue", design.cues, joined("cues")),
    }
    features, outcomes = joined("features"), np.where(available, joined("outcomes"), np.nan)
    for option in range(design.options):
        columns |= _labelled(f"option{option + 1}", design.dimensions, features[:, option])
    if not design.dimensions:
        columns["n_options"] = np.full(len(row), design.options)
    if "available" in design.uses:
        offered = [pl.when(pl.Series(flags)).then(k + 1) for k, flags in enumerate(available.T)]
        columns["available"] = pl.select(
            pl.concat_str(offered, separator=" ", ignore_nulls=True)
        ).to_series()
    if "forced" in design.uses:
        columns["forced"] = 1 * (joined("forced") != FREE)
    if "notice" in design.uses:
        tasks = [design.tasks[name] for name in design.met_in(condition)]
        notice = np.array([[int(planned.notice) for planned in task.stages] for task in tasks])
        columns["notice"] = notice[block // design.blocks, stage]
    if "outcomes_shown" in design.uses:
        columns["outcomes_shown"] = pl.Series(OUTCOMES_SHOWN).gather(joined("shown"))
    columns |= dict(zip(design.inputs, joined("inputs").T, strict=False))
    columns |= {"choice": choice + 1, "reward": joined("reward")}
    columns |= {"expected_reward": expected, "chance_reward": chance}
    columns |= {
        f"outcome{k + 1}": pl.Series(paid, nan_to_null=True) for k, paid in enumerate(outcomes.T)
    }
    columns["correct"] = pl.Series(correct, nan_to_null=True).cast(pl.Int64)
    means = np.where(available, joined("expected"), -np.inf)
    is_tied = (means == means.max(axis=1, keepdims=True)).sum(axis=1) > 1
    columns["correct_choice"] = pl.Series(means.argmax(axis=1) + 1).set(pl.Series(is_tied), None)
    if any(task.lengths[:, 0].sum() == 1 for task in design.tasks.values()):
        columns[INTENDED] = np.ones(len(row), np.int64)  # blocks of one trial are otherwise refused
    return pl.DataFrame(columns)


def _labelled(
    prefix: str, dimensions: Mapping[str, Sequence[str]], numbers: Integers
) -> dict[str, pl.Series]:
    """A column of labels for each dimension of `numbers`."""
    labels = pl.Series(
        [*(label for listed in dimensions.values() for label in listed), None], dtype=pl.String
    )
    # NOT_SHOWN is −1, which picks the null at the end.
    return {
        f"{prefix}_{name}": labels.gather(column)
        for name, column in zip(dimensions, numbers.T, strict=False)
    }
