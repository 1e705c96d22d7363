"""Tests of condition and block in a bandit, on one number from each participant."""

import gc
from collections.abc import Iterator, Mapping
from itertools import combinations, product
from typing import Any

import numpy as np
import polars as pl
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.oneway import anova_oneway

from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.design.sections import METRICS, SCALES
from cogtransfer.core.arrays import Floats
from cogtransfer.inference.means import ESTIMATE_SCHEMA, by_condition, sum_of_means, varies

ALL = "(all)"
ONE_BLOCK = "The design has one block, so there is no change over blocks to test."
SCHEMA: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(["scale", "metric", "stage", "test", "condition"], pl.String),
    **dict.fromkeys(["mean", "low", "high", "t", "f", "df_between"], pl.Float64),
    **ESTIMATE_SCHEMA,
}


def transfer_tests(design: BanditDesign, conditions: list[str], scores: Floats) -> pl.DataFrame:
    """Every test, for each scale, metric and stage, and for all the stages together.

    `scores` are [person, scale, block, stage, metric], less what random choosers score there.
    """
    stages = dict(zip(design.stage_names, np.moveaxis(scores, 3, 0), strict=True))
    stages = {ALL: scores.mean(axis=3)} | (stages if len(stages) > 1 else {})
    rows = []
    for (row, scale), (column, metric), stage in product(
        enumerate(SCALES), enumerate(METRICS), stages
    ):
        by_block = stages[stage][:, row, :, column]
        if scale == "trials_to_criterion" and (
            "criterion" not in design.uses or metric != "episodic"
        ):
            continue
        if scale == "accuracy" and np.isnan(scores[:, row]).all():
            continue
        groups = by_condition(design, conditions, by_block)
        if design.within:
            parts = np.split(by_block, len(design.conditions), axis=1)
            found = _paired_tests(dict(zip(design.conditions, parts, strict=True)), groups, scale)
        else:
            found = _tests(groups, scale)
        rows += [{"scale": scale, "metric": metric, "stage": stage} | test for test in found]
    tests = pl.DataFrame(rows, SCHEMA)
    needs_blocks = pl.col("test").str.ends_with("block") & (design.blocks == 1)
    return tests.with_columns(note=pl.when(needs_blocks).then(pl.lit(ONE_BLOCK)).otherwise("note"))


def _tests(blocks: Mapping[str, Floats], scale: str) -> Iterator[dict[str, Any]]:
    """The tests for conditions between people, from each condition's [person, block] scores."""
    # Performance changes over blocks, so someone who did only a few is not comparable.
    blocks = {name: scores[np.isnan(scores).mean(axis=1) <= 0.5] for name, scores in blocks.items()}
    levels = {name: np.nanmean(scores, axis=1) for name, scores in blocks.items()}
    slopes = {name: _slopes(scores) for name, scores in blocks.items()}
    if len(blocks) > 1:
        yield {"test": "condition"} | _welch_anova(levels)
        yield from _pairs({(a, b): [levels[a], -levels[b]] for a, b in combinations(levels, 2)})
        yield {"test": "condition × block"} | _welch_anova(slopes)
        overall = sum_of_means([scores / len(slopes) for scores in slopes.values()])
        yield {"test": "block", "condition": ALL} | overall._asdict()
    for name, scores in slopes.items():
        yield {"test": "block", "condition": name or ALL} | sum_of_means([scores])._asdict()
    if scale == "gain":
        for name, scores in levels.items():
            yield {"test": "over chance", "condition": name or ALL} | sum_of_means(
                [scores]
            )._asdict()


def _paired_tests(
    blocks: Mapping[str, Floats], orders: Mapping[str, Floats], scale: str
) -> Iterator[dict[str, Any]]:
    """The tests within people, from everyone's [person, block] scores by condition and by order."""

    def known(scores: Floats) -> Floats:
        means = scores.mean(axis=1)
        return np.asarray(means[~np.isnan(means)])

    yield {"test": "order"} | _welch_anova(
        {name: known(by_block) for name, by_block in orders.items()}
    )
    yield from _pairs({(a, b): [known(blocks[a] - blocks[b])] for a, b in combinations(blocks, 2)})
    for name, by_block in blocks.items():
        yield from _tests({name: by_block}, scale)


def _slopes(scores: Floats) -> Floats:
    """Each person's least-squares change from one block to the next."""
    scores = scores[np.isfinite(scores).sum(axis=1) > 1]
    block = np.where(np.isnan(scores), np.nan, np.arange(scores.shape[1]))
    block -= np.nanmean(block, axis=1, keepdims=True)
    scores = scores - np.nanmax(scores, axis=1, keepdims=True)  # so that no change is exactly 0
    return np.asarray(np.nansum(block * scores, axis=1) / np.nansum(block**2, axis=1))


def _welch_anova(groups: Mapping[str, Floats]) -> dict[str, Any]:
    known = {"participants": sum(map(len, groups.values()))}
    if len(groups) < 2 or not all(map(varies, groups.values())):
        return known | {"note": "It needs participants whose scores differ in each condition."}
    found = anova_oneway(list(groups.values()), use_var="unequal")
    return known | {
        "f": found.statistic,
        "df_between": found.df_num,
        "df": found.df_denom,
        "p": found.pvalue,
    }


def _pairs(parts: Mapping[tuple[str, str], list[Floats]]) -> list[dict[str, Any]]:
    """A t test of each pair of conditions, from its signed parts, with p by Holm's correction."""
    rows: list[dict[str, Any]] = [
        {"test": "pair", "condition": f"{first} − {second}"} | sum_of_means(signed)._asdict()
        for (first, second), signed in parts.items()
    ]
    if tested := [row for row in rows if row["p"] is not None]:
        gc.freeze()  # or statsmodels spends a tenth of a second a call on collecting garbage
        corrected = multipletests([row["p"] for row in tested], method="holm")[1]
        gc.unfreeze()
        for row, p in zip(tested, corrected, strict=True):
            row["p"] = p
    return rows
