"""The results section of a bandit study."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import Analysis, Dataset
from cogtransfer.core.running import Runner
from cogtransfer.families.bandit.analysis.demographics import demographics
from cogtransfer.families.bandit.analysis.matching import match
from cogtransfer.families.bandit.analysis.reaction_times import reaction_times
from cogtransfer.families.bandit.analysis.statistics import ALL, ENDS_ON_A_RUN, transfer_tests
from cogtransfer.families.bandit.design import BanditDesign
from cogtransfer.families.bandit.metrics import metrics_table
from cogtransfer.inference.means import by_condition, observed_contrasts
from cogtransfer.inference.sample import choose_sample
from cogtransfer.inference.wording import interval, origin, p_value, verdict

SCALE_NAMES = {"adjusted": "adjusted reward", "gain": "gain over chance"}
FEWEST_IN_AN_ORDER = 3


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
    data, left_out = _first_session(design, data)
    matched = match(design, data)
    design = matched.whole if design.within else design
    sample, warnings = choose_sample(design, matched.people, options["exclude"]), matched.notes
    scores = matched.scores[~sample.people["dropped"].to_numpy()]
    names, conditions = (sample.kept[column].to_list() for column in ("participant", "condition"))
    planned = scores[:, :, :, : design.all_blocks]
    effects = _effects(design, conditions, planned.reshape(len(names), -1)).with_columns(
        metric=pl.Series([contrast.metric for contrast in design.contrasts], dtype=pl.String),
        scale=pl.Series([contrast.scale for contrast in design.contrasts], dtype=pl.String),
    )
    tests = transfer_tests(design, conditions, planned[:, 0])
    metrics = metrics_table(matched.whole, names, conditions, scores)
    tables = {"effects": effects, "tests": tests, "metrics": _numbered(metrics, matched.blocks)}
    findings = [
        f"{row['effect']}, in {_measure(row)}: {verdict(row)}."
        for row in effects.iter_rows(named=True)
    ]
    warnings += [f"{name}: {note}" for name, note in effects["effect", "note"].rows() if note]
    who, described, doubts = demographics(data.table, options["people"], sample)
    times, speed, time_doubts = reaction_times(data, sample)
    tables |= sample.tables() | {"demographics": who}
    if times is not None:
        tables["reaction_times"] = times
    warnings += doubts + time_doubts + [ENDS_ON_A_RUN] * ("criterion" in design.uses)

    def draw() -> Any:
        from cogtransfer.families.bandit.analysis.report import bandit_report

        within_design = metrics.filter(pl.col("block") <= design.blocks)
        return bandit_report(design, origin(data), tables, within_design, options["seed"])

    scales = ["reward", "adjusted", "gain"] if design.has_only_targets else ["gain", "accuracy"]
    findings += [
        *_test_findings(tests, ["gain"] if design.within else scales),
        speed,
        *described,
        sample.finding,
    ]
    return Analysis(findings, tables, left_out + sample.warnings + warnings, draw)


def _first_session(design: BanditDesign, data: Dataset) -> tuple[Dataset, list[str]]:
    """A later session is the whole design once more, and not its later blocks."""
    sessions = data.frame["session"].drop_nulls().unique()
    if not design.experiment.later_sessions or len(sessions) < 2:
        return data, []
    first = min(sessions, key=lambda name: (len(name), name))
    rows = np.flatnonzero(data.frame["session"].eq_missing(first))
    return data.family.read(data.table.take(rows)), [
        f"Only session {first} is analyzed, since the design is played anew in each. To analyze "
        "another, give a table of that session alone."
    ]


def _effects(design: BanditDesign, groups: list[str], scores: Floats) -> pl.DataFrame:
    """Orders of conditions count equally, or are pooled if some have too few people for that."""
    by_group = by_condition(design, groups, scores)
    if not design.within:
        return observed_contrasts(design, by_group)
    if min(map(len, by_group.values()), default=0) < FEWEST_IN_AN_ORDER:
        by_group = {design.condition_names[0]: scores}
    orders = [design.met_in(name) for name in by_group]
    return observed_contrasts(design.model_copy(update={"orders": orders}), by_group)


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
        caveat = " On this scale, even random choosers can differ by condition."
        if row["scale"] in ("gain", "accuracy") or row["test"] == "order":
            caveat = ""
        yield (
            f"Effect of {row['test']} on {SCALE_NAMES.get(row['scale'], row['scale'])}: "
            f"F({row['df_between']:.0f}, {row['df']:.1f}) = {row['f']:.2f}, "
            f"{p_value(row['p'])}.{caveat}"
        )
