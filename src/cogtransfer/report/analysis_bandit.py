"""The report of `analyze` for a bandit."""

from collections.abc import Mapping

import polars as pl

from cogtransfer.analysis.transfer import ALL, GUESSERS
from cogtransfer.bandit.design import BanditDesign
from cogtransfer.report.analysis_figures import forest_figure, listing
from cogtransfer.report.page import Listing, Picture, Report, Section
from cogtransfer.report.transfer_figures import MOST_PANELS, block_figure, metric_figure


def bandit_report(
    design: BanditDesign, source: str, tables: Mapping[str, pl.DataFrame], chance: pl.DataFrame
) -> Report:
    sections = [
        _contrasts(tables["effects"]),
        _transfer(design, tables["metrics"].filter(pl.col("block") <= design.blocks), chance),
        _tests(tables["tests"]),
    ]
    if len(marked := tables["exclusions"]):
        sections.append(Section("Exclusions", [listing("Who is marked (exclusions.csv)", marked)]))
    return Report(f"Analysis of {design.name}", source, sections)


def _contrasts(effects: pl.DataFrame) -> Section:
    items: list[str | Picture | Listing] = [
        "Each contrast is worked out for each participant and averaged within conditions. The "
        "intervals are Welch's, at 95%, and are not corrected for the number of contrasts."
    ]
    if len(known := effects.drop_nulls("mean")):
        named = known.with_columns(effect=pl.format("{} ({} {})", "effect", "metric", "scale"))
        figure = forest_figure(named, "effect", "Difference, in units of reward")
        items.append(Picture("effects", "The design's contrasts, with 95% intervals.", figure))
    return Section("Contrasts", [*items, listing("The contrasts (effects.csv)", effects)])


def _transfer(design: BanditDesign, metrics: pl.DataFrame, chance: pl.DataFrame) -> Section:
    if metrics.is_empty():
        return Section("Transfer", ["Nobody finished a stage, so there is nothing to draw."])
    legend = (
        f"Bars and bands are 95% intervals over participants. Dashed lines are {GUESSERS} "
        "simulated random choosers in each condition."
    )
    if len(design.stages) > MOST_PANELS:
        legend += f" Only the first {MOST_PANELS} stages are drawn."
    return Section(
        "Transfer",
        [
            "Adjusted reward scales each condition so that its best option pays as much as the "
            "highest. Conditions can differ on it, and on plain reward, with no learning at all. "
            "Gain over chance is 0 for a random chooser in every condition.",
            Picture(
                "blocks",
                f"Episodic performance by block, as in Figure 8 of Malloy et al. {legend}",
                block_figure(metrics, chance),
            ),
            Picture(
                "metrics",
                f"A stage's first third, whole and last third, as in Figure 9. {legend}",
                metric_figure(metrics, chance),
            ),
        ],
    )


def _tests(tests: pl.DataFrame) -> Section:
    named = pl.concat_str(
        "test", pl.col("condition").replace(ALL, None), separator=": ", ignore_nulls=True
    )
    episodic = tests.filter(metric="episodic").select(
        named, pl.exclude("test", "condition", "metric", "df_between", "participants")
    )
    overall = episodic.filter(stage=ALL).drop("stage")
    items: list[str | Picture | Listing] = [
        "Condition is Welch's analysis of variance of participants' means, and each pair has "
        "Holm's correction. Block is the mean of participants' slopes over blocks, and condition × "
        "block compares those slopes. tests.csv also has jumpstart and asymptotic performance.",
        listing("Episodic gain over chance", overall.filter(scale="gain").drop("scale")),
        listing("Episodic reward and adjusted reward", overall.remove(scale="gain"), folded=True),
    ]
    if len(stages := episodic.remove(stage=ALL)):
        items.append(listing("Each stage alone", stages, folded=True))
    return Section("Tests of condition and block", items)
