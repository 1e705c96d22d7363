"""The design file of a feature bandit."""

from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, StringConstraints, model_validator

from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.contrasts import Cell, Contrast
from cogtransfer.core.design import MOST_TRIALS, Design
from cogtransfer.core.errors import InputError, require_distinct, require_known
from cogtransfer.core.randomness import new_stream
from cogtransfer.core.sections import Count, Label, Section
from cogtransfer.families.bandit.dealing import Payoffs, deal_episode
from cogtransfer.families.bandit.task import MOST_DIMENSIONS, MOST_OPTIONS, MOST_STAGES, Episode

SCALES = ("reward", "adjusted", "gain")
METRICS = ("jumpstart", "episodic", "asymptotic")

Amount = Annotated[float, Field(ge=-1e15, le=1e15)]
Dimension = Annotated[str, StringConstraints(pattern=r"^\w{1,40}$", to_lower=True)]


class Stage(Section):
    adds: list[Dimension] = Field(min_length=1)
    trials: Count | tuple[Count, Count]  # a range is drawn anew for each block
    targets: Literal["each", "one"] = "each"  # which of the added dimensions have a target
    name: Label | None = None

    @property
    def lengths(self) -> tuple[int, int]:
        return (self.trials, self.trials) if isinstance(self.trials, int) else self.trials


class Reward(Section):
    """Expected utility is `base`, plus `bonus` for a target. Binary rewards use it as a chance."""

    kind: Literal["normal", "binary"] = "normal"
    base: Amount = 4
    bonus: Amount = 2
    noise_sd: Amount = Field(default=1, ge=0)


class Condition(Section):
    carry: Amount = 1  # multiplies the bonus of targets from earlier stages


class BanditCell(Cell):
    blocks: list[int] = []  # from 1, or from −1 for the last; empty for all
    stages: list[Label] = []


class BanditContrast(Contrast[BanditCell]):
    metric: Literal["jumpstart", "episodic", "asymptotic"] = "episodic"
    scale: Literal["reward", "adjusted", "gain"] = "gain"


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


class BanditDesign(Design):
    family: Literal["bandit"]
    options: int = Field(default=3, ge=2, le=MOST_OPTIONS)
    blocks: Count
    draw_targets: Literal["each block", "once"] = "each block"
    bonuses: Literal["sum", "mean"] = "sum"  # of the targets that count in a stage
    dimensions: dict[Dimension, Annotated[list[Label], Field(max_length=128)]] = Field(
        min_length=1, max_length=MOST_DIMENSIONS
    )
    stages: list[Stage] = Field(min_length=1, max_length=MOST_STAGES)
    reward: Reward = Reward()
    conditions: dict[Label, Condition] = Field(default={}, max_length=100)
    contrasts: list[BanditContrast] = Field(default=[], max_length=100)
    search: SearchBounds = SearchBounds()

    @model_validator(mode="after")
    def _check(self) -> Self:
        for dimension, features in self.dimensions.items():
            require_distinct(f"{dimension} feature", features)
            if len(features) < self.options:
                raise InputError(
                    f"Dimension '{dimension}' has {len(features)} features, too few to deal one "
                    f"to each of {self.options} options."
                )
        added = [dimension for stage in self.stages for dimension in stage.adds]
        require_known("stages.adds", "dimension", added, self.dimensions)
        require_distinct("added dimension", added)
        require_distinct("stage", self.stage_names)
        require_distinct("contrast", self.contrast_names)
        if unused := [dimension for dimension in self.dimensions if dimension not in added]:
            raise InputError(f"No stage adds the dimension '{unused[0]}'.")
        if any(stage.lengths[0] > stage.lengths[1] for stage in self.stages):
            raise InputError("stages.trials: a range must run from fewest to most.")
        if self.blocks * sum(stage.lengths[1] for stage in self.stages) > MOST_TRIALS:
            raise InputError(f"A participant may have at most {MOST_TRIALS:,} trials.")
        if self.reward.kind == "binary":
            self._check_chances()
        for contrast in self.contrasts:
            self._check_contrast(contrast)
        return self

    def _check_chances(self) -> None:
        for condition in self.condition_names:
            bonuses = self._bonuses(condition)
            lowest = self.reward.base + bonuses.clip(max=0).sum(axis=1).min()
            highest = self.reward.base + bonuses.clip(min=0).sum(axis=1).max()
            if lowest < -1e-9 or highest > 1 + 1e-9:
                raise InputError(
                    f"reward: binary rewards need chances from 0 to 1, but base, bonus and carry "
                    f"give {lowest:g} to {highest:g}."
                )

    def _check_contrast(self, contrast: BanditContrast) -> None:
        contrast.check(self.condition_names)
        for cell in contrast.plus + contrast.minus:
            require_known(f"Contrast '{contrast.name}'", "stage", cell.stages, self.stage_names)
            if wrong := [block for block in cell.blocks if not 1 <= abs(block) <= self.blocks]:
                raise InputError(
                    f"Contrast '{contrast.name}' names block {wrong[0]}, but blocks run from 1 "
                    f"to {self.blocks}."
                )

    @property
    def stage_names(self) -> list[str]:
        return [stage.name or str(index + 1) for index, stage in enumerate(self.stages)]

    @property
    def n_trials(self) -> int:
        return self.blocks * sum(sum(stage.lengths) for stage in self.stages) // 2

    @property
    def score_shape(self) -> tuple[int, int, int, int]:
        return len(SCALES), self.blocks, len(self.stages), len(METRICS)

    def _bonuses(self, condition: str) -> Floats:
        """[stage, dimension]: the bonuses on offer, with a stage's lone target counted once."""
        payoffs = self._payoffs[condition]
        repeated = [
            self.stages[stage].targets == "one" and name != self.stages[stage].adds[0]
            for name, stage in zip(self.dimensions, payoffs.introduced, strict=True)
        ]
        return np.where(repeated, 0.0, payoffs.bonus)

    @cached_property
    def adjustments(self) -> dict[str, Floats]:
        """The factors, by stage, that bring each condition's best option up to the highest."""
        best = {
            name: self.reward.base + self._bonuses(name).clip(min=0).sum(axis=1)
            for name in self.condition_names
        }
        highest = np.max(list(best.values()), axis=0)
        return {
            name: np.divide(highest, own, out=np.ones(len(own)), where=own > 0)
            for name, own in best.items()
        }

    def reward_spread(self) -> float:
        return (
            1.0
            if self.reward.kind == "binary"
            else max(abs(self.reward.bonus) / 2, self.reward.noise_sd)
        )

    def chance(self, condition: str) -> Floats:
        """The expected reward of a random choice, by stage."""
        payoffs = self._payoffs[condition]
        shares = self._has_target / np.diff(payoffs.first_feature)
        return np.asarray(payoffs.base + payoffs.bonus @ shares)

    @property
    def _has_target(self) -> Floats:
        """[dimension]: the chance that it has a target in a block."""
        chances = {
            name: 1 / len(stage.adds) if stage.targets == "one" else 1.0
            for stage in self.stages
            for name in stage.adds
        }
        return np.array([chances[name] for name in self.dimensions])

    def _weights(self, age: Integers, carry: float) -> Floats:
        """[stage, dimension]: the share of the bonus that a target of this age pays."""
        weights = np.select([age == 0, age > 0], [1.0, carry])
        if self.bonuses == "mean":
            weights /= (np.abs(weights) @ self._has_target)[:, None]
        return weights

    @cached_property
    def _payoffs(self) -> dict[str, Payoffs]:
        stage_of = {name: index for index, stage in enumerate(self.stages) for name in stage.adds}
        introduced = np.array([stage_of[name] for name in self.dimensions])
        age = np.arange(len(self.stages))[:, None] - introduced
        return {
            name: Payoffs(
                n_blocks=self.blocks,
                n_options=self.options,
                first_feature=np.cumsum([0, *map(len, self.dimensions.values())]),
                introduced=introduced,
                lengths=np.array([stage.lengths for stage in self.stages]),
                one_target=np.array([stage.targets == "one" for stage in self.stages]),
                same_targets=self.draw_targets == "once",
                bonus=self.reward.bonus * self._weights(age, condition.carry),
                base=float(self.reward.base),
                noise_sd=float(self.reward.noise_sd),
                binary=self.reward.kind == "binary",
            )
            for name, condition in (self.conditions or {"": Condition()}).items()
        }

    def draw(self, condition: str, seed: int) -> Episode:
        return deal_episode(self._payoffs[condition], new_stream(seed))

    def cell_weights(self, contrast: BanditContrast, cell: BanditCell) -> Floats:
        blocks = [block - (block > 0) for block in cell.blocks] or range(self.blocks)
        stages = [self.stage_names.index(name) for name in cell.stages] or range(len(self.stages))
        weights = np.zeros(self.score_shape)
        scale, metric = SCALES.index(contrast.scale), METRICS.index(contrast.metric)
        weights[scale, :, :, metric][np.ix_(blocks, stages)] = 1
        return np.asarray(weights / weights.sum())
