"""The learning curves in the report of `fit`."""

from collections.abc import Iterator
from typing import Any

import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cogtransfer.core.analysis import Curves
from cogtransfer.core.dataset import Dataset
from cogtransfer.inference.compare.curves import (
    OBSERVED,
    Fitted,
    Lines,
    learning_curves,
    predictions,
    predictive_curves,
)
from cogtransfer.report.page import Picture, Section
from cogtransfer.report.style import DARK, GREY, band, panels, series, shared_legend

MODELS_A_FIGURE = 4  # more bands than this hide each other


def curves_section(data: Dataset, curves: Curves, fitted: Fitted, seed: int) -> Section:
    is_sampled = any(fit.draws is not None for fits in fitted.values() for fit in fits)
    learning = (predictive_curves if is_sampled else learning_curves)(data, curves, fitted, seed)
    unknown = f"There is no curve of performance, since the table does not tell it. {curves.remedy}"
    items: list[str | Picture] = [unknown]
    if learning:
        items = [*_pictures("learning-curves", data, learning, curves.step_name)]
    items += _pictures("predictions", data, predictions(data, curves, fitted), curves.step_name)
    return Section("Learning curves", items)


def _pictures(name: str, data: Dataset, lines: Lines, step_name: str) -> Iterator[Picture]:
    sources = lines.table["source"].unique(maintain_order=True)
    models = [source for source in sources if source != OBSERVED]
    caption = (
        f"{lines.measure}, at the fitted parameters. {lines.method} {lines.bands}, and the "
        "dotted line is chance."
    )
    for number, first in enumerate(range(0, len(models), MODELS_A_FIGURE), 1):
        figure = curves_figure(data, lines, models[first : first + MODELS_A_FIGURE], step_name)
        yield Picture(f"{name}-{number}" if first else name, caption, figure)


def curves_figure(data: Dataset, lines: Lines, models: list[str], step_name: str) -> Figure:
    stages = lines.table["stage"].unique().sort()
    figure, axes = panels(len(stages), 3, height=2.8, width=7.5 / min(len(stages), 2), sharey=True)
    styles: dict[str, dict[str, Any]] = {
        name: series(index) | {"label": name} for index, name in enumerate(models)
    }
    styles[OBSERVED] = {"color": DARK, "marker": "o", "linewidth": 2.2, "label": "participants"}
    for panel, stage in zip(axes, stages, strict=True):
        panel.axhline(lines.chance, color=GREY, linestyle=":")
        for source, style in styles.items():
            curve = lines.table.filter(pl.col("source") == source, stage=stage)
            if len(curve):
                band(panel, curve["step"], curve["mean"], curve["margin"], style)
        panel.set_title(f"Stage {data.stages[stage]}" if len(data.stages) > 1 else "")
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    figure.supxlabel(step_name, fontsize="medium")
    figure.supylabel(lines.measure, fontsize="medium")
    shared_legend(figure)
    return figure
