"""The report of `analyze` for a bandit."""

from collections.abc import Mapping

import polars as pl

from cogtransfer.bandit.analysis.figures import block_figure, metric_figure
from cogtransfer.bandit.analysis.statistics import ALL, ONE_BLOCK
from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.report.figures import forest_figure, listing
from cogtransfer.report.page import Listing, Picture, Report, Section

ADJUSTED = (
    "Adjusted reward scales each condition so that its best option pays as much as the highest."
)


def bandit_report(
    design: BanditDesign,
    source: str,
    tables: Mapping[str, pl.DataFrame],
    metrics: pl.DataFrame,
    chance: pl.DataFrame,
) -> Report:
    """`metrics` has the design's blocks, under the design's numbers. `chance` is like it."""
    sections = [
        _contrasts(tables["effects"], design.within),
        _transfer(design, metrics, chance),
        _tests(tables["tests"], design.within),
        _participants(tables["demographics"]),
    ]
    if "reaction_times" in tables:
        sections.append(_reaction_times(tables["reaction_times"]))
    if len(marked := tables["exclusions"]):
        sections.append(Section("Exclusions", [listing("Who is marked (exclusions.csv)", marked)]))
    return Report(f"Analysis of {design.name}", source, sections)


def _contrasts(effects: pl.DataFrame, is_within: bool) -> Section:
    groups = "orders of conditions" if is_within else "conditions"
    items: list[str | Picture | Listing] = [
        f"Each contrast is worked out for each participant and averaged within {groups}. The "
        "intervals are Welch's, at 95%, and are not corrected for the number of contrasts. Unless "
        "a contrast states a value to test against, chance has been subtracted from it: its value "
        "for random choosers in this design."
    ]
    for number, own in enumerate(effects.drop_nulls("mean").partition_by("scale"), 1):
        named = own.with_columns(effect=pl.format("{} ({})", "effect", "metric"))
        figure = forest_figure(named, "effect", f"Contrast in {own['scale'][0].replace('_', ' ')}")
        name = f"effects-{number}" if number > 1 else "effects"
        items.append(Picture(name, "The design's contrasts, with 95% intervals.", figure))
    return Section("Contrasts", [*items, listing("The contrasts (effects.csv)", effects)])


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


def _participants(demographics: pl.DataFrame) -> Section:
    text = (
        "Those recruited are everyone in the table of people, if one was given. Age and gender "
        "are of those analyzed, and the mean age is of those who gave one."
    )
    return Section(
        "Participants", [text, listing("Who took part (demographics.csv)", demographics)]
    )


def _reaction_times(times: pl.DataFrame) -> Section:
    text = (
        "The mean, SD and median are over all choices, with no slow ones trimmed. The last two "
        "columns are over participants' own means, so that everyone counts equally. Malloy et al. "
        "published a mean of 1,173 ms and an SD of 2,121 ms for their participants."
    )
    caption = "By condition and by stage (reaction_times.csv)"
    return Section("Reaction time", [text, listing(caption, times)])
