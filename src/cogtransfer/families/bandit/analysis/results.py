"""The results section of a bandit study."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from cogtransfer.core.errors import InputError
from cogtransfer.core.family import Analysis, Dataset
from cogtransfer.core.running import Runner
from cogtransfer.families.bandit.analysis.demographics import demographics
from cogtransfer.families.bandit.analysis.matching import match
from cogtransfer.families.bandit.analysis.reaction_times import reaction_times
from cogtransfer.families.bandit.analysis.statistics import ALL, transfer_tests
from cogtransfer.families.bandit.design import BanditDesign
from cogtransfer.families.bandit.metrics import metrics_table
from cogtransfer.inference.means import by_condition, observed_contrasts
from cogtransfer.inference.sample import choose_sample
from cogtransfer.inference.wording import interval, origin, p_value, verdict

SCALE_NAMES = {"reward": "reward", "adjusted": "adjusted reward", "gain": "gain over chance"}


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
    matched = match(design, data)
    sample, warnings = choose_sample(design, matched.people, options["exclude"]), matched.notes
    scores = matched.scores[~sample.people["dropped"].to_numpy()]
    names, conditions = (sample.kept[column].to_list() for column in ("participant", "condition"))
    planned = scores[:, :, : design.blocks]
    effects = observed_contrasts(
        design, by_condition(design, conditions, planned.reshape(len(names), -1))
    ).with_columns(
        metric=pl.Series([contrast.metric for contrast in design.contrasts], dtype=pl.String),
        scale=pl.Series([contrast.scale for contrast in design.contrasts], dtype=pl.String),
    )
    tests = transfer_tests(design, conditions, planned)
    metrics = metrics_table(matched.whole, names, conditions, scores)
    tables = {"effects": effects, "tests": tests, "metrics": _numbered(metrics, matched.blocks)}
    findings = [
        f"{row['effect']}, in {row['metric']} {SCALE_NAMES[row['scale']]}: {verdict(row)}."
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
        from cogtransfer.families.bandit.analysis.report import bandit_report

        within_design = metrics.filter(pl.col("block") <= design.blocks)
        return bandit_report(design, origin(data), tables, within_design, options["seed"])

    findings += [*_test_findings(tests), speed, *described, sample.finding]
    return Analysis(findings, tables, sample.warnings + warnings, draw)


def _numbered(metrics: pl.DataFrame, blocks: pl.DataFrame) -> pl.DataFrame:
    """With the table's own block numbers, and its sessions if it has any."""
    joined = metrics.join(blocks, ["participant", "block"], "left", maintain_order="left")
    unused = ["number"] if joined["session"].count() else ["number", "session"]
    return joined.with_columns(block="number").drop(unused)


def _test_findings(tests: pl.DataFrame) -> Iterator[str]:
    overall = tests.filter(stage=ALL, metric="episodic").drop_nulls("p")
    gain = overall.filter(scale="gain")
    if levels := gain.filter(test="over chance").rows(named=True):
        each = (f"{row['condition']} {interval(row)}".removeprefix(f"{ALL} ") for row in levels)
        yield f"Gain over chance: {'; '.join(each)}."
    for row in gain.filter(test="block", condition=ALL).iter_rows(named=True):
        yield f"Change in that gain with each block: {verdict(row)}."
    for row in overall.filter(test="condition").iter_rows(named=True):
        caveat = " On this scale, even random choosers can differ by condition."
        if row["scale"] == "gain":
            caveat = ""
        yield (
            f"Effect of condition on {SCALE_NAMES[row['scale']]}: F({row['df_between']:.0f}, "
            f"{row['df']:.1f}) = {row['f']:.2f}, {p_value(row['p'])}.{caveat}"
        )
