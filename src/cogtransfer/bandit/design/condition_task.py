"""The task of one condition, worked out into what dealing needs."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from cogtransfer.bandit.design import generate
from cogtransfer.bandit.design.displays import Numbering, list_displays
from cogtransfer.bandit.design.sections import Condition, Layout, Payoff, Stage
from cogtransfer.bandit.task import NOT_SHOWN, Episode
from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.errors import InputError, require_known
from cogtransfer.core.sections import Section
from cogtransfer.core.seeds import new_stream

NO_TARGETS = np.empty((0, 0, 0), np.int32)
TRIALS_DRAWN = 40_000  # for a level of chance that has no formula


def _changed(section: Any, changes: Section) -> Any:
    given = {name: getattr(changes, name) for name in changes.model_fields_set}
    return section.model_copy(update=given)


class Version(Layout):
    carry: float = 1

    @classmethod
    def of(cls, layout: Layout, condition: Condition) -> Self:
        require_known("stages", "stage", condition.stages, layout.stage_names)
        if any(changes.name for changes in condition.stages.values()):
            raise InputError("stages: a stage has one name in every condition. Remove name.")
        stages = [
            _changed(stage, condition.stages.get(name, Stage()))
            for name, stage in zip(layout.stage_names, layout.stages, strict=True)
        ]
        if hidden := [name for name in condition.payoffs if name in stages[0].payoffs]:
            raise InputError(
                f"payoffs: the first stage replaces that of '{hidden[0]}'. Move the stage's "
                "payoffs to [payoffs]."
            )
        if not any(stage.adds for stage in stages):
            stages[0] = stages[0].model_copy(update={"adds": list(layout.features)})
        own = {
            "stages": stages,
            "reward": _changed(layout.reward, condition.reward),
            "payoffs": layout.payoffs | condition.payoffs,
            "drift": condition.drift or layout.drift,
            "carry": condition.carry,
        }
        shared = {name: getattr(layout, name) for name in Layout.model_fields}
        return cls.model_construct(**shared | own)

    def draw(self, seed: int, kept: Integers = NO_TARGETS) -> Episode:
        parts = self.plan, self.displays, self.targets, self.own_payoffs
        return generate.deal_episode(*parts, kept, new_stream(seed))

    @cached_property
    def numbering(self) -> Numbering:
        return Numbering("feature", self.features)

    @cached_property
    def displays(self) -> generate.Displays:
        return list_displays(self, self.numbering, Numbering("cue", self.cues))

    @property
    def has_payoffs(self) -> bool:
        return bool(self.payoffs or self.drift or any(stage.payoffs for stage in self.stages))

    @cached_property
    def is_paid(self) -> Flags:
        """[stage]: whether its displays say themselves what they pay."""
        return np.array([any(each.is_paid for each in stage.shows) for stage in self.stages])

    @property
    def by_targets(self) -> Flags:
        """[stage]: whether targets decide what it pays."""
        return ~self.is_paid & (not self.has_payoffs)

    @property
    def lengths(self) -> Integers:
        """[stage, (fewest, most)]: the trials that may be played."""
        fewest, most = self.plan.lengths.T
        return np.column_stack([np.where(self.plan.criterion, self.plan.criterion, fewest), most])

    @property
    def bounds(self) -> Integers:
        """[block, stage, (fewest, most, criterion, lowest cap)]: a list may differ by block."""
        plan, displays = self.plan, self.displays
        dealt = np.tile(plan.lengths, (self.blocks, 1, 1))
        listed = np.zeros((self.blocks + 1, len(self.stages)), np.int64)
        np.add.at(listed, (displays.block, displays.stage), displays.times)  # EVERY_BLOCK is last
        dealt[:, plan.shows_all] = (listed[:-1] + listed[-1])[:, plan.shows_all, None]
        cap, most = dealt[:, :, 0], dealt[:, :, 1]
        criterion = np.broadcast_to(plan.criterion, cap.shape)
        return np.stack([np.where(criterion, criterion, cap), most, criterion, cap], axis=2)

    @cached_property
    def plan(self) -> generate.Plan:
        noticed = np.array([stage.notice for stage in self.stages])
        return generate.Plan(
            n_blocks=self.blocks,
            n_cues=sum(map(len, self.cues.values())),
            first_feature=self.numbering.first,
            in_play=self._in_play(),
            are_arms=not self.dimensions,
            lengths=np.array([stage.lengths for stage in self.stages]),
            shows_all=np.array([stage.trials is None for stage in self.stages]),
            order=np.array([generate.ORDERS.index(stage.order) for stage in self.stages]),
            criterion=np.array([stage.criterion or 0 for stage in self.stages]),
            told=np.maximum.accumulate(noticed * np.arange(len(noticed))),
            base=float(self.reward.base),
            bonus=float(self.reward.bonus),
            noise_sd=float(self.reward.noise_sd),
            binary=self.reward.kind == "binary",
            win=float(self.reward.win),
            loss=float(self.reward.loss),
        )

    def _in_play(self) -> Flags:
        rows, dealt, owner = [], dict[str, list[str]](), self.numbering.owner
        for name, stage in zip(self.stage_names, self.stages, strict=True):
            dealt |= {dimension: self.features[dimension] for dimension in stage.adds}
            where = f"Stage '{name}', features"
            require_known(where, "shown dimension", stage.features, dealt)
            dealt |= stage.features
            full = [f"{dimension}:{label}" for dimension in dealt for label in dealt[dimension]]
            rows.append(np.isin(range(len(owner)), self.numbering.find(where, full)))
        return np.array(rows)

    @cached_property
    def introduced(self) -> Integers:
        """[dimension]: the stage that adds it."""
        stage_of = {name: index for index, stage in enumerate(self.stages) for name in stage.adds}
        return np.array([stage_of[name] for name in self.features])

    @cached_property
    def has_target(self) -> Floats:
        """[stage, dimension]: the chance that it has a target."""
        rows, chances = [], np.zeros(len(self.features))
        for index, stage in enumerate(self.stages):
            shown = self.introduced <= index
            if stage.shift is None:
                named = stage.adds if isinstance(stage.targets, str) else stage.targets
                added = np.isin(list(self.features), named)
                chances = chances + added / max(len(named) if stage.targets == "one" else 1, 1)
            elif stage.shift == "other dimension":
                chances = shown * (1 - chances) / max(shown.sum() - 1, 1)
            elif stage.shift == "any dimension":
                chances = shown / shown.sum()
            rows.append(chances)
        return np.array(rows)

    @cached_property
    def targets(self) -> generate.Targets:
        # A target is old once a later stage has added targets, and new again if it shifts.
        rows = []
        weights: Any = np.zeros(len(self.features))
        for index, stage in enumerate(self.stages):
            if stage.shift:
                weights = 1.0 * (self.introduced <= index)
            elif stage.adds and stage.targets:
                weights = np.where(self.introduced < index, self.carry, self.introduced == index)
            total = np.abs(weights) @ self.has_target[index] if self.bonuses == "mean" else 1
            rows.append(weights / (total or 1))
        is_shifted = np.array([bool(stage.shift) for stage in self.stages])
        at_first = self.has_target[self.introduced, np.arange(len(self.features))]
        return generate.Targets(
            introduced=self.introduced,
            is_eligible=(at_first > 0) & ~is_shifted[self.introduced],
            only_one=np.array([stage.targets == "one" for stage in self.stages]),
            shift=np.array([generate.SHIFTS.index(stage.shift) for stage in self.stages]),
            drawn_once=self.draw_targets == "once",
            bonus=self.reward.bonus * np.array(rows),
        )

    @cached_property
    def own_payoffs(self) -> generate.Payoffs:
        shape = len(self.stages), len(self.numbering.labels)
        level, amount = np.full(shape, np.nan), np.ones(shape)
        for index, stage in enumerate(self.stages):
            given = stage.payoffs if index else self.payoffs | stage.payoffs
            features = self.numbering.find("payoffs", list(given))
            for feature, own in zip(features, given.values(), strict=True):
                if isinstance(own, Payoff) and self.reward.kind != "binary":
                    raise InputError('payoffs: a chance needs kind = "binary" under [reward].')
                level[index, feature] = own.chance if isinstance(own, Payoff) else own
                amount[index:, feature] = own.amount if isinstance(own, Payoff) else 1
        drift = self.drift.model_dump().values() if self.drift else (0, 0, 0)
        return generate.Payoffs(self.has_payoffs, level, amount, *map(float, drift))

    @cached_property
    def levels(self) -> Floats:
        """[stage, feature]: the payoff that was set last, or 0."""
        levels = np.nan_to_num(given := self.own_payoffs.level)
        for stage in range(1, len(levels)):
            levels[stage] = np.where(np.isnan(given[stage]), levels[stage - 1], given[stage])
        return levels

    @property
    def best(self) -> Floats:
        """[stage]: what an option with every good target pays, or 0 if no targets decide it."""
        bonuses = (self.targets.bonus.clip(min=0) * self.has_target).sum(axis=1)
        return np.where(self.by_targets, self.reward.mean_paid(self.reward.base + bonuses), 0.0)

    @cached_property
    def chance(self) -> Floats:
        """[stage]: the expected reward of a random choice."""
        if self.by_targets.all() and not any(stage.shows for stage in self.stages):
            shares = self.has_target / self.count_in_play().clip(min=1)
            utility = self.reward.base + (self.targets.bonus * shares).sum(axis=1)
            return np.asarray(self.reward.mean_paid(utility))
        drawn = [
            self.draw(seed)
            for seed in range(1 + TRIALS_DRAWN // (self.blocks * self.lengths[:, 1].sum()))
        ]
        stage = np.concatenate([each.stage for each in drawn])
        means = [np.mean(each.expected, axis=1, where=each.available) for each in drawn]
        return np.asarray(np.bincount(stage, np.concatenate(means)) / np.bincount(stage))

    def count_in_play(self) -> Integers:
        """[stage, dimension]"""
        return np.add.reduceat(self.plan.in_play.astype(np.int64), self.numbering.first[:-1], 1)

    @cached_property
    def in_use(self) -> Flags:
        """[stage, feature]: whether it is dealt or listed."""
        used, displays = np.zeros_like(self.plan.in_play), self.displays
        for stage, is_listed, hands in zip(
            displays.stage, displays.is_listed, displays.features, strict=True
        ):
            used[stage, hands[hands != NOT_SHOWN] if is_listed else self.plan.in_play[stage]] = True
        return used
