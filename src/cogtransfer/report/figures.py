"""Figures and tables that any family's report may use."""

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from cogtransfer.inference.means import t_margin
from cogtransfer.report.page import Listing
from cogtransfer.report.style import COLOURS, GREY, panels, series


def listing(caption: str, table: pl.DataFrame, folded: bool = False) -> Listing:
    """A table without its empty columns."""
    filled = [column for column in table if (column.cast(pl.String) != "").any()]
    return Listing(caption, pl.DataFrame(filled) if filled else table, folded)


def forest_figure(table: pl.DataFrame, names: str, label: str) -> Figure:
    """Each row's mean and interval, less the value that it is tested `against`."""
    figure, (axes,) = panels(1, height=0.6 + 0.32 * len(table), width=6)
    rows = np.arange(len(table))
    if "against" in table:
        table = table.with_columns(pl.col("mean", "low", "high") - pl.col("against").fill_null(0))
        label += ", less the value that it is tested against"
    axes.axvline(0, color=GREY, linewidth=1)
    axes.hlines(rows, table["low"].to_numpy(), table["high"].to_numpy(), color=COLOURS[0])
    axes.plot(table["mean"].to_numpy(), rows, linestyle="", markersize=6, **series(0))
    axes.set_yticks(rows, table[names].to_list())
    axes.set(ylim=(len(table) - 0.4, -0.6), xlabel=label)
    return figure


def intervals(metrics: pl.DataFrame, scale: str) -> pl.DataFrame:
    """The mean over participants at each place, and half its 95% interval; NaN for one person."""
    summary = (
        metrics.drop_nulls(scale)
        .group_by("place", "participant", maintain_order=True)
        .agg(pl.mean(scale))
        .group_by("place")
        .agg(mean=pl.mean(scale), sd=pl.std(scale), count=pl.len().cast(pl.Int64))
        .sort("place")
    )
    count, sd = summary["count"].to_numpy(), summary["sd"].to_numpy()
    return summary.with_columns(margin=t_margin(sd / np.sqrt(count), count - 1))
