"""The design file of a bandit: its conditions, their orders, and its contrasts."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from cogtransfer.bandit.design.condition_task import NO_TARGETS, ConditionTask
from cogtransfer.bandit.design.conditions import condition_task
from cogtransfer.bandit.design.ignored_fields import ignored_fields
from cogtransfer.bandit.design.label_index import LabelIndex
from cogtransfer.bandit.design.schedule import with_schedules
from cogtransfer.bandit.design.sections import (
    METRICS,
    MOST_CONDITIONS,
    SCALES,
    BanditCell,
    BanditContrast,
    BanditExperiment,
    Condition,
    SearchBounds,
    TaskFields,
)
from cogtransfer.bandit.design.selection import Selection
from cogtransfer.bandit.task import (
    CHOSEN,
    CUES,
    FREE,
    NONE,
    ONE_DIMENSION,
    PAIRS,
    SEVERAL_CUES,
    Episode,
    has_fixed_pairs,
    join,
)
from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.designs.design import MOST_TRIALS
from cogtransfer.core.designs.sections import Label
from cogtransfer.core.errors import InputError, require_distinct, require_known
from cogtransfer.core.model import OUTCOMES_SHOWN
from cogtransfer.core.reward_scale import RewardScale
from cogtransfer.core.table import Table
from cogtransfer.study.orders import CounterbalancedDesign

TRIALS_SAMPLED, FEWEST_EPISODES = 2000, 10  # of each condition, to see what it pays


class BanditDesign(TaskFields, CounterbalancedDesign):
    family: Literal["bandit"]
    experiment: BanditExperiment = BanditExperiment()
    conditions: dict[Label, Condition] = Field(default={}, max_length=MOST_CONDITIONS)
    contrasts: list[BanditContrast] = Field(default=[], max_length=100)
    search: SearchBounds = SearchBounds()

    @classmethod
    def with_tables(cls, fields: dict[str, Any], read: Callable[[str], Table]) -> dict[str, Any]:
        return with_schedules(fields, read)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for kind, dimensions in (("feature", self.dimensions), ("cue", self.cues)):
            for dimension, labels in dimensions.items():
                require_distinct(f"{dimension} {kind}", labels)
                if not labels:
                    raise InputError(f"Dimension '{dimension}' has no {kind}s. List some.")
        require_distinct("stage", self.stage_names)
        require_distinct("contrast", self.contrast_names)
        most = max(sum(stage.lengths[1] for stage in task.stages) for task in self.tasks.values())
        if self.all_blocks * most > MOST_TRIALS:
            raise InputError(f"A participant may have at most {MOST_TRIALS:,} trials.")
        if self.cues and not any((task.displays.cues >= 0).any() for task in self.tasks.values()):
            raise InputError("cues: no stage shows any. List its trials in shows, with their cues.")
        for contrast in self.contrasts:
            contrast.check(list(self.tasks))
            for cell in contrast.plus + contrast.minus:
                self._check_cell(contrast, cell, f"Contrast '{contrast.name}'")
        return self

    def _check_cell(self, contrast: BanditContrast, cell: BanditCell, where: str) -> None:
        require_known(where, "stage", cell.stages, self.stage_names)
        if wrong := [block for block in cell.blocks if not 1 <= abs(block) <= self.blocks]:
            raise InputError(
                f"{where} names block {wrong[0]}, but blocks run from 1 to {self.blocks}."
            )
        selection = self._selection(cell, where)
        for task in [self.tasks[cell.condition]] if cell.condition else self.tasks.values():
            displays = task.displays
            is_open = ~displays.is_listed & selection._replace(features=()).of(displays)
            is_scored = (is_open | selection.of(displays)) & (displays.forced == FREE)
            for stage in self._stages_of(cell):
                name = self.stage_names[stage]
                if not is_scored[displays.stage == stage].any():
                    raise InputError(
                        f"{where}: stage '{name}' has no free choice with these options and cues. "
                        "Name the stages that have."
                    )
                if contrast.scale == "trials_to_criterion" and not task.stages[stage].criterion:
                    raise InputError(f"{where}: stage '{name}' has no criterion. Give it one.")

    @cached_property
    def tasks(self) -> dict[str, ConditionTask]:
        """The task of each condition."""
        tasks = {}
        for name, condition in (self.conditions or {"": Condition()}).items():
            try:
                tasks[name] = condition_task(self, condition)
            except InputError as error:
                has_changes = condition.model_fields_set - {"carry"}
                raise InputError(
                    f"Condition '{name}': {error}" if has_changes else str(error)
                ) from None
        return tasks

    @property
    def warnings(self) -> list[str]:
        ignored = ignored_fields(self, self.conditions, self.tasks)
        return [f"Design '{self.name}': {sentence}" for sentence in ignored]

    @property
    def all_blocks(self) -> int:
        """Of one participant. Within people, they play `blocks` blocks of each condition."""
        return self.blocks * (len(self.conditions) if self.within else 1)

    @property
    def n_trials(self) -> int:
        doubled = [sum(sum(stage.lengths) for stage in task.stages) for task in self.tasks.values()]
        return self.all_blocks * sum(doubled) // (2 * len(doubled))

    @property
    def fewest_trials(self) -> int:
        return self.all_blocks * min(int(task.lengths[:, 0].sum()) for task in self.tasks.values())

    @property
    def skips_trials(self) -> bool:
        return "criterion" in self.uses

    def is_whole_run(self, trials: int, blocks: int, stages: int) -> bool:
        """Stages vary in length, so it is enough to have them all, and most of the trials."""
        has_all_stages = blocks >= self.all_blocks and stages >= len(self.stages)
        return has_all_stages and trials >= 0.75 * self.fewest_trials

    def slots(self, order: str) -> Integers:
        """Where each block of this order of conditions goes in the scores."""
        first = [list(self.conditions).index(name) * self.blocks for name in self.met_in(order)]
        return np.add.outer(first, range(self.blocks)).ravel().astype(np.int32)

    @cached_property
    def uses(self) -> frozenset[str]:
        """Which of the fields that change a trial's course any condition has."""
        used = set()
        for task in self.tasks.values():
            displays, stages = task.displays, task.stages
            has = {
                "available": not displays.available.all(),
                "forced": (displays.forced != FREE).any(),
                "outcomes_shown": (displays.shown != CHOSEN).any(),
                "criterion": any(stage.criterion for stage in stages),
                "notice": not all(stage.notice for stage in stages),
            }
            used |= {name for name in has if has[name]}
        return frozenset(used)

    @property
    def has_only_targets(self) -> bool:
        return all(task.by_targets.all() for task in self.tasks.values())

    @cached_property
    def traits(self) -> frozenset[str]:
        tasks = self.tasks.values()
        kinds = {OUTCOMES_SHOWN[kind] for task in tasks for kind in task.displays.shown}
        if self.cues:
            kinds.add(CUES)
        if len(self.cues) > 1:
            kinds.add(SEVERAL_CUES)
        if len(self.dimensions) <= 1:
            kinds.add(ONE_DIMENSION)
        is_listed = any(stage.has_shows for task in tasks for stage in task.stages)
        if is_listed and has_fixed_pairs(self.draw(self.condition_names[0], 0)):
            kinds.add(PAIRS)
        return frozenset(kinds)

    def reward_scale(self) -> RewardScale:
        """With more than two amounts, simulated people count rewards from 0."""
        episodes = [self.draw(condition, 0) for condition in self.condition_names]
        outcomes = [episode.outcomes[episode.available] for episode in episodes]
        scale = RewardScale.of(np.concatenate(outcomes))
        if scale.is_binary:
            return scale
        if self.has_only_targets and (
            unit := max(abs(self.reward.bonus) / 2, self.reward.noise_sd)
        ):
            return RewardScale(unit=unit)
        return RewardScale(unit=scale.unit)

    @cached_property
    def lists_outcomes(self) -> bool:
        return any(np.isfinite(task.displays.outcomes).any() for task in self.tasks.values())

    def sample_episodes(self) -> list[Episode]:
        """Enough episodes of each condition to see what it pays."""
        seeds = range(max(FEWEST_EPISODES, TRIALS_SAMPLED // max(self.n_trials, 1)))
        return [task.draw(seed) for task in self.tasks.values() for seed in seeds]

    def sample_rewards(self, hidden: bool = False) -> Floats:
        rewards = [
            episode.outcomes[episode.available & (hidden | (episode.shown != NONE))[:, None]]
            for episode in self.sample_episodes()
        ]
        for task in self.tasks.values():
            if task.drift and task.reward.kind == "normal":  # a sample may miss its bounds
                bounds = np.array([task.drift.low, task.drift.high])
                rewards.append(len(self.features) * bounds)
        return np.concatenate(rewards)

    def draw(self, condition: str, seed: int, kept: Integers = NO_TARGETS) -> Episode:
        """`kept` has the targets of the person's earlier session, if those still hold."""
        if not self.within:
            return self.tasks[condition].draw(seed, kept)
        met = self.met_in(condition)
        seeds = np.random.SeedSequence(seed).generate_state(len(met), np.uint64).tolist()
        parts = zip(met, seeds, np.split(kept, len(met)), strict=True)
        return join(
            [self.tasks[name].draw(part_seed, targets) for name, part_seed, targets in parts]
        )

    @cached_property
    def adjustments(self) -> dict[str, Floats]:
        """The factors, by stage, that bring each condition's best option up to the highest."""
        highest = np.max([task.best for task in self.tasks.values()], axis=0)
        return {
            name: np.divide(highest, task.best, out=np.ones(len(highest)), where=task.best > 0)
            for name, task in self.tasks.items()
        }

    def chance(self, condition: str) -> Floats:
        """The expected reward of a random choice, by stage."""
        return self.tasks[condition].chance

    @property
    def score_shape(self) -> tuple[int, int, int, int]:
        """Of each of `selections`. Within people, the blocks are in the order of `conditions`."""
        return len(SCALES), self.all_blocks, len(self.stages), len(METRICS)

    @cached_property
    def selections(self) -> list[Selection]:
        """The sets of trials that are scored: all, and then those to which cells narrow them."""
        cells = [cell for contrast in self.contrasts for cell in contrast.plus + contrast.minus]
        return list(dict.fromkeys([Selection(), *map(self._selection, cells)]))

    def _selection(self, cell: BanditCell, where: str = "") -> Selection:
        cues = LabelIndex("cue", self.cues)
        named = np.array(cues.find(where, cell.cues), np.int64)
        dimensions = cues.dimension_of[named]
        groups = [tuple(named[dimensions == dimension]) for dimension in np.unique(dimensions)]
        features = LabelIndex("feature", self.features).find(where, cell.options)
        return Selection(tuple(features), tuple(groups))

    def _stages_of(self, cell: BanditCell) -> list[int]:
        return [self.stage_names.index(name) for name in cell.stages or self.stage_names]

    def cell_weights(self, contrast: BanditContrast, cell: BanditCell) -> Floats:
        named = [block - 1 if block > 0 else self.blocks + block for block in cell.blocks]
        names = list(self.conditions) if self.within else [None]
        blocks = [
            index * self.blocks + block
            for index, name in enumerate(names)
            for block in named or range(self.blocks)
            if name is None or cell.condition in (None, name)
        ]
        weights = np.zeros((len(self.selections), *self.score_shape))
        scale, metric = SCALES.index(contrast.scale), METRICS.index(contrast.metric)
        selection = self.selections.index(self._selection(cell))
        weights[selection, scale, :, :, metric][np.ix_(blocks, self._stages_of(cell))] = 1
        return np.asarray(weights / weights.sum())
