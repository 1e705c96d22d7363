"""Figures of a grid-world design, of an agent's path through it, and of people's results."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cogtransfer.core.model import Model
from cogtransfer.core.simulation import Cohort, play
from cogtransfer.families.gridworld.design import GridDesign
from cogtransfer.families.gridworld.grid import EAST, NORTH
from cogtransfer.families.gridworld.task import NO_GOAL, Episode
from cogtransfer.report.figures import intervals
from cogtransfer.report.style import COLOURS, DARK, GREY, band, panels, series, shared_legend

MOST_PANELS = 12


def design_figure(design: GridDesign) -> Figure:
    """Each context, under its goal and beside its mapping, with its number of trials."""
    cells = [("train", design.condition_names[0]), *(("test", c) for c in design.condition_names)]
    figure, axes = panels(len(cells), 3, height=1.9, width=1.6 + 0.7 * len(design.goals))
    mappings = list(design.mappings)
    for panel, (stage, condition) in zip(axes, cells, strict=True):
        members: dict[tuple[int, int], list[str]] = {}
        for name, context in design.contexts_in(condition).items():
            if design.context_stages[name] == stage:
                place = design.goals.index(context.goal), mappings.index(context.mapping)
                trials = sum(part.trials.get(name, 0) for part in design.parts)
                members.setdefault(place, []).append(f"{name} ×{trials}")
        for (x, y), names in members.items():
            colour = series(y)["color"]
            box = {"boxstyle": "round", "facecolor": "white", "edgecolor": colour}
            panel.text(x, y, "\n".join(names), ha="center", va="center", fontsize=7.5, bbox=box)
        panel.set_xticks(range(len(design.goals)), design.goals)
        panel.set_yticks(range(len(mappings)), mappings)
        panel.set(xlim=(-0.6, len(design.goals) - 0.4), ylim=(len(mappings) - 0.4, -0.6))
        title = "Training" if stage == "train" else ", ".join(filter(None, ["Test", condition]))
        panel.set(title=title, xlabel="Rewarded goal", ylabel="Mapping")
    return figure


def path_figure(design: GridDesign, model: Model, seed: int) -> Figure:
    """One agent's first trial, its last in training, and its first and last in the test."""
    episode = next(play(Cohort(design, design.condition_names[0], seed, range(1)), [model])).episode
    tested = design.trial_stages.index("test")
    figure, axes = panels(4, 4, height=2.3, width=2.2)
    for panel, trial in zip(axes, (0, tested - 1, tested, design.n_trials - 1), strict=True):
        _draw_trial(panel, design, episode, trial)
    return figure


def _draw_trial(panel: Axes, design: GridDesign, episode: Episode, trial: int) -> None:
    first, width = episode.presses[:trial].sum(), design.width
    cells = episode.cell[first : first + episode.presses[trial]].tolist()
    if episode.reached[trial] != NO_GOAL:
        cells.append(episode.goal_cells[trial, episode.reached[trial]])
    y, x = np.divmod(cells, width)
    drift = np.linspace(-0.1, 0.1, len(cells))  # so that retraced steps stay apart
    panel.plot(x + drift, y + drift, ".-", color=COLOURS[0])
    panel.plot(x[0] + drift[0], y[0] + drift[0], "o", color=COLOURS[0], markersize=9)
    for goal, cell in enumerate(episode.goal_cells[trial]):
        colour = COLOURS[1] if goal == episode.rewarded[trial] else "white"
        box = {"boxstyle": "square", "facecolor": colour, "edgecolor": DARK}
        panel.text(
            cell % width, cell // width, design.goals[goal], ha="center", va="center", bbox=box
        )
    for cell, blocked in enumerate(episode.blocked[trial]):
        right, top = cell % width + 0.5, cell // width + 0.5
        sides = {NORTH: ([right - 1, right], [top, top]), EAST: ([right, right], [top - 1, top])}
        for move, (xs, ys) in sides.items():
            is_wall = blocked >> move & 1
            panel.plot(xs, ys, color=DARK if is_wall else GREY, linewidth=1 if is_wall else 0.3)
    name = list(design.contexts)[episode.label[episode.context[trial]]]
    panel.set(xlim=(-0.5, width - 0.5), ylim=(-0.5, design.height - 0.5), xticks=[], yticks=[])
    panel.set(aspect=1, title=f"Trial {trial + 1} ({name})\n{episode.presses[trial]} presses")
    panel.spines[:].set_visible(True)


def visit_figure(panes: Mapping[str, pl.DataFrame], label: str, chance: float | None) -> Figure:
    """Each pane has participant, visit, value and series. Bands are 95% intervals over people."""
    shown = dict([*panes.items()][:MOST_PANELS])
    figure, grid = panels(len(shown), width=4.2, sharey=bool(label))
    names = pl.concat(pane["series"] for pane in shown.values()).unique(maintain_order=True)
    for axes, (title, pane) in zip(grid, shown.items(), strict=True):
        for index, name in enumerate(names):
            line = intervals(pane.filter(series=name).rename({"visit": "place"}), "value")
            style = series(index) | {"markersize": 4 if len(line) < 20 else 2}
            if len(names) > 1:
                style["label"] = name
            band(axes, line["place"], line["mean"], line["margin"], style)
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
        style = series(cluster - 1)
        style.update(label=f"cluster {cluster} ({len(own)}{marked})", s=18, alpha=0.6, linewidths=0)
        repeats = own["repeat_accuracy"].fill_null(own["other_accuracy"])
        grid[0].scatter(own[second], repeats, **style)
        grid[1].scatter(own["closest_goal"], own["training_accuracy"], **style)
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
