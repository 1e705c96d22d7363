"""Pictures of a grid-world design, and of an agent's path through it."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cogtransfer.engine.model import Model
from cogtransfer.engine.simulation import Cohort, play
from cogtransfer.gridworld.design import GridDesign
from cogtransfer.gridworld.grid import EAST, NORTH
from cogtransfer.gridworld.task import NO_GOAL, Session
from cogtransfer.report.style import COLOURS, DARK, GREY, panels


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
            box = {
                "boxstyle": "round",
                "facecolor": "white",
                "edgecolor": COLOURS[y % len(COLOURS)],
            }
            panel.text(x, y, "\n".join(names), ha="center", va="center", fontsize=7.5, bbox=box)
        panel.set_xticks(range(len(design.goals)), design.goals)
        panel.set_yticks(range(len(mappings)), mappings)
        panel.set(xlim=(-0.6, len(design.goals) - 0.4), ylim=(len(mappings) - 0.4, -0.6))
        title = "Training" if stage == "train" else ", ".join(filter(None, ["Test", condition]))
        panel.set(title=title, xlabel="Rewarded goal", ylabel="Mapping")
    return figure


def path_figure(design: GridDesign, model: Model, seed: int) -> Figure:
    """One agent's first trial, its last in training, and its first and last in the test."""
    session = next(play(Cohort(design, design.condition_names[0], seed, range(1)), [model])).session
    tested = design.trial_stages.index("test")
    figure, axes = panels(4, 4, height=2.3, width=2.2)
    for panel, trial in zip(axes, (0, tested - 1, tested, design.n_trials - 1), strict=True):
        _draw_trial(panel, design, session, trial)
    return figure


def _draw_trial(panel: Axes, design: GridDesign, session: Session, trial: int) -> None:
    first, width = session.presses[:trial].sum(), design.width
    cells = session.cell[first : first + session.presses[trial]].tolist()
    if session.reached[trial] != NO_GOAL:
        cells.append(session.goal_cells[trial, session.reached[trial]])
    y, x = np.divmod(cells, width)
    drift = np.linspace(-0.1, 0.1, len(cells))  # so that retraced steps stay apart
    panel.plot(x + drift, y + drift, ".-", color=COLOURS[0])
    panel.plot(x[0] + drift[0], y[0] + drift[0], "o", color=COLOURS[0], markersize=9)
    for goal, cell in enumerate(session.goal_cells[trial]):
        colour = COLOURS[1] if goal == session.rewarded[trial] else "white"
        box = {"boxstyle": "square", "facecolor": colour, "edgecolor": DARK}
        panel.text(
            cell % width, cell // width, design.goals[goal], ha="center", va="center", bbox=box
        )
    for cell, blocked in enumerate(session.blocked[trial]):
        right, top = cell % width + 0.5, cell // width + 0.5
        for move, ends in (
            (NORTH, ([right - 1, right], [top] * 2)),
            (EAST, ([right] * 2, [top - 1, top])),
        ):
            panel.plot(
                *ends,
                color=DARK if blocked >> move & 1 else GREY,
                linewidth=1 if blocked >> move & 1 else 0.3,
            )
    name = list(design.contexts)[session.label[session.context[trial]]]
    panel.set(xlim=(-0.5, width - 0.5), ylim=(-0.5, design.height - 0.5), xticks=[], yticks=[])
    panel.set(aspect=1, title=f"Trial {trial + 1} ({name})\n{session.presses[trial]} presses")
    panel.spines[:].set_visible(True)
