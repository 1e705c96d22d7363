"""What a Gymnasium agent observes in a grid world."""

from typing import Any

import numpy as np

from cogtransfer.core.rule import Place
from cogtransfer.gridworld import task
from cogtransfer.gridworld.design.design_file import GridDesign
from cogtransfer.gridworld.grid import MOVES, N_DIRECTIONS, NO_MOVE


def observation_space(design: GridDesign) -> Any:
    from gymnasium import spaces

    sides, n_goals = (design.width, design.height), len(design.goals)
    return spaces.Dict(
        trial=spaces.Discrete(design.n_trials),
        context=spaces.Discrete(len(design.contexts)),
        position=spaces.MultiDiscrete(np.array(sides)),
        goals=spaces.MultiDiscrete(np.tile(sides, (n_goals, 1))),
        blocked=spaces.MultiBinary([design.height, design.width, N_DIRECTIONS]),
        move=spaces.Discrete(len(MOVES)),
        reached=spaces.Discrete(n_goals + 1),  # from 1, or 0 for none
    )


def observation(
    design: GridDesign, episode: task.Episode, place: Place, outcome: task.Outcome | None
) -> dict[str, Any]:
    """`move` and `reached` tell what the last key did, as people see it."""
    press = task.observe(episode, place)
    y, x = np.divmod([press.cell, *episode.goal_cells[place.trial].tolist()], design.width)
    blocked = press.blocked.reshape(-1, design.width, 1) >> np.arange(N_DIRECTIONS) & 1
    return {
        "trial": place.trial,
        "context": int(press.context),
        "position": np.array([x[0], y[0]]),
        "goals": np.column_stack([x[1:], y[1:]]),
        "blocked": blocked.astype(np.int8),
        "move": int(outcome.move) if outcome else NO_MOVE,
        "reached": outcome.goal + 1 if outcome else 0,
    }
