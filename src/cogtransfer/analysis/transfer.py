"""Tests of condition and block in a bandit, on one number from each participant."""

from collections.abc import Iterator, Mapping
from itertools import combinations, product
from typing import Any

import numpy as np
import polars as pl
from statsmodels.stats.oneway import anova_oneway

from cogtransfer.analysis.estimates import ESTIMATE_SCHEMA, by_condition, sum_of_means, varies
from cogtransfer.bandit import metrics
from cogtransfer.bandit.design import BanditDesign
from cogtransfer.engine.arrays import Floats
from cogtransfer.engine.errors import InputError
from cogtransfer.engine.family import Dataset
from cogtransfer.engine.simulation import Cohort, measure

ALL = "(all)"
GUESSERS = 400  # simulated in each condition
MOST_SCORES = 100_000_000
SCHEMA: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(["scale", "metric", "stage", "test", "condition"], pl.String),
    **dict.fromkeys(["mean", "low", "high", "t", "f", "df_between"], pl.Float64),
    **ESTIMATE_SCHEMA,
}


def score_people(design: BanditDesign, data: Dataset) -> tuple[Floats, list[str]]:
    """[person, scale, block, stage, metric] over all the table's blocks, and notes."""
    counts = np.array([person.block[-1] + 1 for person in data.people])
    whole = design.model_copy(update={"blocks": max(design.blocks, int(counts.max()))})
    if len(counts) * np.prod(whole.score_shape) > MOST_SCORES:
        raise InputError(
            f"{data.table.source}: {len(counts):,} participants with up to {whole.blocks:,} blocks "
            "are too many to analyze. Check the block column."
        )
    scores, notes = metrics.measure_table(whole, data), []
    if longer := np.count_nonzero(counts > design.blocks):
        notes.append(
            f"{longer} participants have more than the design's {design.blocks} blocks (up to "
            f"{whole.blocks}). Their later blocks are in metrics.csv, but in no contrast, test or "
            "figure. To use them, raise blocks in the design."
        )
    notes += _check_lengths(design, data, scores)
    if data.frame["gain"].null_count() > data.frame["choice"].null_count():
        notes.append(
            "Without the columns expected_reward and chance_reward, gain is the reward minus "
            "what the design pays a random choice. It is right only if the design's rewards are."
        )
    return scores, notes


def _check_lengths(design: BanditDesign, data: Dataset, scores: Floats) -> list[str]:
    """Blank the scores of a stage that was cut off, since its last third never came."""
    places = metrics.match_stages(design, data).astype(int)
    fewest, most = np.array([stage.lengths for stage in design.stages]).T
    cut = odd = 0
    for person, own in zip(data.people, scores, strict=True):
        runs, lengths = np.unique([person.block, places[person.stage]], axis=1, return_counts=True)
        odd += int(((lengths < fewest[runs[1]]) | (lengths > most[runs[1]])).sum())
        if lengths[-1] < fewest[runs[1, -1]]:
            own[:, runs[0, -1], runs[1, -1]] = np.nan
            cut += 1
    notes = {
        f"{cut} participants stopped within a stage, and that stage is left out.": cut,
        f"{odd - cut} stages are longer or shorter than the design's. Each is cut into thirds of "
        "its own length.": odd - cut,
    }
    return [note for note, count in notes.items() if count]


def chance_metrics(design: BanditDesign, data: Dataset, seed: int) -> pl.DataFrame:
    """The metrics table of simulated random choosers."""
    names = [str(index) for index in range(GUESSERS)]
    return pl.concat(
        metrics.metrics_table(
            design,
            names,
            [condition] * GUESSERS,
            measure(Cohort(design, condition, seed, range(GUESSERS)), [data.family.guesser]).scores,
        )
        for condition in design.condition_names
    )


def transfer_tests(design: BanditDesign, conditions: list[str], scores: Floats) -> pl.DataFrame:
    """Every test, for each scale, metric and stage, and for all the stages together."""
    stages = dict(zip(design.stage_names, np.moveaxis(scores, 3, 0), strict=True))
    stages = {ALL: scores.mean(axis=3)} | (stages if len(stages) > 1 else {})
    rows = []
    for (row, scale), (column, metric), stage in product(
        enumerate(metrics.SCALES), enumerate(metrics.METRICS), stages
    ):
        blocks = by_condition(design, conditions, stages[stage][:, row, :, column])
        where = {"scale": scale, "metric": metric, "stage": stage}
        rows += [where | test for test in _tests(blocks, scale)]
    return pl.DataFrame(rows, SCHEMA)


def _tests(blocks: Mapping[str, Floats], scale: str) -> Iterator[dict[str, Any]]:
    """From each condition's [person, block] scores."""
    # Performance changes over blocks, so someone who did only a few is not comparable.
    blocks = {name: own[np.isnan(own).mean(axis=1) <= 0.5] for name, own in blocks.items()}
    levels = {name: np.nanmean(own, axis=1) for name, own in blocks.items()}
    slopes = {name: _slopes(own) for name, own in blocks.items()}
    if len(blocks) > 1:
        yield {"test": "condition"} | _welch_anova(levels)
        yield from _pairs(levels)
        yield {"test": "condition × block"} | _welch_anova(slopes)
        overall = sum_of_means([own / len(slopes) for own in slopes.values()])
        yield {"test": "block", "condition": ALL} | overall._asdict()
    for name, own in slopes.items():
        yield {"test": "block", "condition": name or ALL} | sum_of_means([own])._asdict()
    for name, own in levels.items() if scale == "gain" else ():
        yield {"test": "over chance", "condition": name or ALL} | sum_of_means([own])._asdict()


def _slopes(scores: Floats) -> Floats:
    """Each person's least-squares change from one block to the next."""
    scores = scores[np.isfinite(scores).sum(axis=1) > 1]
    block = np.where(np.isnan(scores), np.nan, np.arange(scores.shape[1]))
    block -= np.nanmean(block, axis=1, keepdims=True)
    scores = scores - np.nanmax(scores, axis=1, keepdims=True)  # so that no change is exactly 0
    return np.asarray(np.nansum(block * scores, axis=1) / np.nansum(block**2, axis=1))


def _welch_anova(groups: Mapping[str, Floats]) -> dict[str, Any]:
    known = {"participants": sum(map(len, groups.values()))}
    if not all(map(varies, groups.values())):
        return known | {"note": "It needs participants whose scores differ in each condition."}
    found = anova_oneway(list(groups.values()), use_var="unequal")
    return known | {
        "f": found.statistic,
        "df_between": found.df_num,
        "df": found.df_denom,
        "p": found.pvalue,
    }


def _pairs(levels: Mapping[str, Floats]) -> list[dict[str, Any]]:
    """Welch's test of each pair of conditions, with p by Holm's correction."""
    rows: list[dict[str, Any]] = [
        {"test": "pair", "condition": f"{first} − {second}"}
        | sum_of_means([levels[first], -levels[second]])._asdict()
        for first, second in combinations(levels, 2)
    ]
    tested = sorted((row for row in rows if row["p"] is not None), key=lambda row: row["p"])
    highest = 0.0
    for rank, row in enumerate(tested):
        row["p"] = highest = min(1.0, max(highest, (len(tested) - rank) * row["p"]))
    return rows
