"""The figures and tables of `analyze`."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cogtransfer.report.page import Listing
from cogtransfer.report.style import COLOURS, GREY, panels, series, shared_legend
from cogtransfer.report.transfer_figures import intervals

MOST_PANELS = 12


def listing(caption: str, table: pl.DataFrame, folded: bool = False) -> Listing:
    """A table without its empty columns."""
    filled = [each for each in table if (each.cast(pl.String) != "").any()]
    return Listing(caption, pl.DataFrame(filled) if filled else table, folded)


def forest_figure(table: pl.DataFrame, names: str, label: str) -> Figure:
    """Each row's mean and interval, against 0."""
    figure, (axes,) = panels(1, height=0.6 + 0.32 * len(table), width=6)
    rows = np.arange(len(table))
    axes.axvline(0, color=GREY, linewidth=1)
    axes.hlines(rows, table["low"].to_numpy(), table["high"].to_numpy(), color=COLOURS[0])
    axes.plot(table["mean"].to_numpy(), rows, linestyle="", markersize=6, **series(0))
    axes.set_yticks(rows, table[names].to_list())
    axes.set(ylim=(len(table) - 0.4, -0.6), xlabel=label)
    return figure


def visit_figure(panes: Mapping[str, pl.DataFrame], label: str, chance: float | None) -> Figure:
    """Each pane has participant, visit, value and series. Bands are 95% intervals over people."""
    shown = dict([*panes.items()][:MOST_PANELS])
    figure, grid = panels(len(shown), width=4.2, sharey=bool(label))
    names = pl.concat(pane["series"] for pane in shown.values()).unique(maintain_order=True)
    for axes, (title, pane) in zip(grid, shown.items(), strict=True):
        for index, name in enumerate(names):
            line = intervals(pane.filter(series=name).rename({"visit": "place"}), "value")
            place, mean, margin = (line[each].to_numpy() for each in ("place", "mean", "margin"))
            look = series(index) | ({"label": name} if len(names) > 1 else {})
            axes.plot(place, mean, markersize=4 if len(line) < 20 else 2, **look)
            low, high = mean - margin, mean + margin
            axes.fill_between(place, low, high, color=look["color"], alpha=0.18, linewidth=0)
        if chance:
            axes.axhline(chance, color=GREY, linestyle=":")
            axes.set_ylim(-0.03, 1.03)
        axes.set(title=title, xlabel="Visit to the context")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    grid[0].set_ylabel(label)
    shared_legend(figure)
    return figure


def exclusion_figure(people: pl.DataFrame, second: str, chance: float) -> Figure:
    """The mixture's two measures, and the closest-goal check, as in Figure S1."""
    figure, grid = panels(2, height=3, width=4.2)
    measured = people.drop_nulls("cluster").sort("cluster")
    for (cluster,), own in measured.group_by("cluster", maintain_order=True):
        marked = ", marked" if own["suspect"].all() else ""
        look = series(cluster - 1)
        look.update(label=f"cluster {cluster} ({len(own)}{marked})", s=18, alpha=0.6, linewidths=0)
        repeats = own["repeat_accuracy"].fill_null(own["other_accuracy"])
        grid[0].scatter(own[second], repeats, **look)
        grid[1].scatter(own["closest_goal"], own["training_accuracy"], **look)
    across = "Accuracy on" if second == "other_accuracy" else "Chance probability of"
    grid[0].set(xlabel=f"{across} the other trials", ylabel="Accuracy after a correct trial")
    grid[1].set(xlabel="Share of trials ending at a closest goal", ylabel="Accuracy in training")
    for axes in grid:
        axes.axhline(chance, color=GREY, linestyle=":")
        axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
    shared_legend(figure)
    return figure


def first_goal_figure(shares: pl.DataFrame) -> Figure:
    """A panel for each condition and group of contexts, as in Figure 7."""
    groups = shares.partition_by("condition", "contexts", maintain_order=True)[:MOST_PANELS]
    figure, grid = panels(len(groups), height=2.2, sharey=True)
    for axes, own in zip(grid, groups, strict=True):
        places = np.arange(len(own))
        axes.bar(places, own["mean"], color=COLOURS[4], tick_label=own["goal"].to_list())
        axes.vlines(places, own["low"], own["high"], color=COLOURS[-1], linewidth=1)
        axes.axhline(own["chance"][0], color=GREY, linestyle=":")
        axes.set_title(", ".join(filter(None, [own["condition"][0], own["contexts"][0]])))
    figure.supylabel("Chance of being tried first", fontsize="medium")
    return figure
