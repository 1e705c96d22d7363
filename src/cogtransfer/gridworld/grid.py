"""The geometry of a grid: cells, moves, walls and distances. Cell = y × width + x."""

import re

import numpy as np

from cogtransfer.core.arrays import Integers
from cogtransfer.core.errors import InputError

MOVES = ("north", "south", "east", "west", "none")
NORTH, SOUTH, EAST, WEST, NO_MOVE = range(5)
N_DIRECTIONS = 4
LONGEST_SIDE = 40
UNREACHABLE = 2047  # farther than any path on the largest grid

_WALL = re.compile(r"(\d{1,4}):(\d{1,4}):(north|south|east|west)")


def step(blocked: Integers, width: int, cell: int, move: int) -> int:
    """Where a move leads. Bit `move` of `blocked[cell]` is set at a wall or the edge."""
    is_open = ~int(blocked[cell]) >> move & 1
    offset = (width, -width, 1, -1, 0)[move]
    return int(cell + is_open * offset)


def edges(width: int, height: int) -> Integers:
    """The blocked moves of a grid with no walls."""
    y, x = np.divmod(np.arange(width * height), width)
    sides = (y == height - 1) << NORTH | (y == 0) << SOUTH
    return np.asarray(sides | (x == width - 1) << EAST | (x == 0) << WEST, dtype=np.int8)


def add_wall(blocked: Integers, width: int, cell: int, move: int) -> None:
    """A wall blocks both ways. Opposite moves differ in their lowest bit."""
    beyond = step(blocked, width, cell, move)
    if beyond != cell:
        blocked[cell] |= 1 << move
        blocked[beyond] |= 1 << (move ^ 1)


def parse_walls(text: str, width: int, height: int) -> Integers:
    """The blocked moves under walls written as "2:3:north 4:1:east"."""
    blocked = edges(width, height)
    for word in text.lower().split():
        match = _WALL.fullmatch(word)
        if not match or int(match[1]) >= width or int(match[2]) >= height:
            raise InputError(
                f"'{word[:40]}' is not a wall of a {width}×{height} grid. Write each as "
                "x:y:direction, like 2:3:north, with spaces between."
            )
        add_wall(blocked, width, int(match[2]) * width + int(match[1]), MOVES.index(match[3]))
    return blocked


def format_walls(blocked: Integers, width: int) -> str:
    inner = blocked & ~edges(width, len(blocked) // width)
    return " ".join(
        f"{cell % width}:{cell // width}:{MOVES[move]}"
        for cell in np.flatnonzero(inner)
        for move in (NORTH, EAST)
        if inner[cell] >> move & 1
    )


def measure_distances(
    blocked: Integers, width: int, goal_cells: Integers, distance: Integers, queue: Integers
) -> None:
    """Fill distance[goal, cell] with the shortest path that avoids the other goals.

    `queue` is scratch, one longer than the grid.
    """
    for goal in range(len(goal_cells)):
        for cell in range(len(blocked)):
            distance[goal, cell] = UNREACHABLE
        for other in range(len(goal_cells)):
            distance[goal, goal_cells[other]] = 0  # so that the search never enters it
        queue[0] = goal_cells[goal]
        done, found = 0, 1
        while done < found:
            cell = queue[done]
            farther = distance[goal, np.uintp(cell)] + 1
            for move in range(N_DIRECTIONS):
                beyond = np.uintp(step(blocked, width, cell, move))
                # Without a branch, which the processor could not predict.
                queue[np.uintp(found)] = beyond
                found += distance[goal, beyond] == UNREACHABLE
                distance[goal, beyond] = min(distance[goal, beyond], farther)
            done += 1
        for other in range(len(goal_cells)):
            if other != goal:
                distance[goal, goal_cells[other]] = UNREACHABLE
