"""The results section of a bandit study."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.bandit.analysis.chance import Scoring, guess
from cogtransfer.bandit.analysis.condition_tests import ALL, transfer_tests
from cogtransfer.bandit.analysis.matching import MOST_SCORES, match
from cogtransfer.bandit.analysis.metrics import metrics_table
from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.core.arrays import Floats
from cogtransfer.core.messages import Detail
from cogtransfer.inference.wording import interval, p_value, verdict
from cogtransfer.study.analysis.contrasts import (
    contrast_findings,
    contrast_warnings,
    count_guessers,
    estimate_contrasts,
)
from cogtransfer.study.analysis.interface import FamilyAnalysis, Study
from cogtransfer.study.analysis.methods import CONTRASTS
from cogtransfer.study.exclusions import Sample

SCALE_NAMES = {"adjusted": "adjusted reward", "gain": "gain over chance"}
SCORES = (
    "Each participant was scored in each stage of each block, without forced choices, and without "
    "a stage that they abandoned. Following Malloy et al., jumpstart is the mean over a stage's "
    "first third, episodic over all of it, and asymptotic over its last third."
)
MEASURES = {
    "adjusted": "Adjusted reward is scaled so that in each stage every condition's best option "
    "pays as much as the highest.",
    "gain": "Gain is the expected reward of the choice less that of a random one, with the reward "
    "itself where its expectation is unknown.",
    "accuracy": "Accuracy is the share of answered trials with a correct choice.",
    "trials_to_criterion": "Trials to criterion is the length of the stage as it was played.",
}
TESTED = (
    "The tests were two-sided, on participants' scores less those of simulated random choosers, "
    "and were not corrected for the number of measures or stages. Anyone with scores in under half "
    "the blocks was left out of them."
)
TESTS = {
    "over chance": "Gain was compared with chance by a t test.",
    "condition": "Conditions were compared by Welch's analysis of variance.",
    "order": "Orders of conditions were compared by Welch's analysis of variance.",
    "pair": "Pairs of conditions had t tests, paired within participants and Welch's between them, "
    "with Holm's correction of p.",
    "block": "Change over blocks had a t test of participants' least-squares slopes.",
    "condition × block": "Those slopes were compared by Welch's analysis of variance.",
}


def analyze(study: Study) -> FamilyAnalysis:
    matched = match(study.design, study.data)
    design = matched.as_played if study.design.within else study.design
    sample = study.choose_sample(matched.people)
    guessed = _guessers_scores(design, sample, matched.scoring)
    scores = matched.scores[~sample.people["dropped"].to_numpy()]
    names, conditions = (sample.kept[column].to_list() for column in ("participant", "condition"))
    planned = scores[:, :, :, : design.all_blocks]
    shape = planned.shape[1:]
    flat = planned.reshape(len(names), math.prod(shape))
    effects = estimate_contrasts(design, conditions, flat, guessed).with_columns(
        metric=pl.Series([contrast.metric for contrast in design.contrasts], dtype=pl.String),
        scale=pl.Series([contrast.scale for contrast in design.contrasts], dtype=pl.String),
    )
    chance = np.array([_cell_means(guessed[name]).reshape(shape) for name in guessed])
    over_chance = planned - chance[[[*guessed].index(name) for name in conditions]]
    tests = transfer_tests(design, conditions, over_chance[:, 0])
    metrics = metrics_table(matched.as_played, names, conditions, scores)
    tables = {
        "effects": effects,
        "tests": tests,
        "metrics": _with_table_blocks(metrics, matched.blocks),
    }

    def draw() -> list[Any]:
        from cogtransfer.bandit.analysis.report import bandit_sections

        within_design = metrics.filter(pl.col("block") <= design.blocks)
        guessers = metrics_table(design, [*guessed], [*guessed], chance)
        return bandit_sections(design, tables, within_design, guessers)

    scales = ["reward", "adjusted", "gain"] if design.has_only_targets else ["gain", "accuracy"]
    findings = [
        *contrast_findings(effects, [_unit(row) for row in effects.rows(named=True)]),
        *_test_findings(tests, ["gain"] if design.within else scales),
    ]
    warnings = matched.notes + contrast_warnings(effects)
    return FamilyAnalysis(sample, findings, tables, warnings, draw, methods=_methods(design, tests))


def _methods(design: BanditDesign, tests: pl.DataFrame) -> dict[str, str]:
    done = tests.drop_nulls("p")["test"]
    described = [sentence for test, sentence in TESTS.items() if test in done]
    scales = [MEASURES[scale] for scale in MEASURES if scale in tests["scale"]]
    methods = {"Scores": " ".join([SCORES, *scales])}
    methods |= {"Contrasts": CONTRASTS} if design.contrasts else {}
    return methods | ({"Tests": " ".join([TESTED, *described])} if described else {})


def _guessers_scores(design: BanditDesign, sample: Sample, scoring: Scoring) -> dict[str, Floats]:
    """Random choosers' scores in each condition. Orders share them, as a guesser learns nothing."""
    names = design.condition_names
    # Conditions share their luck, so its noise does not average out in a test that pools them.
    has_level = any(
        not contrast.minus and contrast.against is None for contrast in design.contrasts
    )
    is_pooled = design.within or has_level or "criterion" in design.uses
    people = len(sample.kept) if is_pooled else max(sample.sizes.values(), default=0)
    cells = len(design.tasks) * len(design.selections) * math.prod(design.score_shape)
    seeds = range(max(2, min(count_guessers(people), MOST_SCORES // cells)))
    if design.within:
        return dict.fromkeys(names, guess(design, names[0], seeds, scoring))
    return {name: guess(design, name, seeds, scoring) for name in names}


def _cell_means(scores: Floats) -> Floats:
    counts = np.isfinite(scores).sum(axis=0)
    return np.asarray(np.nansum(scores, axis=0) / np.where(counts, counts, np.nan))


def _unit(row: Mapping[str, Any]) -> str:
    if row["scale"] == "trials_to_criterion":
        return "trials to criterion"
    return f"{row['metric']} {SCALE_NAMES.get(row['scale'], row['scale'])}"


def _with_table_blocks(metrics: pl.DataFrame, blocks: pl.DataFrame) -> pl.DataFrame:
    """With the table's own block numbers, and its sessions if it has any."""
    joined = metrics.join(
        blocks, ["participant", "condition", "block"], "left", maintain_order="left"
    )
    unused = ["number"] if joined["session"].count() else ["number", "session"]
    return joined.with_columns(block="number").drop(unused)


def _test_findings(tests: pl.DataFrame, scales: list[str]) -> Iterator[str]:
    overall = tests.filter(stage=ALL, metric="episodic").drop_nulls("p")
    gain = overall.filter(scale="gain")
    if levels := gain.filter(test="over chance").rows(named=True):
        gains = (f"{row['condition']} {interval(row)}".removeprefix(f"{ALL} ") for row in levels)
        yield f"Gain over chance: {'; '.join(gains)}."
    for row in gain.filter(test="block", condition=ALL).iter_rows(named=True):
        yield f"Change in that gain with each block: {verdict(row)}."
    between = overall.filter(
        pl.col("test").is_in(["condition", "order"]), pl.col("scale").is_in(scales)
    )
    for row in between.iter_rows(named=True):
        scale = SCALE_NAMES.get(row["scale"], row["scale"]) + " over chance" * (
            row["scale"] != "gain"
        )
        yield (str if row["scale"] == "gain" else Detail)(
            f"Effect of {row['test']} on {scale}: "
            f"F({row['df_between']:.0f}, {row['df']:.1f}) = {row['f']:.2f}, "
            f"{p_value(row['p'])}."
        )
