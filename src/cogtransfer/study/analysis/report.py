"""The report of `analyze`, and the sections that every family has."""

from collections.abc import Mapping, Sequence

import polars as pl

from cogtransfer.core.designs.design import Design
from cogtransfer.inference.means import ESTIMATE_SCHEMA, sum_of_means
from cogtransfer.inference.wording import origin
from cogtransfer.report.figures import forest_figure, listing
from cogtransfer.report.page import Listing, Picture, Report, Section
from cogtransfer.study.analysis.interface import Study

MOST_UNFOLDED = 15  # a longer list of people is shown on a click
MOST_CELLS_DRAWN = 40


def study_report(
    study: Study, family_sections: Sequence[Section], tables: Mapping[str, pl.DataFrame]
) -> Report:
    sections = [*family_sections, _participants(tables["demographics"])]
    if "reaction_times" in tables:
        sections.append(_reaction_times(tables["reaction_times"]))
    if len(tables["exclusions"]):
        marked = tables["exclusions"]["participant", "condition", "reason", "dropped"]
        folded = len(marked) > MOST_UNFOLDED
        table = listing("Who is marked, and why (exclusions.csv)", marked, folded)
        sections.append(Section("Exclusions", [table]))
    filled = [section for section in sections if section.items]
    return Report(f"Analysis of {study.design.name}", origin(study.data), filled)


def contrasts_section(
    design: Design, effects: pl.DataFrame, by_axis: Mapping[str, pl.DataFrame]
) -> Section:
    """`by_axis` has the rows of `effects` that share a unit, under the label of their axis."""
    groups = "orders of conditions" if design.is_within else "conditions"
    items: list[str | Picture | Listing] = [
        f"Each contrast is worked out for each participant and averaged within {groups}. The "
        "intervals are Welch's, at 95%, and are not corrected for the number of contrasts. Unless "
        "a contrast states a value to test against, chance has been subtracted from it: its value "
        "for random choosers in this design."
    ]
    known = {label: rows.drop_nulls("mean") for label, rows in by_axis.items()}
    for number, label in enumerate([label for label in known if len(known[label])], 1):
        figure = forest_figure(known[label], "effect", label)
        name = f"effects-{number}" if number > 1 else "effects"
        items.append(Picture(name, "The design's contrasts, with 95% intervals.", figure))
    return Section("Contrasts", [*items, listing("The contrasts (effects.csv)", effects)])


def cells_section(scores: pl.DataFrame) -> Section:
    """The mean over people in each cell of each contrast, as it is, with no chance subtracted."""
    cells = scores.group_by("effect", "side", "cell", maintain_order=True)
    rows = [(*cell, *sum_of_means([people["score"].to_numpy()])) for cell, people in cells]
    if not rows:
        return Section("Scores", [])
    schema = dict.fromkeys(["effect", "side", "cell"], pl.String) | ESTIMATE_SCHEMA
    means = pl.DataFrame(rows, schema, orient="row").drop("t", "df", "p")
    drawn = means.unique(["cell", "mean"], maintain_order=True).head(MOST_CELLS_DRAWN)
    caption = "The cells of the contrasts, with 95% intervals over participants."
    picture = Picture("scores", caption, forest_figure(drawn, "cell", "Mean score"))
    return Section("Scores", [picture, listing("The means of scores.csv", means)])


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
        "The mean, SD and median are over each trial's first choice, with no slow ones trimmed. "
        "The last two columns are over participants' own means, so that everyone counts equally."
    )
    caption = "By condition and by stage (reaction_times.csv)"
    return Section("Reaction time", [text, listing(caption, times)])
