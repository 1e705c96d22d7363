"""The design file of a grid world."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise, product
from typing import Annotated, Any, Literal, Self

import numpy as np
import polars as pl
from pydantic import Field, StringConstraints, model_validator

from cogtransfer.engine.arrays import Floats, Integers
from cogtransfer.engine.contrasts import Cell, Contrast
from cogtransfer.engine.design import Design
from cogtransfer.engine.errors import InputError
from cogtransfer.engine.randomness import new_stream
from cogtransfer.engine.sections import Count, Label, Section
from cogtransfer.gridworld import scoring
from cogtransfer.gridworld.drawing import MOST_ATTEMPTS, Plan, draw_session
from cogtransfer.gridworld.feasibility import check_design
from cogtransfer.gridworld.grid import LONGEST_SIDE, MOVES, N_DIRECTIONS, NO_MOVE, parse_walls
from cogtransfer.gridworld.tabulating import tabulate
from cogtransfer.gridworld.task import MOST_GOALS, MOST_KEYS, PAPER_KEYS, PAPER_SIDE, Session
from cogtransfer.gridworld.variation import vary

Goal = Annotated[str, StringConstraints(pattern=r"^\w{1,20}$")]
Key = Annotated[str, StringConstraints(pattern=r"^\S{1,20}$", to_lower=True)]
Direction = Literal["north", "south", "east", "west"]


class Context(Section):
    goal: Goal
    mapping: Label


class Condition(Section):
    participants: Count | None = None  # the sample size, which also sets the condition's share
    contexts: dict[Label, Context] = {}  # those that differ in this condition


class Part(Section):
    """A stretch of trials, in which the contexts are mixed."""

    stage: Literal["train", "test"]
    trials: dict[Label, Count] = Field(min_length=1)
    repeat: float = Field(default=0, ge=0, le=1)


class Walls(Section):
    share: float = Field(default=0, ge=0, le=1)  # of trials, or of contexts, with random walls
    count: Count = 4
    by_context: bool = False  # a context keeps its walls
    fixed: list[str] = []  # on every trial, each as "x:y:direction"


class GridCell(Cell):
    contexts: list[Label] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: object) -> object:
        return {"contexts": [given]} if isinstance(given, str) else given


class GridDesign(Design):
    family: Literal["gridworld"]
    width: int = Field(default=PAPER_SIDE, ge=2, le=LONGEST_SIDE)
    height: int = Field(default=PAPER_SIDE, ge=2, le=LONGEST_SIDE)
    goals: list[Goal] = Field(min_length=2, max_length=MOST_GOALS)
    keys: list[Key] = Field(default=list(PAPER_KEYS), min_length=4, max_length=MOST_KEYS)
    start_distance: Count = 3
    max_presses: int = Field(default=2000, ge=1, le=10_000)
    scored_visits: Count | None = None
    participants: Count | None = None
    mappings: dict[Label, dict[Key, Direction]] = Field(min_length=1, max_length=100)
    shuffle_mappings: bool = True
    contexts: dict[Label, Context] = Field(min_length=1)
    conditions: dict[Label, Condition] = Field(default={}, max_length=100)
    parts: list[Part] = Field(min_length=1, max_length=1000)
    walls: Walls = Walls()
    contrasts: list[Contrast[GridCell]] = Field(default=[], max_length=100)
    derived: dict[Label, dict[Label, float]] = {}  # sums of contrasts, which `analyze` reports

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_design(self)
        return self

    @property
    def condition_names(self) -> list[str]:
        return list(self.conditions) or [""]

    @property
    def contrast_names(self) -> list[str]:
        return [contrast.name for contrast in self.contrasts]

    @property
    def n_trials(self) -> int:
        return sum(sum(part.trials.values()) for part in self.parts)

    def contexts_in(self, condition: str) -> dict[str, Context]:
        return self.contexts | self.conditions.get(condition, Condition()).contexts

    @cached_property
    def context_stages(self) -> dict[str, str]:
        """Whether each context is first met in "train" or in "test"."""
        first = {name: part.stage for part in reversed(self.parts) for name in part.trials}
        return {name: first[name] for name in self.contexts}

    @cached_property
    def trial_stages(self) -> list[str]:
        return [part.stage for part in self.parts for _ in range(sum(part.trials.values()))]

    def sample_sizes(self) -> list[int]:
        """Participants in each condition, as stated; otherwise 100 shared among them."""
        each = math.ceil((self.participants or 100) / len(self.condition_names))
        return [condition.participants or each for condition in self.conditions.values()] or [each]

    def shares(self) -> Floats:
        return np.divide(self.sample_sizes(), sum(self.sample_sizes()))

    @cached_property
    def regions(self) -> Integers:
        """The quadrants, or a finer tiling where there are more than four goals."""
        across = max(2, math.ceil(math.sqrt(len(self.goals))))
        xs, ys = (np.arange(across + 1) * side // across for side in (self.width, self.height))
        tiles = product(pairwise(xs), pairwise(ys))
        return np.array([(x, y, right - x, top - y) for (x, right), (y, top) in tiles])

    @cached_property
    def fixed_walls(self) -> Integers:
        return parse_walls(" ".join(self.walls.fixed), self.width, self.height)

    @cached_property
    def _plans(self) -> dict[str, Plan]:
        moves = [[each.get(key, "none") for key in self.keys] for each in self.mappings.values()]
        mappings = np.array([[MOVES.index(move) for move in row] for row in moves], np.int8)
        used = mappings != NO_MOVE
        separate = (used.sum(axis=0) <= 1).all() and (used.sum(axis=1) == N_DIRECTIONS).all()
        trials = [[part.trials.get(name, 0) for name in self.contexts] for part in self.parts]
        return {
            condition: Plan(
                width=self.width,
                n_goals=len(self.goals),
                max_presses=self.max_presses,
                regions=self.regions,
                start_distance=self.start_distance,
                blocked=self.fixed_walls,
                wall_share=float(self.walls.share),
                wall_count=self.walls.count,
                walls_by_context=self.walls.by_context,
                mappings=mappings,
                shuffle_mappings=self.shuffle_mappings,
                separate_hands=bool(separate),
                goal=np.array([self.goals.index(context.goal) for context in contexts]),
                mapping=np.array([[*self.mappings].index(each.mapping) for each in contexts]),
                trials=np.array(trials),
                repeat=np.array([part.repeat for part in self.parts], dtype=np.float64),
            )
            for condition in self.condition_names
            for contexts in [self.contexts_in(condition).values()]
        }

    def draw(self, condition: str, seed: int) -> Session:
        session, laid_out = draw_session(self._plans[condition], new_stream(seed))
        if not laid_out:
            raise InputError(
                f"Design '{self.name}': {MOST_ATTEMPTS:,} layouts in a row had an unreachable goal "
                "or no legal start. Use fewer walls, a smaller start_distance or a larger grid."
            )
        return session

    def tabulate(
        self, names: Sequence[str], condition: str, played: Sequence[Session]
    ) -> pl.DataFrame:
        return tabulate(self, names, condition, played)

    def measure(self, condition: str, played: Session) -> Floats:
        return scoring.measure(self, played)

    def contrast_weights(self, condition: str) -> Floats:
        def within(cell: GridCell) -> Floats:
            inside = np.isin(list(self.contexts), cell.contexts)
            return np.asarray(inside / inside.sum())

        n_conditions = len(self.condition_names)
        weights = [each.weights(condition, n_conditions, within) for each in self.contrasts]
        return np.array(weights).reshape(len(weights), len(self.contexts))

    def vary(self, original: Self, random: np.random.Generator) -> dict[str, Any] | None:
        return vary(self, original, random)
