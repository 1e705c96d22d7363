"""The fields of a bandit's design file, with one class for each kind of TOML table."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_serializer, model_validator

from cogtransfer.bandit.task import MOST_DIMENSIONS, MOST_OPTIONS
from cogtransfer.core.designs.contrasts import Cell, Contrast
from cogtransfer.core.designs.design import MOST_TRIALS
from cogtransfer.core.designs.experiment import Experiment
from cogtransfer.core.designs.rewards import Amount, Drift, Gamble
from cogtransfer.core.designs.sections import Count, Label, Section
from cogtransfer.core.errors import InputError
from cogtransfer.study.reading import MOST_STAGES

SCALES = ("reward", "adjusted", "gain", "accuracy", "trials_to_criterion")
METRICS = ("jumpstart", "episodic", "asymptotic")
MOST_CONDITIONS = 100

Dimension = Annotated[str, StringConstraints(pattern=r"^\w{1,40}$", to_lower=True)]
Labels = Annotated[list[Label], Field(max_length=128)]
# One label may stand for a list of one.
OneOrMore = Annotated[
    Labels, BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]
Outcomes = Literal["chosen", "all", "none"]


class Display(Section):
    """One kind of trial. Numbers of options count along its `options`, or else from the left."""

    options: list[OneOrMore] = []  # the features of each. They are drawn at random if left out
    cues: OneOrMore = []
    correct: int | Label | None = None  # an option or a feature, which earns the bonus
    expected: list[Amount] = []
    outcomes: list[Amount] = []
    available: list[int] = []
    forced: int | None = None
    outcomes_shown: Outcomes | None = None  # the stage's, if left out
    inputs: dict[Dimension, Amount] = {}  # in place of the design's
    times: Count = 1
    block: Count | None = None  # every block, if left out

    @property
    def lists_payoff(self) -> bool:
        """Whether it says itself what its options pay."""
        return self.correct is not None or bool(self.expected or self.outcomes)


class Stage(Section):
    """A part of every block."""

    adds: list[Dimension] = []
    trials: Count | tuple[Count, Count] | None = None  # a range is drawn anew for each block
    targets: Literal["each", "one"] | list[Dimension] = "each"  # which added dimensions have one
    name: Label | None = None
    features: dict[Dimension, Labels] = {}  # those in play, from this stage on
    shift: Literal["same dimension", "other dimension", "any dimension"] | None = None
    payoffs: dict[Label, Amount | Gamble] = {}  # from this stage on
    shows: list[Display] = Field(default=[], max_length=MOST_TRIALS)
    order: Literal["interleaved", "blocked", "listed"] = "interleaved"
    outcomes_shown: Outcomes = "chosen"
    criterion: Count | None = None  # the correct choices in a row that end it early
    notice: bool = True

    @property
    def lists_payoffs(self) -> bool:
        return any(display.lists_payoff for display in self.shows)

    @property
    def lengths(self) -> tuple[int, int]:
        """The fewest and most trials that are drawn. Without `trials`, it has all that it shows."""
        if self.trials is None:
            by_block: dict[int | None, int] = {}
            for display in self.shows:
                by_block[display.block] = by_block.get(display.block, 0) + display.times
            always = by_block.pop(None, 0)
            counts = by_block.values() or [0]
            return always + min(counts), always + max(counts)
        return (self.trials, self.trials) if isinstance(self.trials, int) else self.trials


class Reward(Section):
    """Expected utility is `base`, plus `bonus` for a target. Binary rewards use it as a chance."""

    kind: Literal["normal", "binary"] = "normal"
    base: Amount = 4
    bonus: Amount = 2
    noise_sd: Amount = Field(default=1, ge=0)
    win: Amount = 1  # the two amounts of binary rewards
    loss: Amount = 0

    def mean_paid(self, utility: Any, amount: Any = 1) -> Any:
        """The expected reward of an option with this utility, whose wins count `amount` times."""
        if self.kind == "normal":
            return utility
        return self.loss + utility * (amount * self.win - self.loss)


class TaskFields(Section):
    """The design's fields that decide a participant's trials, and that conditions start from."""

    options: int = Field(default=3, ge=2, le=MOST_OPTIONS)
    blocks: Count
    draw_targets: Literal["each block", "once"] = "each block"
    bonuses: Literal["sum", "mean"] = "sum"  # of the targets that count in a stage
    dimensions: dict[Dimension, Labels] = Field(default={}, max_length=MOST_DIMENSIONS)
    cues: dict[Dimension, Labels] = Field(default={}, max_length=MOST_DIMENSIONS)
    stages: list[Stage] = Field(min_length=1, max_length=MOST_STAGES)
    reward: Reward = Reward()
    payoffs: dict[Label, Amount | Gamble] = {}
    drift: Drift | None = None
    # Columns of numbers for models to read, each with its value where a display gives none.
    inputs: dict[Dimension, Amount] = Field(default={}, max_length=MOST_DIMENSIONS)

    @property
    def features(self) -> dict[str, list[str]]:
        """By dimension. Without any, the options are arms that keep their places."""
        return self.dimensions or {"arm": [str(arm + 1) for arm in range(self.options)]}

    @property
    def stage_names(self) -> list[str]:
        return [stage.name or str(index + 1) for index, stage in enumerate(self.stages)]

    @property
    def added_in(self) -> list[int]:
        """For each dimension, the stage that adds it."""
        stage_of = {name: index for index, stage in enumerate(self.stages) for name in stage.adds}
        return [stage_of[name] for name in self.features]


class Condition(Section):
    """What differs from the rest of the design. Only the fields that are given replace its own."""

    carry: Amount = 1  # multiplies the bonus of targets from earlier stages
    stages: dict[Label, Stage] = {}
    reward: Reward = Reward()
    payoffs: dict[Label, Amount | Gamble] = {}
    drift: Drift | None = None

    @model_serializer(mode="wrap")
    def _as_given(self, dump: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        """A default that was written out would replace the design's own value when read back."""
        fields = dump(self)
        for name, stage in self.stages.items() if "stages" in fields else ():
            fields["stages"][name] = _given(fields["stages"][name], stage)
        if "reward" in fields:
            fields["reward"] = _given(fields["reward"], self.reward)
        return _given(fields, self) | ({"carry": self.carry} if "carry" in fields else {})


def _given(fields: dict[str, Any], section: Section) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name in section.model_fields_set}


class BanditCell(Cell):
    blocks: list[int] = []  # from 1, or from −1 for the last; empty for all
    stages: list[Label] = []
    options: OneOrMore = []  # features that are all on offer, such as a pair
    cues: OneOrMore = []  # for each dimension that they name, one of them is shown


class BanditContrast(Contrast[BanditCell]):
    metric: Literal["jumpstart", "episodic", "asymptotic"] = "episodic"
    scale: Literal["reward", "adjusted", "gain", "accuracy", "trials_to_criterion"] = "gain"


class BanditExperiment(Experiment):
    keys: list[Label] | None = None  # one for each option
    ask_best_feature: bool = True  # after each stage
    began_with_written_symbols: bool = False  # set in stored studies, whose stimuli must not change
    room_numbers: bool = False  # it does nothing, but stored designs and studies have it


class SearchBounds(Section):
    """What a search may try. Each range is half to double the design's own value if left out."""

    blocks: tuple[Count, Count] | None = None
    stage_trials: tuple[Count, Count] | None = None
    bonus: tuple[float, float] | None = None
    noise_sd: tuple[float, float] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, bounds in self:
            if bounds and bounds[0] > bounds[1]:
                raise InputError(f"search.{name} must run from low to high.")
        return self
