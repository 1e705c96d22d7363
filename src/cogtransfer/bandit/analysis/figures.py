"""The figures of Malloy et al., from tables made by `metrics_table`."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cogtransfer.bandit.design.sections import METRICS
from cogtransfer.report.figures import intervals
from cogtransfer.report.style import DARK, band, panels, series, shared_legend

TITLES = {"adjusted": "Adjusted reward", "gain": "Gain over chance", "accuracy": "Accuracy"}
MOST_COLUMNS = 4  # stages side by side; further ones go below
MOST_ERROR_BARS = 12  # a longer line gets a band instead


def block_figure(
    metrics: pl.DataFrame, chance_metrics: pl.DataFrame, top: str = "adjusted"
) -> Figure:
    """Episodic performance by block, as in Figures 2 to 4, 6 and 8."""

    def label(axes: Axes) -> None:
        axes.set_xlabel("Block")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))

    def episodic(table: pl.DataFrame) -> pl.DataFrame:
        return table.filter(metric="episodic").with_columns(place="block")

    return _by_stage(episodic(metrics), episodic(chance_metrics), label, top)


def metric_figure(
    metrics: pl.DataFrame, chance_metrics: pl.DataFrame, top: str = "adjusted"
) -> Figure:
    """Jumpstart, episodic and asymptotic performance over all blocks, as in Figures 7 and 9."""

    def label(axes: Axes) -> None:
        axes.set_xticks(range(len(METRICS)), [metric.capitalize() for metric in METRICS])
        axes.set_xlim(-0.4, len(METRICS) - 0.6)

    place = pl.col("metric").replace_strict(METRICS, range(len(METRICS)), return_dtype=pl.Int64)
    return _by_stage(
        metrics.with_columns(place=place), chance_metrics.with_columns(place=place), label, top
    )


def _by_stage(
    metrics: pl.DataFrame, chance: pl.DataFrame, label: Callable[[Axes], None], top: str
) -> Figure:
    """Rows of panels for the `top` scale and gain, a column a stage, and `place` along x."""
    stages = _in_order(metrics, chance, "stage")
    conditions = _in_order(metrics, chance, "condition")
    columns = min(len(stages), MOST_COLUMNS)
    tiers = math.ceil(len(stages) / columns)  # each is two rows of panels
    width = 3.2 if columns > 1 else 6.0
    figure, grid = panels(2 * tiers * columns, columns, width=width, sharey="row")
    for index in range(tiers * columns):
        tier, column = divmod(index, columns)
        pair = [grid[(2 * tier + row) * columns + column] for row in range(2)]
        for axes, scale in zip(pair, (top, "gain"), strict=True):
            axes.set_visible(index < len(stages))
            axes.set_ylabel("" if column else TITLES[scale])
            if index < len(stages):
                observed, guessed = (
                    table.filter(stage=stages[index]) for table in (metrics, chance)
                )
                _panel(axes, observed, guessed, scale, conditions)
                label(axes)
        pair[0].set(title=f"Stage {stages[index]}" if index < len(stages) else "", xlabel="")
    grid[0].plot([], [], "--", color=DARK, linewidth=1, label="random model (simulated)")
    shared_legend(figure, columns=4)
    return figure


def _in_order(metrics: pl.DataFrame, chance: pl.DataFrame, column: str) -> list[str]:
    """The values of a column in the design's order, which the random model's table has."""
    names = pl.concat([chance[column], metrics[column]]).unique(maintain_order=True)
    return [name for name in names if name in metrics[column]]


def _panel(
    axes: Axes, metrics: pl.DataFrame, chance: pl.DataFrame, scale: str, conditions: Sequence[str]
) -> None:
    for index, condition in enumerate(conditions):
        style: dict[str, Any] = series(index) | {"label": condition or "participants"}
        guessed, observed = (
            intervals(table.filter(pl.col("condition") == condition), scale)
            for table in (chance, metrics)
        )
        lone = "_" if len(guessed) == 1 else ""
        axes.plot(guessed["place"], guessed["mean"], f"--{lone}", color=style["color"], linewidth=1)
        place, mean, margin = (observed[name].to_numpy() for name in ("place", "mean", "margin"))
        if len(observed) > MOST_ERROR_BARS:
            band(axes, place, mean, margin, style | {"markersize": 2.5})
        else:
            shift = 0.2 * (index - (len(conditions) - 1) / 2) / len(conditions)
            axes.errorbar(place + shift, mean, margin, elinewidth=1, **style)
