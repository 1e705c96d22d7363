"""A bandit's sections in the report of `analyze`."""

from collections.abc import Mapping

import polars as pl

from cogtransfer.bandit.analysis.condition_tests import ALL, ONE_BLOCK
from cogtransfer.bandit.analysis.figures import block_figure, metric_figure
from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.report.figures import listing
from cogtransfer.report.page import Listing, Picture, Section
from cogtransfer.study.analysis.report import contrasts_section

ADJUSTED = (
    "Adjusted reward scales each condition so that its best option pays as much as the highest."
)


def bandit_sections(
    design: BanditDesign,
    tables: Mapping[str, pl.DataFrame],
    metrics: pl.DataFrame,
    chance: pl.DataFrame,
) -> list[Section]:
    """`metrics` has the design's blocks, under the design's numbers. `chance` is like it."""
    named = tables["effects"].with_columns(effect=pl.format("{} ({})", "effect", "metric"))
    by_axis = {
        f"Contrast in {scale.replace('_', ' ')}": rows
        for (scale,), rows in named.group_by("scale", maintain_order=True)
    }
    return [
        contrasts_section(design, tables["effects"], by_axis),
        _transfer(design, metrics, chance),
        _tests(tables["tests"], design.within),
    ]


def _transfer(design: BanditDesign, metrics: pl.DataFrame, chance: pl.DataFrame) -> Section:
    if metrics.is_empty():
        return Section("Transfer", ["Nobody finished a stage, so there is nothing to draw."])
    legend = "Bars and bands are 95% intervals over participants. Dashed lines are random choosers."
    top, text = "adjusted", ADJUSTED
    if not design.has_only_targets and metrics["accuracy"].count():
        top, text = (
            "accuracy",
            "Accuracy is the share of choices of the option that pays most on average.",
        )
    items: list[str | Picture | Listing] = [
        f"{text} Gain is what a choice pays on average, less the mean of the options. The figures "
        "show scores as they are, and the tests are of their distance from the dashed lines."
    ]
    if design.blocks > 1:
        caption = "Episodic performance by the design's blocks, as in Malloy et al.'s Figure 8."
        items.append(Picture("blocks", f"{caption} {legend}", block_figure(metrics, chance, top)))
    caption = "A stage's first third, whole and last third, as in Malloy et al.'s Figure 9."
    items.append(Picture("metrics", f"{caption} {legend}", metric_figure(metrics, chance, top)))
    return Section("Transfer", items)


def _tests(tests: pl.DataFrame, is_within: bool) -> Section:
    named = pl.concat_str(
        "test", pl.col("condition").replace(ALL, None), separator=": ", ignore_nulls=True
    )
    episodic = tests.filter(pl.col("note").ne_missing(ONE_BLOCK), metric="episodic").select(
        named, pl.exclude("test", "condition", "metric", "df_between", "participants")
    )
    overall = episodic.filter(stage=ALL).drop("stage")
    blocks = (
        "Block is the mean of participants' slopes over blocks, and condition × block compares "
        "those slopes."
    )
    factor, paired = ("Order", " a paired t test with") if is_within else ("Condition", "")
    items: list[str | Picture | Listing] = [
        "Every score is first measured from what random choosers score in its place. "
        f"{factor} is Welch's analysis of variance of participants' means, and each pair has"
        f"{paired} Holm's correction. {ONE_BLOCK if ONE_BLOCK in tests['note'] else blocks} "
        "tests.csv also has jumpstart and asymptotic performance.",
        listing("Episodic gain over chance", overall.filter(scale="gain").drop("scale")),
        listing("The other scales", overall.remove(scale="gain"), folded=True),
    ]
    if len(stages := episodic.remove(stage=ALL)):
        items.append(listing("Each stage alone", stages, folded=True))
    return Section("Tests of condition and block", items)
