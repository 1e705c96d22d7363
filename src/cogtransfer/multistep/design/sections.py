"""The parts of a multi-step design file, with one class for each kind of TOML table."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from cogtransfer.multistep.task import MOST_ACTIONS, MOST_PRICE_SETS
from cogtransfer.plugin import Amount, Cell, Count, Experiment, Gamble, InputError, Label, Section

ROUNDED = 0.002  # so that three chances of 0.333 do


def _chances(given: Any) -> Any:
    """A state's name alone means that it always follows."""
    return {given: 1.0} if isinstance(given, str) else given


def _sum_to_one(chances: dict[str, float]) -> dict[str, float]:
    if not math.isclose(total := sum(chances.values()), 1, abs_tol=ROUNDED):
        raise InputError(f"its chances sum to {total:g}. Make them sum to 1.")
    return chances


Action = Annotated[
    dict[Label, Annotated[float, Field(ge=0, le=1)]],
    BeforeValidator(_chances),
    AfterValidator(_sum_to_one),
]
Actions = dict[Label, Annotated[list[Action], Field(min_length=1, max_length=MOST_ACTIONS)]]
Pays = dict[Label, Amount | Gamble | list[Amount]]
Feature = Annotated[str, StringConstraints(pattern=r"^[a-z0-9]\w{0,39}$", to_lower=True)]


class Changes(Section):
    """What a stage sets, and what a condition may change in it."""

    actions: Actions = {}  # from this stage on
    pays: Pays = {}  # likewise
    starts: list[Label] = Field(default=[], max_length=1000)  # left out, the first of [actions]
    prices: list[list[Amount]] = Field(default=[], max_length=MOST_PRICE_SETS)
    outcomes_shown: Literal["chosen", "none"] | None = None


class Stage(Changes):
    name: Label | None = None
    trials: Count
    notice: bool = False  # in a browser, a screen says that it begins


class Condition(Section):
    stages: dict[Label, Changes] = {}


class MultistepExperiment(Experiment):
    keys: list[Label] | None = None  # one for each position, from the left
    step_ms: int = Field(default=400, ge=0, le=60_000)  # from a choice to what it led to
    shuffle_pictures: bool = True  # among a state's actions, for each person


class MultistepCell(Cell):
    """Some trials, and what is measured in them. With none of the last three, it is the reward."""

    stage: Label | None = None
    start: Label | None = None
    transition: Literal["common", "rare"] | None = None  # of the trial that was won or lost
    stays_after: Literal["win", "loss"] | None = None
    reaches: Label | None = None  # a state, at any step
    choice: Count | None = None  # at the first step

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(map(bool, (self.stays_after, self.reaches, self.choice))) > 1:
            raise InputError("A cell measures one thing. Keep stays_after, reaches or choice.")
        if self.transition and not self.stays_after:
            raise InputError('transition goes with stays_after = "win" or "loss". Add that.')
        return self
