"""The report of `describe`, and the checks and learning curves in that of `fit`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cogtransfer.core.model import Model
from cogtransfer.inference.behaviour.cells import (
    CURVE,
    DIFFERENCE,
    INTERACTION,
    MEAN,
    RISE,
    where,
)
from cogtransfer.inference.behaviour.checks import (
    Checks,
    choice_probabilities,
    is_crossed,
    place,
    ranked_misses,
)
from cogtransfer.inference.behaviour.description import estimate_cells, split_by
from cogtransfer.inference.behaviour.measures import NAMES, REMEDIES, Measures, name_of
from cogtransfer.inference.fitting import Fit
from cogtransfer.inference.wording import origin
from cogtransfer.report.figures import listing
from cogtransfer.report.page import Listing, Picture, Report, Section
from cogtransfer.report.style import DARK, GREY, MARKERS, band, panels, series, shared_legend

PEOPLE = "participants"
ROW, SOURCE = "Row", "Source"  # columns of what is drawn. Those of a user are in lower case
MOST_SERIES = 4  # more bands or dots than this hide each other
MOST_ROWS = 24  # of a figure of checks
MOST_MISSES = 8  # in the figure of the best model's
MISS = "#C1121F"

Item = str | Picture | Listing


def description_report(
    measures: Measures,
    columns: Sequence[str],
    tables: Mapping[str, pl.DataFrame],
    draw_family: Callable[[], Sequence[Section]],
) -> Report:
    means, bars = tables["measures"], "Means over participants, with 95% intervals."
    items: list[Item] = []
    family_sections = draw_family()
    drawn = means.filter(pl.col("measure").is_in(list(NAMES))) if family_sections else means
    for names in [*combinations(columns, 1), *combinations(columns, 2)] or [()]:
        rows = split_by(drawn, columns, names)
        names = tuple(sorted(names, key=lambda name: -rows[name].n_unique()))
        source = pl.col(names[1]) if len(names) > 1 else pl.lit(PEOPLE)
        row = pl.col(names[0]) if names else pl.lit("all trials")
        rows = rows.with_columns(row.alias(ROW), source.alias(SOURCE))
        if 0 < rows[SOURCE].n_unique() <= MOST_SERIES:
            by = f"by {' and '.join(names)}" if names else "over all trials"
            items.append(Picture(by, f"Measures {by}. {bars}", _dots_figure(rows)))
    items.append(listing(f"{bars} (measures.csv)", means, folded=True))
    if len(tables["differences"]):
        caption = "Differences and interactions (differences.csv)"
        items.append(listing(caption, tables["differences"], folded=True))
    curves = list(_described_curves(measures, columns, tables["curves"]))
    sections = [*family_sections, Section("Measures", items), Section("Learning curves", curves)]
    return Report("What did people do?", origin(measures.data), sections)


def _described_curves(
    measures: Measures, columns: Sequence[str], curves: pl.DataFrame
) -> Iterator[Picture]:
    """Everyone's curves and each column's, in the first measure that has them, and of time."""
    others = [name for name in columns if name != "stage"]
    splits = {name: split_by(curves, others, [name] if name else []) for name in [None, *others]}
    wanted = [(str(rows["measure"].first()), name) for name, rows in splits.items()]
    for measure, name in dict.fromkeys([*wanted, ("rt_ms", None)]):
        rows = splits[name].filter(measure=measure)
        rows = rows.with_columns((pl.col(name) if name else pl.lit(PEOPLE)).alias(SOURCE))
        if 0 < rows[SOURCE].n_unique() <= len(MARKERS):
            label, by = name_of(measure).capitalize(), f" by {name}" if name else ""
            caption = f"{label}{by}. Any bands are 95% intervals over participants."
            figure = curves_figure(rows, measures.step_name, label)
            yield Picture(f"curves-{measure}{by}", caption, figure)


def check_sections(checks: Checks, fitted: Mapping[Model, Sequence[Fit]]) -> list[Section]:
    """`fitted` has the best model first."""
    measures, names = checks.measures, [model.name for model in fitted]
    items: list[Item] = [f"The models were not checked against the people. {checks.reason}"]
    curves: list[Item] = []
    if checks.table is not None:
        if not checks.reason:
            items = list(_check_items(checks, checks.table, names))
        points = checks.table.filter(kind=CURVE)
        for measure in points["measure"].unique():
            label = name_of(measure).capitalize()
            caption = f"{label}. {checks.method} Bands are 95% prediction intervals."
            curves += _curve_pictures("learning-curves", caption, points, names, measures, label)
        if "accuracy" not in checks.table["measure"]:
            curves.append(f"Accuracy is not known for models. {REMEDIES['accuracy']}")
    predicted = {
        model.name: choice_probabilities(measures, model, fits) for model, fits in fitted.items()
    }
    points = estimate_cells(checks.cells, predicted, [CURVE]).rename({"measure": "model"})
    caption = (
        "The probability that each model gave the choice that was made, after the person's own "
        "choices and rewards up to that point. Bands are 95% intervals over participants. Chance "
        f"is {measures.data.chance_accuracy:.2f}."
    )
    label = "Probability of the choice"
    curves += _curve_pictures("predictions", caption, points, names, measures, label)
    return [
        Section("Does the model do what people did?", items),
        Section("Learning curves", curves),
    ]


def _check_items(checks: Checks, table: pl.DataFrame, models: Sequence[str]) -> Iterator[Item]:
    columns, shown = checks.cells.columns, models[: MOST_SERIES - 1]
    misses = ranked_misses(table.filter(model=models[0]), columns)
    if len(first := misses.head(MOST_MISSES)):
        labels = [
            "rise, " * (row["kind"] == RISE) + place(row, columns)
            for row in first.iter_rows(named=True)
        ]
        first = _beside_people(first.with_columns(pl.Series(ROW, labels)), models[:1])
        caption = (
            f"The main misses of {models[0]}, in red rings: the people, and where it would put "
            "them 95 times in 100."
        )
        yield Picture("checks-misses", caption, _dots_figure(first))
    rows = table.filter(
        pl.col("model").is_in(shown), pl.col("kind").is_in([MEAN, DIFFERENCE, INTERACTION])
    )
    places = [where(row, columns) for row in rows.iter_rows(named=True)]
    rows = rows.with_columns(pl.Series(ROW, places, pl.String))
    is_mean = pl.col("kind") == MEAN
    for name, kind in (("checks", is_mean), ("checks-differences", ~is_mean)):
        # Crossed columns are drawn only if they fit.
        for part in (rows.filter(kind), rows.filter(kind, ~is_crossed(columns))):
            if 0 < part[ROW].n_unique() <= MOST_ROWS:
                caption = (
                    f"{'Means' if kind is is_mean else 'Differences'}: the people, and where each "
                    "model would put them 95 times in 100. A red ring marks any miss, allowing for "
                    "the number of checks."
                )
                yield Picture(name, caption, _dots_figure(_beside_people(part, shown)))
                break
    counts = table.group_by("model", maintain_order=True).agg(pl.sum("misses"), checks=pl.len())
    yield Listing("How many checks each model misses. checks.csv has them all.", counts)
    if len(misses):
        misses = misses.sort(pl.col("z").abs(), descending=True).drop("model", "misses")
        yield listing(f"Where {models[0]} misses, clearest first", misses, folded=True)


def _beside_people(table: pl.DataFrame, models: Sequence[str]) -> pl.DataFrame:
    """The rows of these models in their order, and then the people's, if the table has them."""
    parts = [table.filter(model=name).with_columns(pl.lit(name).alias(SOURCE)) for name in models]
    parts = [part for part in parts if len(part)]
    if parts and "people" in table:
        value = pl.col("people")
        people = parts[0].with_columns(mean=value, low=value, high=value, misses=False)
        parts.append(people.with_columns(pl.lit(PEOPLE).alias(SOURCE)))
    return pl.concat(parts) if parts else pl.DataFrame()


def _curve_pictures(
    name: str, caption: str, points: pl.DataFrame, models: list[str], measures: Measures, label: str
) -> Iterator[Picture]:
    for number, first in enumerate(range(0, len(models), MOST_SERIES), 1):
        if len(rows := _beside_people(points, models[first : first + MOST_SERIES])):
            figure = curves_figure(rows, measures.step_name, label)
            yield Picture(f"{name}-{number}" if first else name, caption, figure)


def _styles(table: pl.DataFrame) -> dict[str, dict[str, Any]]:
    sources = table[SOURCE].unique(maintain_order=True)
    people = {"color": DARK, "marker": "o"}
    return {
        source: (people if source == PEOPLE else series(index)) | {"label": source}
        for index, source in enumerate(sources)
    }


def curves_figure(table: pl.DataFrame, step_name: str, label: str) -> Figure:
    """A panel for each stage, and a line for each SOURCE."""
    stages, styles = table.partition_by("stage"), _styles(table)
    figure, axes = panels(len(stages), 3, height=2.8, width=7.5 / min(len(stages), 2), sharey=True)
    for panel, rows in zip(axes, stages, strict=True):
        for curve in rows.partition_by(SOURCE):
            step, mean, high = (curve[name].to_numpy() for name in ("step", "mean", "high"))
            band(
                panel,
                step,
                mean,
                (high - mean) * (len(styles) <= MOST_SERIES + 1),
                styles[curve[SOURCE][0]],
            )
        panel.set_title(f"Stage {rows['stage'][0]}" if len(stages) > 1 else "")
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    figure.supxlabel(step_name, fontsize="medium")
    figure.supylabel(label, fontsize="medium")
    shared_legend(figure)
    return figure


def _dots_figure(table: pl.DataFrame) -> Figure:
    """A panel for each measure, a line for each ROW, and on it a dot for each SOURCE."""
    labels, styles = table[ROW].unique(maintain_order=True).to_list(), _styles(table)
    labels.sort(key=lambda label: label != "all trials")
    by_measure = table.partition_by("measure")
    width = max(2.4, 6 / len(by_measure))
    height = 0.7 + len(labels) * (0.14 + 0.05 * len(styles))
    figure, axes = panels(
        len(by_measure), 4 if len(by_measure) == 4 else 3, height, width, sharey=True
    )
    for panel, rows in zip(axes, by_measure, strict=True):
        for index, (source, style) in enumerate(styles.items()):
            dots = rows.filter(pl.col(SOURCE) == source)
            shift = (index - (len(styles) - 1) / 2) * 0.6 / len(styles)
            heights = np.array([labels.index(label) + shift for label in dots[ROW]])
            mean, low, high = (dots[name].to_numpy() for name in ("mean", "low", "high"))
            panel.hlines(heights, low, high, color=style["color"])
            panel.plot(mean, heights, linestyle="", **style)
            if "misses" in dots and (missed := dots["misses"].to_numpy()).any():
                ring: dict[str, Any] = {"color": MISS, "markersize": 9, "fillstyle": "none"}
                panel.plot(mean[missed], heights[missed], "o", label="misses", **ring)
        if "kind" in rows and MEAN not in rows["kind"]:
            panel.axvline(0, color=GREY, linewidth=0.8, zorder=0)
        panel.set_yticks(range(len(labels)), labels)
        panel.set_yticks(np.arange(len(labels) - 1) + 0.5, minor=True)
        panel.tick_params(axis="y", which="both", length=0)
        panel.grid(axis="y", which="minor", color=GREY, alpha=0.2)
        panel.locator_params(axis="x", nbins=4)
        panel.set(xlabel=name_of(rows["measure"][0]).capitalize(), ylim=(len(labels) - 0.5, -0.5))
    if len(styles) > 1:
        shared_legend(figure)
    return figure
