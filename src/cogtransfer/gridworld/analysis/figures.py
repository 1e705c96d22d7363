"""The figures of people's results, numbered as in Franklin & Frank."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cogtransfer.report.figures import intervals
from cogtransfer.report.style import COLOURS, DARK, GREY, band, panels, series, shared_legend

MOST_PANELS = 12
VISIT = "Visit to the context"
LABELS = {
    "accuracy": "Accuracy",
    "median rt_ms": "Median reaction time (ms)",
    "extra steps": "Extra steps",
    "speed": "Speed (1/s)",
    "closest_goal": "Share of trials to a closest goal",
    "difficulty": "Rated difficulty",
    "instructions_ms": "Time on the instructions (ms)",
}


def visit_figure(panes: Mapping[str, pl.DataFrame], chance: float) -> Figure:
    """Each pane has participant, visit, correct and context. Bands are 95% over people."""
    shown = dict([*panes.items()][:MOST_PANELS])
    figure, grid = panels(len(shown), width=4.2, sharey=True)
    names = pl.concat(pane["context"] for pane in shown.values()).unique(maintain_order=True)
    for axes, (title, pane) in zip(grid, shown.items(), strict=True):
        for index, name in enumerate(names):
            line = intervals(pane.filter(context=name).rename({"visit": "place"}), "correct")
            band(axes, line["place"], line["mean"], line["margin"], series(index) | {"label": name})
        axes.axhline(chance, color=GREY, linestyle=":")
        axes.set(title=title, xlabel=VISIT, ylim=(-0.03, 1.03))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    grid[0].set_ylabel("Accuracy")
    shared_legend(figure)
    return figure


def training_figure(curves: pl.DataFrame) -> Figure:
    """Figures S2 and S3: a panel for each measure."""
    measures = curves.filter(by="visit").partition_by("measure")
    figure, grid = panels(len(measures), 2, width=4.2)
    for axes, curve in zip(grid, measures, strict=True):
        _curve(axes, curve, 0)
        axes.set(xlabel=VISIT, ylabel=LABELS[curve["measure"][0]])
    return figure


def experiments_figure(curves: Mapping[str, pl.DataFrame], chances: pl.Series) -> Figure:
    """Figure S4: each experiment's accuracy, from the start of training and to its end."""
    figure, grid = panels(2, height=2.8, width=4.2, sharey=True)
    for index, (name, training) in enumerate(curves.items()):
        for axes, by in zip(grid, ("visit", "remaining"), strict=True):
            _curve(axes, training.filter(measure="accuracy", by=by), index, name)
            axes.axhline(chances[index], color=series(index)["color"], linestyle=":", linewidth=1)
    grid[0].set(xlabel=VISIT, ylabel="Accuracy in training", ylim=(-0.03, 1.03))
    grid[1].set(xlabel="Visits to the context that remain")
    grid[1].invert_xaxis()
    shared_legend(figure)
    return figure


def _curve(axes: Axes, curve: pl.DataFrame, index: int, label: str | None = None) -> None:
    visits, estimate, low, high = curve["visits", "estimate", "low", "high"].to_numpy().T
    axes.fill_between(visits, low, high, color=series(index)["color"], alpha=0.15, lw=0)
    axes.plot(visits, estimate, markersize=3, label=label, **series(index))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))


def similarity_figure(table: pl.DataFrame) -> Figure:
    """Figure 10. `table` has experiment, mutual_information, model, mean, low and high."""
    figure, (axes,) = panels(1, height=3, width=6)
    order = table.unique("experiment", maintain_order=True)
    order = order.sort("mutual_information", maintain_order=True)
    models = table.partition_by("model")
    for index, cosines in enumerate(models):
        places = np.array([order["experiment"].index_of(name) for name in cosines["experiment"]])
        places = places + 0.5 * (index - (len(models) - 1) / 2) / len(models)
        axes.vlines(places, cosines["low"], cosines["high"], color=series(index)["color"])
        axes.plot(places, cosines["mean"], ls="", ms=6, label=cosines["model"][0], **series(index))
    labels = [
        name if information is None else f"{name}\nNMI {information:.2f}"
        for name, information in order["experiment", "mutual_information"].rows()
    ]
    axes.set_xticks(range(len(order)), labels)
    axes.axhline(0, color=GREY, linewidth=1)
    axes.set(ylabel="Cosine with the model's contrasts", ylim=(-1.05, 1.05))
    axes.set_xlim(-0.5, len(order) - 0.5)
    shared_legend(figure)
    return figure


def exclusion_figure(
    people: pl.DataFrame, second: str, chance: float, tests: pl.DataFrame
) -> Figure:
    """Figure S1: the mixture's two measures, and then each of the `tests` that has data."""
    measured = people.drop_nulls("cluster").sort("cluster")
    measures = [name for name in tests["measure"] if measured[name].count()]
    figure, (mixture, *checks) = panels(1 + len(measures), 2, height=2.8, width=4.2)
    random = np.random.default_rng(0)
    for (cluster,), members in measured.group_by("cluster", maintain_order=True):
        is_marked = members["suspect"].all()
        label = f"cluster {cluster} ({len(members)}{', marked' if is_marked else ''})"
        style = series(cluster - 1)
        style.update(label=label, s=18, alpha=0.6, linewidths=0)
        repeats = members["repeat_accuracy"].fill_null(members["other_accuracy"])
        mixture.scatter(members[second], repeats, **style)
        for axes, name in zip(checks, measures, strict=True):
            axes.scatter(
                is_marked + random.uniform(-0.2, 0.2, len(members)), members[name], **style
            )
    across = "Accuracy on" if second == "other_accuracy" else "Chance probability of"
    mixture.set(xlabel=f"{across} the other trials", ylabel="Accuracy after a correct trial")
    mixture.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
    mixture.axhline(chance, color=GREY, linestyle=":")
    for axes, name in zip(checks, measures, strict=True):
        means = tests.filter(measure=name)["rest_mean", "marked_mean"].to_numpy()[0]
        axes.hlines(means, [-0.3, 0.7], [0.3, 1.3], color=DARK)
        axes.set_xticks([0, 1], ["The rest", "Marked"])
        axes.set(xlim=(-0.6, 1.6), ylabel=LABELS[name])
    shared_legend(figure)
    return figure


def first_goal_figure(shares: pl.DataFrame) -> Figure:
    """A panel for each condition and group of contexts, as in Figure 7."""
    groups = shares.partition_by("condition", "contexts", maintain_order=True)[:MOST_PANELS]
    figure, grid = panels(len(groups), height=2.2, sharey=True)
    for axes, goals in zip(grid, groups, strict=True):
        places = np.arange(len(goals))
        axes.bar(places, goals["mean"], color=COLOURS[4], tick_label=goals["goal"].to_list())
        axes.vlines(places, goals["low"], goals["high"], color=COLOURS[-1], linewidth=1)
        axes.axhline(goals["chance"][0], color=GREY, linestyle=":")
        axes.set_title(", ".join(filter(None, [goals["condition"][0], goals["contexts"][0]])))
    figure.supylabel("Chance of being tried first", fontsize="medium")
    return figure
