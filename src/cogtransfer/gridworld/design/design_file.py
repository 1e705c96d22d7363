"""The design file of a grid world, and the refusal of one that cannot work."""

import math
from functools import cached_property
from itertools import pairwise, product
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, StringConstraints, model_validator

from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.designs.contrasts import Cell, Contrast
from cogtransfer.core.designs.design import MOST_TRIALS, Design
from cogtransfer.core.designs.experiment import Experiment
from cogtransfer.core.designs.sections import Count, Label, Section
from cogtransfer.core.errors import InputError, require_distinct, require_known
from cogtransfer.core.seeds import new_stream
from cogtransfer.gridworld.design.generate import MOST_ATTEMPTS, World, generate_episode
from cogtransfer.gridworld.grid import (
    LONGEST_SIDE,
    MOVES,
    N_DIRECTIONS,
    NO_MOVE,
    parse_walls,
    step,
)
from cogtransfer.gridworld.task import (
    MOST_CONTEXTS,
    MOST_DISTANCES,
    MOST_GOALS,
    MOST_KEYS,
    PAPER_KEYS,
    PAPER_SIDE,
    Episode,
)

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


class GridExperiment(Experiment):
    room_numbers: bool = False
    # These do nothing, but stored designs and studies have them.
    keys: list[Label] | None = None
    ask_best_feature: bool = True
    began_with_written_symbols: bool = False


class GridDesign(Design):
    family: Literal["gridworld"]
    experiment: GridExperiment = GridExperiment()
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
        _check_size(self)
        _check_names(self)
        _check_contrasts(self)
        _check_start(self)
        _check_reachable(self)
        return self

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
        usual = math.ceil((self.participants or 100) / len(self.condition_names))
        sizes = [condition.participants or usual for condition in self.conditions.values()]
        return sizes or [usual]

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
    def _worlds(self) -> dict[str, World]:
        moves = [
            [mapping.get(key, "none") for key in self.keys] for mapping in self.mappings.values()
        ]
        mappings = np.array([[MOVES.index(move) for move in row] for row in moves], np.int8)
        used = mappings != NO_MOVE
        separate = (used.sum(axis=0) <= 1).all() and (used.sum(axis=1) == N_DIRECTIONS).all()
        trials = [[part.trials.get(name, 0) for name in self.contexts] for part in self.parts]
        return {
            condition: World(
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
                mapping=np.array([[*self.mappings].index(context.mapping) for context in contexts]),
                trials=np.array(trials),
                repeat=np.array([part.repeat for part in self.parts], dtype=np.float64),
            )
            for condition in self.condition_names
            for contexts in [self.contexts_in(condition).values()]
        }

    def draw(self, condition: str, seed: int, walls: Integers | None = None) -> Episode:
        """With `walls`, every trial has just those blocked moves. The order of contexts stays."""
        world = self._worlds[condition]
        if walls is not None:
            world = world._replace(blocked=walls.astype(world.blocked.dtype), wall_share=0.0)
        episode, laid_out = generate_episode(world, new_stream(seed))
        if not laid_out:
            raise InputError(
                f"Design '{self.name}': {MOST_ATTEMPTS:,} layouts in a row had an unreachable goal "
                "or no legal start. Use fewer walls, a smaller start_distance or a larger grid."
            )
        return episode

    def cell_weights(self, contrast: Contrast[GridCell], cell: GridCell) -> Floats:
        inside = np.isin(list(self.contexts), cell.contexts)
        return np.asarray(inside / inside.sum())


def _check_size(design: GridDesign) -> None:
    if len(design.contexts) > MOST_CONTEXTS:
        raise InputError(
            f"Too many contexts: {len(design.contexts)}, where the cap is {MOST_CONTEXTS}."
        )
    most = min(MOST_TRIALS, MOST_DISTANCES // (len(design.goals) * design.width * design.height))
    if design.n_trials > most:
        raise InputError(f"A participant may have at most {most:,} trials on this grid.")


def _check_names(design: GridDesign) -> None:
    require_distinct("goal", design.goals)
    require_distinct("key", design.keys)
    require_distinct("context", design.contexts)
    for name, mapping in design.mappings.items():
        require_known(f"Mapping '{name}'", "key", mapping, design.keys)
    for name, condition in design.conditions.items():
        require_known(f"Condition '{name}'", "context", condition.contexts, design.contexts)
    for name in design.condition_names:
        for label, context in design.contexts_in(name).items():
            require_known(f"Context '{label}'", "goal", [context.goal], design.goals)
            require_known(f"Context '{label}'", "mapping", [context.mapping], design.mappings)
    for number, part in enumerate(design.parts, 1):
        require_known(f"Part {number}", "context", part.trials, design.contexts)
    for label in design.contexts:
        if not any(label in part.trials for part in design.parts):
            raise InputError(f"Context '{label}' has no trials. Add it to a part, or remove it.")


def _check_contrasts(design: GridDesign) -> None:
    require_distinct("contrast", [*design.contrast_names, *design.derived])
    for contrast in design.contrasts:
        contrast.check(design.condition_names)
        for cell in contrast.plus + contrast.minus:
            require_known(f"Contrast '{contrast.name}'", "context", cell.contexts, design.contexts)
    for name, terms in design.derived.items():
        require_known(f"Derived contrast '{name}'", "contrast", terms, design.contrast_names)


def _check_start(design: GridDesign) -> None:
    left, bottom, width, height = design.regions.T
    if min(width.min(), height.min()) < 1:
        raise InputError(
            f"A {design.width}×{design.height} grid is too small for {len(design.goals)} goals."
        )
    y, x = np.divmod(np.arange(design.width * design.height)[:, None], design.width)
    across = np.maximum(abs(x - left), abs(x - (left + width - 1)))
    along = np.maximum(abs(y - bottom), abs(y - (bottom + height - 1)))
    best = (across + along).min(axis=1).max()
    if best < design.start_distance:
        raise InputError(
            f"No legal start: no cell can be {design.start_distance} moves from every place for "
            f"a goal. Set start_distance to {best} or less, or use a larger grid."
        )


def _check_reachable(design: GridDesign) -> None:
    for name, mapping in design.mappings.items():
        if missing := [move for move in MOVES[:N_DIRECTIONS] if move not in mapping.values()]:
            raise InputError(
                f"Mapping '{name}' has no key for {missing[0]}, so a goal can be unreachable."
            )
    blocked = design.fixed_walls.astype(np.int64)
    reached, frontier = {0}, {0}
    while frontier:
        beyond = {step(blocked, design.width, cell, move) for cell in frontier for move in range(4)}
        frontier = beyond - reached
        reached |= frontier
    if len(reached) < len(blocked):
        y, x = divmod(min(set(range(len(blocked))) - reached), design.width)
        raise InputError(
            f"walls.fixed cuts cell {x}:{y} off from cell 0:0, so a goal can be unreachable."
        )
    gaps = sum(int((~blocked >> move & 1).sum()) for move in range(N_DIRECTIONS)) // 2
    spare = gaps - (len(blocked) - 1)
    if design.walls.share > 0 and design.walls.count > spare:
        raise InputError(
            f"walls.count is {design.walls.count}, but more than {spare} walls always cut this "
            "grid apart, so a goal can be unreachable."
        )
