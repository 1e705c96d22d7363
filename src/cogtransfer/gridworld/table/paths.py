"""Read where everything was in a grid-world table, and check that each path could be walked."""

import re
from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Flags, Integers
from cogtransfer.core.errors import InputError
from cogtransfer.core.jit.compiling import kernel
from cogtransfer.core.people import codes
from cogtransfer.core.table import MISSING_UNLESS_LABEL, Table, within_limit
from cogtransfer.gridworld.grid import LONGEST_SIDE, parse_walls, step
from cogtransfer.gridworld.task import MOST_DISTANCES, MOST_GOALS, NO_GOAL, PAPER_SIDE

GOAL_COLUMN = re.compile(r"goal_(.+)_([xy])", re.IGNORECASE)


class Paths(NamedTuple):
    """The arrays go by row."""

    width: int
    goals: list[str]
    starts: Flags  # the first press of a trial
    cell: Integers
    goal_cells: Integers  # [row, goal]
    reached: Integers
    layout: Integers  # an index into `layouts`
    layouts: Integers  # [layout, cell]: the blocked moves
    notes: list[str]


def spell_column(name: str) -> str | None:
    """A goal's label keeps its letter case, as in goal_A_x."""
    goal = GOAL_COLUMN.fullmatch(name)
    return f"goal_{goal[1]}_{goal[2].lower()}" if goal else None


def read_paths(table: Table, starts: Flags, move: Integers) -> Paths:
    goals, columns = _goal_columns(table)
    xs, width = _coordinates(table, ["x", *columns["x"]], "width")
    ys, height = _coordinates(table, ["y", *columns["y"]], "height")
    cells = ys * width + xs
    cell, goal_cells = cells[:, 0].astype(np.int16), np.ascontiguousarray(cells[:, 1:])
    moved = (goal_cells != np.roll(goal_cells, 1, axis=0)).any(axis=1) & ~starts
    table.refuse(moved, "a goal moves within a trial. Check the trial numbers.", "trial")
    crowded = (np.diff(np.sort(cells, axis=1), axis=1) == 0).any(axis=1)
    table.refuse(
        crowded,
        "two goals share a cell, or the press starts on a goal. x and y are the place before "
        "the press.",
    )
    layout, layouts = _walls(table, starts, width, height)
    after = _destinations(layouts, layout, width, cell, move)
    goes_on = ~np.roll(starts, -1)
    table.refuse(
        goes_on & (after != np.roll(cell, -1)),
        f"on a {width}×{height} grid this move does not lead to the next row's x and y. Presses "
        "must be in order (or numbered in a column 'press'), north is +y, and walls or another "
        "size need the columns 'walls', 'width' and 'height'.",
        "move",
    )
    on_goal = goal_cells == after[:, None]
    reached = np.where(on_goal.any(axis=1), on_goal.argmax(axis=1), NO_GOAL).astype(np.int32)
    named = table.labels("goal").str.to_lowercase()
    lowered = [goal.lower() for goal in goals]
    named = named.replace({word: None for word in MISSING_UNLESS_LABEL if word not in lowered})
    table.refuse(~named.is_in(lowered), f"the goals are {', '.join(goals)}.", "goal")
    table.refuse(
        codes(named, lowered) != reached,
        "goal must name the goal that this press reaches, and be empty if it reaches none.",
        "goal",
    )
    notes = []
    if "width" not in table and (xs.max() + 1, ys.max() + 1) != (PAPER_SIDE, PAPER_SIDE):
        notes.append(f"The grid was taken to be {width}×{height}. If not, add width and height.")
    if (unfinished := ~goes_on & (reached == NO_GOAL)).any():
        place = table.place(np.sort(table.lines[unfinished]))
        notes.append(f"{place}: a trial ends at no goal, and was read as timed out.")
    return Paths(width, goals, starts, cell, goal_cells, reached, layout, layouts, notes)


def _goal_columns(table: Table) -> tuple[list[str], dict[str, list[str]]]:
    """The goals, spelled as the goal column spells them, and their columns for each axis."""
    matches = filter(None, map(GOAL_COLUMN.fullmatch, table.frame.columns))
    found = {(match[1].lower(), match[2].lower()): match for match in matches}
    spelled = {label: match[1] for (label, _), match in found.items()}
    if not 2 <= len(spelled) <= MOST_GOALS:
        raise InputError(
            f"{table.source} needs the columns goal_<label>_x and goal_<label>_y for 2 to "
            f"{MOST_GOALS} goals, and has them for {len(spelled)}."
        )
    labels = sorted(spelled)
    columns = {
        axis: [
            found[label, axis][0] if (label, axis) in found else f"goal_{spelled[label]}_{axis}"
            for label in labels
        ]
        for axis in "xy"
    }
    table.require(columns["x"] + columns["y"])
    spelled |= {name.lower(): name for name in table.labels("goal").drop_nulls().unique().sort()}
    return [spelled[label] for label in labels], columns


def _coordinates(table: Table, columns: list[str], side: str) -> tuple[Integers, int]:
    """[row, column], and the length of the grid along them."""
    stated = table.integers(side).drop_nulls().unique()
    if len(stated) > 1 or not stated.is_between(2, LONGEST_SIDE).all():
        raise InputError(f"{table.source}: {side} must be one number, from 2 to {LONGEST_SIDE}.")
    limit = stated[0] if len(stated) else LONGEST_SIDE
    places = np.empty((len(table.frame), len(columns)), np.int32)
    for index, column in enumerate(columns):
        values = table.integers(column, required=True)
        table.refuse(~values.is_between(0, limit - 1), f"places run from 0 to {limit - 1}.", column)
        places[:, index] = values.to_numpy()
    if not len(stated) and places.min() == 1 and places.max() == PAPER_SIDE:
        raise InputError(
            f"{table.source}: {columns[0]} runs from 1 to {PAPER_SIDE}, but places count from 0. "
            f"Subtract 1 from each, or add a column '{side}' if the grid really is larger."
        )
    return places, limit if len(stated) else max(PAPER_SIDE, int(places.max()) + 1)


def _walls(table: Table, starts: Flags, width: int, height: int) -> tuple[Integers, Integers]:
    """Walls may be written on every press of a trial, or only on its first."""
    written = table.text("walls").str.to_lowercase().replace(MISSING_UNLESS_LABEL, None)
    of_trial = written.gather(np.flatnonzero(starts)).fill_null("").gather(np.cumsum(starts) - 1)
    table.refuse(written != of_trial, "the walls change within a trial.", "walls")
    distinct = of_trial.unique(maintain_order=True).to_list()
    within_limit(
        table.source, "wall layouts × cells", len(distinct) * width * height, MOST_DISTANCES
    )
    layouts = np.empty((len(distinct), width * height), np.int8)
    for index, text in enumerate(distinct):
        try:
            layouts[index] = parse_walls(text, width, height)
        except InputError as error:
            table.refuse(written == text, str(error))
    return codes(of_trial, distinct), layouts


@kernel
def _destinations(
    layouts: Integers, layout: Integers, width: int, cell: Integers, move: Integers
) -> Integers:
    after = np.empty_like(cell)
    for row in range(len(cell)):
        after[row] = step(layouts[layout[row]], width, cell[row], move[row])
    return after
