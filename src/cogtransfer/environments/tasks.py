"""One episode is one participant's whole run, since transfer happens across its blocks."""

from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from cogtransfer.bandit.design import BanditDesign
from cogtransfer.engine.design import Design
from cogtransfer.engine.errors import InputError
from cogtransfer.engine.family import Session
from cogtransfer.gridworld.design import GridDesign
from cogtransfer.gridworld.grid import MOVES, N_DIRECTIONS, NO_MOVE
from cogtransfer.gridworld.task import NO_GOAL, outcome_of
from cogtransfer.papers.catalog import load_design

Observation = dict[str, Any]


class TaskEnvironment(gymnasium.Env[Observation, Any]):
    """Without a `condition`, each reset draws one, unless its options name one."""

    def __init__(self, design: Design, condition: str | None) -> None:
        self.design = design
        self._conditions = design.pick_conditions([condition] if condition else [])
        self.condition, self._trial = "", 0
        self.session: Session = None
        self.steps = 0  # of this episode

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        named = (options or {}).get("condition")
        conditions = self.design.pick_conditions([named]) if named else self._conditions
        self.condition = conditions[self.np_random.integers(len(conditions))]
        self.session = self.design.draw(self.condition, int(self.np_random.integers(2**63)))
        self._trial = self.steps = 0
        self._begin()
        return self._observe(0), {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self.session is None or self._trial == self._n_trials():
            raise gymnasium.error.ResetNeeded("The run is over, or has not begun. Call reset().")
        if not self.action_space.contains(action):
            raise ValueError(f"{action!r} is not an action of {self.action_space}.")
        reward = self._act(int(action))
        self.steps += 1
        over = self._trial == self._n_trials()
        return self._observe(self._trial - over), reward, over, False, {}

    def _begin(self) -> None:
        pass

    @abstractmethod
    def _n_trials(self) -> int: ...

    @abstractmethod
    def _observe(self, trial: int) -> Observation: ...

    @abstractmethod
    def _act(self, action: int) -> float: ...


class BanditEnvironment(TaskEnvironment):
    """`features[option, dimension]` counts from 1 within the dimension, and is 0 if not shown."""

    def __init__(self, design: BanditDesign, condition: str | None) -> None:
        super().__init__(design, condition)
        sizes = np.array([len(features) for features in design.dimensions.values()])
        self._first = np.cumsum(sizes) - sizes
        self.action_space = spaces.Discrete(design.options)
        self.observation_space = spaces.Dict(
            features=spaces.MultiDiscrete(np.tile(sizes + 1, (design.options, 1))),
            block=spaces.Discrete(design.blocks),
            stage=spaces.Discrete(len(design.stages)),
        )

    def _n_trials(self) -> int:
        return len(self.session.block)

    def _observe(self, trial: int) -> Observation:
        return {
            "features": np.maximum(self.session.features[trial] - self._first + 1, 0),
            "block": int(self.session.block[trial]),
            "stage": int(self.session.stage[trial]),
        }

    def _act(self, action: int) -> float:
        reward = float(self.session.outcomes[self._trial, action])
        self.session.choice[self._trial], self.session.reward[self._trial] = action, reward
        self._trial += 1
        return reward


class GridEnvironment(TaskEnvironment):
    """An action is a key. `move` and `reached` tell what the last one did, as people see it."""

    def __init__(self, design: GridDesign, condition: str | None) -> None:
        super().__init__(design, condition)
        sides, n_goals = (design.width, design.height), len(design.goals)
        self.action_space = spaces.Discrete(len(design.keys))
        self.observation_space = spaces.Dict(
            trial=spaces.Discrete(design.n_trials),
            context=spaces.Discrete(len(design.contexts)),
            position=spaces.MultiDiscrete(np.array(sides)),
            goals=spaces.MultiDiscrete(np.tile(sides, (n_goals, 1))),
            blocked=spaces.MultiBinary([design.height, design.width, N_DIRECTIONS]),
            move=spaces.Discrete(len(MOVES)),
            reached=spaces.Discrete(n_goals + 1),  # from 1, or 0 for none
        )

    def _begin(self) -> None:
        self._cell, self._row = int(self.session.start[0]), 0
        self._move, self._reached = NO_MOVE, NO_GOAL

    def _n_trials(self) -> int:
        return len(self.session.context)

    def _observe(self, trial: int) -> Observation:
        session, width = self.session, self.session.width
        y, x = np.divmod([self._cell, *session.goal_cells[trial].tolist()], width)
        blocked = session.blocked[trial].reshape(-1, width, 1) >> np.arange(N_DIRECTIONS) & 1
        return {
            "trial": trial,
            "context": int(session.context[trial]),
            "position": np.array([x[0], y[0]]),
            "goals": np.column_stack([x[1:], y[1:]]),
            "blocked": blocked.astype(np.int8),
            "move": self._move,
            "reached": self._reached + 1,
        }

    def _act(self, action: int) -> float:
        session, trial, row = self.session, self._trial, self._row
        self._move = int(session.mapping[session.context[trial], action])
        session.key[row], session.move[row], session.cell[row] = action, self._move, self._cell
        self._cell, outcome = outcome_of(session, trial, self._cell, self._move)
        self._row, self._reached = row + 1, outcome.goal
        session.presses[trial] += 1
        session.reached[trial] = outcome.goal
        if outcome.goal != NO_GOAL or session.presses[trial] == session.max_presses:
            self._trial += 1
            if self._trial < self._n_trials():
                self._cell = int(session.start[self._trial])
        return float(outcome.reward)


def make(
    design: str | Path | Design | Mapping[str, Any],
    condition: str | None = None,
    render_mode: str | None = None,
) -> TaskEnvironment:
    if render_mode is not None:
        raise InputError(
            f"These environments draw nothing, so render_mode cannot be {render_mode!r}."
        )
    study = load_design(design)
    if isinstance(study, BanditDesign):
        return BanditEnvironment(study, condition)
    assert isinstance(study, GridDesign)
    return GridEnvironment(study, condition)
