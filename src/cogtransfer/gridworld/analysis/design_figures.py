"""Figures of a grid-world design, and of an agent's path through it."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cogtransfer.core.model import Model
from cogtransfer.core.running.simulation import Cohort, play
from cogtransfer.gridworld.analysis.scoring import ALL
from cogtransfer.gridworld.design.design_file import GridDesign
from cogtransfer.gridworld.grid import EAST, NORTH
from cogtransfer.gridworld.task import NO_GOAL, Episode
from cogtransfer.report.style import COLOURS, DARK, GREY, panels, series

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


def popularity_figure(popularity: pl.DataFrame) -> Figure:
    """Figures 5B and 8B. Conditions get rows of their own only if their training differs."""
    rows = popularity.partition_by("condition")
    if all(row["contexts"].equals(rows[0]["contexts"]) for row in rows):
        rows = [rows[0].with_columns(condition=pl.lit(""))]
    groups = [group for row in rows for group in row.partition_by("mapping")][:MOST_PANELS]
    columns = min(len(groups) // len(rows), 4)
    figure, grid = panels(len(groups), columns, height=1.8, width=2.4, sharey=True)
    for axes, goals in zip(grid, groups, strict=True):
        condition, mapping = goals["condition", "mapping"].row(0)
        axes.bar(goals["goal"], goals["contexts"], color=GREY if mapping == ALL else COLOURS[4])
        title = "All mappings" if mapping == ALL else f"Mapping {mapping}"
        axes.set(title=", ".join(filter(None, [condition, title])), xlabel="Rewarded goal")
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    grid[0].set_ylabel("Training contexts")
    return figure
