"""The results section of a bandit study."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.bandit.analysis.chance import Scoring, guess
from cogtransfer.bandit.analysis.matching import MOST_SCORES, match
from cogtransfer.bandit.analysis.metrics import metrics_table
from cogtransfer.bandit.analysis.reaction_times import reaction_times
from cogtransfer.bandit.analysis.sessions import separate_sessions
from cogtransfer.bandit.analysis.statistics import ALL, transfer_tests
from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.core.analysis import Analysis
from cogtransfer.core.arrays import Floats
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.errors import InputError
from cogtransfer.core.running.runner import Runner
from cogtransfer.inference.means import by_condition, observed_contrasts
from cogtransfer.inference.wording import beside_chance, interval, origin, p_value, verdict
from cogtransfer.report.combining import combine
from cogtransfer.study.demographics import demographics
from cogtransfer.study.exclusions import Sample, choose_sample

SCALE_NAMES = {"adjusted": "adjusted reward", "gain": "gain over chance"}
FEWEST_IN_AN_ORDER = 3
GUESSERS_A_PERSON = 20  # so that the noise in chance adds at most 5% to the variance of a test
FEWEST_GUESSERS, MOST_GUESSERS = 400, 20_000  # in each condition


def analyze(
    design: BanditDesign, data: Dataset, options: Mapping[str, Any], runner: Runner
) -> Analysis:
    """`options` are the arguments of the command."""
    if options["model"] or options["set"] or options["contrast"]:
        raise InputError(
            "--model, --set and --contrast are for grid worlds. To compare models on a bandit, "
            "use `cogtransfer fit`."
        )
    if options["mark_notes"]:
        raise InputError("--mark-notes is for grid worlds. Filter the table on took_notes instead.")
    if not (sessions := separate_sessions(design, data)):
        return _analyze(design, data, options)
    analyses, refusals = {}, {}
    for name, table in sessions.items():
        try:
            found = _analyze(design, data.family.read(table), options)
        except InputError as error:  # such as a session that nobody has finished yet
            refusals[name] = error
            continue
        metrics = found.tables["metrics"].drop("session", strict=False)
        analyses[name] = found._replace(tables=found.tables | {"metrics": metrics})
    if not analyses:
        raise next(iter(refusals.values()))
    found = combine(analyses, kind="session")
    skipped = [f"Session {name} was not analyzed: {error}" for name, error in refusals.items()]
    anew = "The design is played anew in each session, so each is analyzed by itself."
    return found._replace(findings=[anew, *skipped, *found.findings])


def _analyze(design: BanditDesign, data: Dataset, options: Mapping[str, Any]) -> Analysis:
    matched = match(design, data)
    people, warnings = matched.people.drop("left_at_once"), matched.notes
    design = matched.whole if design.within else design
    sample = choose_sample(design, people, options["exclude"], matched.people["left_at_once"])
    guessed = _guessed(design, sample, matched.scoring)
    scores = matched.scores[~sample.people["dropped"].to_numpy()]
    names, conditions = (sample.kept[column].to_list() for column in ("participant", "condition"))
    planned = scores[:, :, :, : design.all_blocks]
    shape = planned.shape[1:]
    flat = planned.reshape(len(names), math.prod(shape))
    effects = _effects(design, conditions, flat, guessed).with_columns(
        metric=pl.Series([contrast.metric for contrast in design.contrasts], dtype=pl.String),
        scale=pl.Series([contrast.scale for contrast in design.contrasts], dtype=pl.String),
    )
    chance = np.array([_cell_means(guessed[name]).reshape(shape) for name in guessed])
    over_chance = planned - chance[[[*guessed].index(name) for name in conditions]]
    tests = transfer_tests(design, conditions, over_chance[:, 0])
    metrics = metrics_table(matched.whole, names, conditions, scores)
    tables = {"effects": effects, "tests": tests, "metrics": _numbered(metrics, matched.blocks)}
    findings = [
        f"{row['effect']}, in {_measure(row)}: {verdict(row)}.{beside_chance(row)}"
        for row in effects.iter_rows(named=True)
    ]
    warnings += [f"{name}: {note}" for name, note in effects["effect", "note"].rows() if note]
    who, described, doubts = demographics(data.table, options["people"], sample)
    times, speed, time_doubts = reaction_times(data, sample)
    tables |= sample.tables() | {"demographics": who}
    if times is not None:
        tables["reaction_times"] = times
    warnings += doubts + time_doubts

    def draw() -> Any:
        from cogtransfer.bandit.analysis.report import bandit_report

        within_design = metrics.filter(pl.col("block") <= design.blocks)
        guessers = metrics_table(design, [*guessed], [*guessed], chance)
        return bandit_report(design, origin(data), tables, within_design, guessers)

    scales = ["reward", "adjusted", "gain"] if design.has_only_targets else ["gain", "accuracy"]
    findings += [
        *_test_findings(tests, ["gain"] if design.within else scales),
        speed,
        *described,
        sample.finding,
    ]
    return Analysis(findings, tables, sample.warnings + warnings, draw)


def _guessed(design: BanditDesign, sample: Sample, scoring: Scoring) -> dict[str, Floats]:
    """[guesser, cell] for each condition. Orders share theirs, since a guesser learns nothing."""
    names = design.condition_names
    # Conditions share their luck, so its noise does not average out in a test that pools them.
    has_level = any(not each.minus and each.against is None for each in design.contrasts)
    is_pooled = design.within or has_level or "criterion" in design.uses
    people = len(sample.kept) if is_pooled else max(sample.sizes.values(), default=0)
    cells = len(design.tasks) * len(design.selections) * math.prod(design.score_shape)
    count = min(max(GUESSERS_A_PERSON * people, FEWEST_GUESSERS), MOST_GUESSERS)
    seeds = range(max(2, min(count, MOST_SCORES // cells)))
    if design.within:
        return dict.fromkeys(names, guess(design, names[0], seeds, scoring))
    return {name: guess(design, name, seeds, scoring) for name in names}


def _cell_means(scores: Floats) -> Floats:
    counts = np.isfinite(scores).sum(axis=0)
    return np.asarray(np.nansum(scores, axis=0) / np.where(counts, counts, np.nan))


def _effects(
    design: BanditDesign, groups: list[str], scores: Floats, guessed: Mapping[str, Floats]
) -> pl.DataFrame:
    """Orders of conditions count equally, or are pooled if some have too few people for that."""
    by_group = by_condition(design, groups, scores)
    if not design.within:
        return observed_contrasts(design, by_group, guessed)
    if min(map(len, by_group.values()), default=0) < FEWEST_IN_AN_ORDER:
        by_group = {design.condition_names[0]: scores}
    orders = [design.met_in(name) for name in by_group]
    return observed_contrasts(design.model_copy(update={"orders": orders}), by_group, guessed)


def _measure(row: Mapping[str, Any]) -> str:
    if row["scale"] == "trials_to_criterion":
        return "trials to criterion"
    return f"{row['metric']} {SCALE_NAMES.get(row['scale'], row['scale'])}"


def _numbered(metrics: pl.DataFrame, blocks: pl.DataFrame) -> pl.DataFrame:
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
        each = (f"{row['condition']} {interval(row)}".removeprefix(f"{ALL} ") for row in levels)
        yield f"Gain over chance: {'; '.join(each)}."
    for row in gain.filter(test="block", condition=ALL).iter_rows(named=True):
        yield f"Change in that gain with each block: {verdict(row)}."
    between = overall.filter(
        pl.col("test").is_in(["condition", "order"]), pl.col("scale").is_in(scales)
    )
    for row in between.iter_rows(named=True):
        scale = SCALE_NAMES.get(row["scale"], row["scale"]) + " over chance" * (
            row["scale"] != "gain"
        )
        yield (
            f"Effect of {row['test']} on {scale}: "
            f"F({row['df_between']:.0f}, {row['df']:.1f}) = {row['f']:.2f}, "
            f"{p_value(row['p'])}."
        )
