"""The design file of a bandit: its conditions, their orders, and its contrasts."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from cogtransfer.bandit.design.condition_checks import check_version
from cogtransfer.bandit.design.condition_task import NO_TARGETS, Version
from cogtransfer.bandit.design.displays import Numbering, Selection
from cogtransfer.bandit.design.schedule import with_schedules
from cogtransfer.bandit.design.sections import (
    METRICS,
    MOST_CONDITIONS,
    SCALES,
    BanditCell,
    BanditContrast,
    Condition,
    Layout,
    SearchBounds,
)
from cogtransfer.bandit.task import (
    CHOSEN,
    CUES,
    FREE,
    NONE,
    ONE_DIMENSION,
    PAIRS,
    THEN,
    Episode,
    has_fixed_pairs,
    join,
)
from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.design import MOST_TRIALS, Design
from cogtransfer.core.errors import InputError, require_distinct, require_known
from cogtransfer.core.model import OUTCOMES_SHOWN
from cogtransfer.core.reward_scale import RewardScale
from cogtransfer.core.sections import Label
from cogtransfer.core.table import Table

TRIALS_SAMPLED, FEWEST_DEALS = 2000, 10  # of each condition, to see what it pays


class BanditDesign(Layout, Design):
    family: Literal["bandit"]
    conditions: dict[Label, Condition] = Field(default={}, max_length=MOST_CONDITIONS)
    within: bool = False  # everyone plays `blocks` blocks of each condition
    orders: list[list[Label]] = Field(default=[], max_length=1000)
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
        most = max(sum(stage.lengths[1] for stage in own.stages) for own in self.versions.values())
        if self.all_blocks * most > MOST_TRIALS:
            raise InputError(f"A participant may have at most {MOST_TRIALS:,} trials.")
        if self.cues and not any((own.displays.cues >= 0).any() for own in self.versions.values()):
            raise InputError("cues: no stage shows any. List its trials in shows, with their cues.")
        self._check_orders()
        for contrast in self.contrasts:
            contrast.check(list(self.versions))
            for cell in contrast.plus + contrast.minus:
                self._check_cell(contrast, cell, f"Contrast '{contrast.name}'")
        return self

    def _check_orders(self) -> None:
        if self.orders and not self.within:
            raise InputError("orders are for people who meet every condition. Add within = true.")
        if self.within and (len(self.conditions) < 2 or THEN in "".join(self.conditions)):
            raise InputError(f"within needs two or more [conditions], with no '{THEN}' in a name.")
        if any(sorted(order) != sorted(self.conditions) for order in self.orders):
            raise InputError(f"orders: each must list {', '.join(self.conditions)}, once each.")
        require_distinct("order", self.condition_names)

    def _check_cell(self, contrast: BanditContrast, cell: BanditCell, where: str) -> None:
        require_known(where, "stage", cell.stages, self.stage_names)
        if wrong := [block for block in cell.blocks if not 1 <= abs(block) <= self.blocks]:
            raise InputError(
                f"{where} names block {wrong[0]}, but blocks run from 1 to {self.blocks}."
            )
        selection = self._selection(cell, where)
        for version in (
            [self.versions[cell.condition]] if cell.condition else self.versions.values()
        ):
            displays = version.displays
            is_open = ~displays.is_listed & selection._replace(features=()).of(displays)
            is_scored = (is_open | selection.of(displays)) & (displays.forced == FREE)
            for stage in self._stages_of(cell):
                name = self.stage_names[stage]
                if not is_scored[displays.stage == stage].any():
                    raise InputError(
                        f"{where}: stage '{name}' has no free choice with these options and cues. "
                        "Name the stages that have."
                    )
                if contrast.scale == "trials_to_criterion" and not version.stages[stage].criterion:
                    raise InputError(f"{where}: stage '{name}' has no criterion. Give it one.")

    @cached_property
    def versions(self) -> dict[str, Version]:
        """The task of each condition."""
        versions = {}
        for name, condition in (self.conditions or {"": Condition()}).items():
            try:
                versions[name] = Version.of(self, condition)
                check_version(versions[name])
            except InputError as error:
                is_own = condition.model_fields_set - {"carry"}
                raise InputError(f"Condition '{name}': {error}" if is_own else str(error)) from None
        return versions

    @property
    def is_within(self) -> bool:
        return self.within

    @property
    def condition_names(self) -> list[str]:
        if not self.within:
            return list(self.conditions) or [""]
        return [THEN.join(order) for order in self.orders or counterbalanced([*self.conditions])]

    def met_in(self, group: str) -> list[str]:
        """The conditions that one of `condition_names` goes through."""
        return group.split(THEN) if self.within else [group]

    @property
    def all_blocks(self) -> int:
        """Of one participant."""
        return self.blocks * (len(self.conditions) if self.within else 1)

    @property
    def n_trials(self) -> int:
        doubled = [
            sum(sum(stage.lengths) for stage in own.stages) for own in self.versions.values()
        ]
        return self.all_blocks * sum(doubled) // (2 * len(doubled))

    def slots(self, order: str) -> Integers:
        """Where each block of this order of conditions goes in the scores."""
        first = [list(self.conditions).index(name) * self.blocks for name in self.met_in(order)]
        return np.add.outer(first, range(self.blocks)).ravel().astype(np.int32)

    @cached_property
    def uses(self) -> frozenset[str]:
        """Which of the fields that change a trial's course any condition has."""
        used = set()
        for version in self.versions.values():
            displays, stages = version.displays, version.stages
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
        return all(version.by_targets.all() for version in self.versions.values())

    @cached_property
    def traits(self) -> frozenset[str]:
        versions = self.versions.values()
        kinds = {OUTCOMES_SHOWN[kind] for own in versions for kind in own.displays.shown}
        if self.cues:
            kinds.add(CUES)
        if len(self.dimensions) <= 1:
            kinds.add(ONE_DIMENSION)
        is_listed = any(stage.shows for own in versions for stage in own.stages)
        if is_listed and has_fixed_pairs(self.draw(self.condition_names[0], 0)):
            kinds.add(PAIRS)
        return frozenset(kinds)

    def reward_scale(self) -> RewardScale:
        """With more than two amounts, simulated people count rewards from 0."""
        drawn = [self.draw(condition, 0) for condition in self.condition_names]
        scale = RewardScale.of(np.concatenate([each.outcomes[each.available] for each in drawn]))
        if scale.is_binary:
            return scale
        if self.has_only_targets and (
            unit := max(abs(self.reward.bonus) / 2, self.reward.noise_sd)
        ):
            return RewardScale(unit=unit)
        return RewardScale(unit=scale.unit)

    @cached_property
    def lists_outcomes(self) -> bool:
        return any(np.isfinite(own.displays.outcomes).any() for own in self.versions.values())

    def sample_deals(self) -> list[Episode]:
        seeds = range(max(FEWEST_DEALS, TRIALS_SAMPLED // max(self.n_trials, 1)))
        return [version.draw(seed) for version in self.versions.values() for seed in seeds]

    def dealt_rewards(self, hidden: bool = False) -> Floats:
        rewards = [
            deal.outcomes[deal.available & (hidden | (deal.shown != NONE))[:, None]]
            for deal in self.sample_deals()
        ]
        for version in self.versions.values():
            if version.drift and version.reward.kind == "normal":  # few deals need reach its bounds
                bounds = np.array([version.drift.low, version.drift.high])
                rewards.append(len(self.features) * bounds)
        return np.concatenate(rewards)

    def draw(self, condition: str, seed: int, kept: Integers = NO_TARGETS) -> Episode:
        """`kept` has the targets of the person's earlier session, if those still hold."""
        if not self.within:
            return self.versions[condition].draw(seed, kept)
        met = self.met_in(condition)
        seeds = np.random.SeedSequence(seed).generate_state(len(met), np.uint64).tolist()
        parts = zip(met, seeds, np.split(kept, len(met)), strict=True)
        return join([self.versions[name].draw(own, targets) for name, own, targets in parts])

    @cached_property
    def adjustments(self) -> dict[str, Floats]:
        """The factors, by stage, that bring each condition's best option up to the highest."""
        highest = np.max([version.best for version in self.versions.values()], axis=0)
        return {
            name: np.divide(highest, own.best, out=np.ones(len(highest)), where=own.best > 0)
            for name, own in self.versions.items()
        }

    def chance(self, condition: str) -> Floats:
        """The expected reward of a random choice, by stage."""
        return self.versions[condition].chance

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
        cues = Numbering("cue", self.cues)
        named = np.array(cues.find(where, cell.cues), np.int64)
        groups = [tuple(named[cues.owner[named] == own]) for own in np.unique(cues.owner[named])]
        features = Numbering("feature", self.features).find(where, cell.options)
        return Selection(tuple(features), tuple(groups))

    def _stages_of(self, cell: BanditCell) -> list[int]:
        return [self.stage_names.index(name) for name in cell.stages or self.stage_names]

    def cell_weights(self, contrast: BanditContrast, cell: BanditCell) -> Floats:
        own = [block - 1 if block > 0 else self.blocks + block for block in cell.blocks]
        names = list(self.conditions) if self.within else [None]
        blocks = [
            index * self.blocks + block
            for index, name in enumerate(names)
            for block in own or range(self.blocks)
            if name is None or cell.condition in (None, name)
        ]
        weights = np.zeros((len(self.selections), *self.score_shape))
        scale, metric = SCALES.index(contrast.scale), METRICS.index(contrast.metric)
        selection = self.selections.index(self._selection(cell))
        weights[selection, scale, :, :, metric][np.ix_(blocks, self._stages_of(cell))] = 1
        return np.asarray(weights / weights.sum())


def counterbalanced(names: list[str]) -> list[list[str]]:
    """Williams's square: each is as often in each place, and as often right after each other."""
    count = len(names)
    first = [(step + 1) // 2 * (1 if step % 2 else -1) for step in range(count)]  # 0, 1, −1, 2…
    orders = [[names[(start + step) % count] for step in first] for start in range(count)]
    return orders + [order[::-1] for order in orders] * (count % 2)
