"""The task of one condition: checked, and worked out into what dealing needs."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.errors import InputError, require_distinct, require_known
from cogtransfer.core.randomness import new_stream
from cogtransfer.core.sections import Section
from cogtransfer.families.bandit import dealing
from cogtransfer.families.bandit.displays import Numbering, list_displays
from cogtransfer.families.bandit.sections import Condition, Layout, Payoff, Stage
from cogtransfer.families.bandit.task import NOT_SHOWN, Episode

ROUNDING = 1e-9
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
        version = cls.model_construct(**shared | own)
        version._check()
        return version

    def draw(self, seed: int) -> Episode:
        parts = self.plan, self.displays, self.targets, self.own_payoffs
        return dealing.deal_episode(*parts, new_stream(seed))

    @cached_property
    def numbering(self) -> Numbering:
        return Numbering("feature", self.features)

    @cached_property
    def displays(self) -> dealing.Displays:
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
    def plan(self) -> dealing.Plan:
        noticed = np.array([stage.notice for stage in self.stages])
        return dealing.Plan(
            n_blocks=self.blocks,
            n_cues=sum(map(len, self.cues.values())),
            first_feature=self.numbering.first,
            in_play=self._in_play(),
            are_arms=not self.dimensions,
            lengths=np.array([stage.lengths for stage in self.stages]),
            shows_all=np.array([stage.trials is None for stage in self.stages]),
            order=np.array([dealing.ORDERS.index(stage.order) for stage in self.stages]),
            criterion=np.array([stage.criterion or 0 for stage in self.stages]),
            told=np.maximum.accumulate(noticed * np.arange(len(noticed))),
            base=float(self.reward.base),
            bonus=float(self.reward.bonus),
            noise_sd=float(self.reward.noise_sd),
            binary=self.reward.kind == "binary",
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
    def _introduced(self) -> Integers:
        stage_of = {name: index for index, stage in enumerate(self.stages) for name in stage.adds}
        return np.array([stage_of[name] for name in self.features])

    @cached_property
    def has_target(self) -> Floats:
        """[stage, dimension]: the chance that it has a target."""
        rows, chances = [], np.zeros(len(self.features))
        for index, stage in enumerate(self.stages):
            shown = self._introduced <= index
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
    def targets(self) -> dealing.Targets:
        # A target is old once a later stage has added targets, and new again if it shifts.
        rows = []
        weights: Any = np.zeros(len(self.features))
        for index, stage in enumerate(self.stages):
            if stage.shift:
                weights = 1.0 * (self._introduced <= index)
            elif stage.adds and stage.targets:
                weights = np.where(self._introduced < index, self.carry, self._introduced == index)
            total = np.abs(weights) @ self.has_target[index] if self.bonuses == "mean" else 1
            rows.append(weights / (total or 1))
        is_shifted = np.array([bool(stage.shift) for stage in self.stages])
        at_first = self.has_target[self._introduced, np.arange(len(self.features))]
        return dealing.Targets(
            introduced=self._introduced,
            is_eligible=(at_first > 0) & ~is_shifted[self._introduced],
            only_one=np.array([stage.targets == "one" for stage in self.stages]),
            shift=np.array([dealing.SHIFTS.index(stage.shift) for stage in self.stages]),
            drawn_once=self.draw_targets == "once",
            bonus=self.reward.bonus * np.array(rows),
        )

    @cached_property
    def own_payoffs(self) -> dealing.Payoffs:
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
        return dealing.Payoffs(self.has_payoffs, level, amount, *map(float, drift))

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
        return np.where(self.by_targets, self.reward.base + bonuses, 0.0)

    @cached_property
    def chance(self) -> Floats:
        """[stage]: the expected reward of a random choice."""
        if self.by_targets.all() and not any(stage.shows for stage in self.stages):
            shares = self.has_target / self._count_in_play().clip(min=1)
            return np.asarray(self.reward.base + (self.targets.bonus * shares).sum(axis=1))
        drawn = [
            self.draw(seed)
            for seed in range(1 + TRIALS_DRAWN // (self.blocks * self.lengths[:, 1].sum()))
        ]
        stage = np.concatenate([each.stage for each in drawn])
        means = [np.mean(each.expected, axis=1, where=each.available) for each in drawn]
        return np.asarray(np.bincount(stage, np.concatenate(means)) / np.bincount(stage))

    def _count_in_play(self) -> Integers:
        """[stage, dimension]"""
        return np.add.reduceat(self.plan.in_play.astype(np.int64), self.numbering.first[:-1], 1)

    def _check(self) -> None:
        added = [dimension for stage in self.stages for dimension in stage.adds]
        require_known("stages.adds", "dimension", added, self.features)
        require_distinct("added dimension", added)
        if unused := [dimension for dimension in self.features if dimension not in added]:
            raise InputError(f"No stage adds the dimension '{unused[0]}'.")
        if not (self.stages[0].adds and self.stages[0].notice):
            raise InputError("The first stage begins a block, so it needs adds, and has notice.")
        _ = self.displays
        for index, name in enumerate(self.stage_names):
            self._check_stage(index, f"Stage '{name}'")
        if self.has_payoffs:
            self._check_payoffs()
        if self.reward.kind == "binary":
            self._check_chances()

    def _check_stage(self, index: int, where: str) -> None:
        stage = self.stages[index]
        if stage.lengths[0] > stage.lengths[1]:
            raise InputError("stages.trials: a range must run from fewest to most.")
        if (stage.criterion or 0) > stage.lengths[0]:
            raise InputError(f"{where}: criterion is above trials, which is its cap. Raise trials.")
        if not isinstance(stage.targets, str):
            require_known(f"{where}, targets", "added dimension", stage.targets, stage.adds)
        is_dealt = not self.displays.is_listed[self.displays.stage == index].all()
        for dimension, count, first in zip(
            self.features, self._count_in_play()[index], self._introduced, strict=True
        ):
            if first <= index and is_dealt and count < self.options:
                raise InputError(
                    f"Dimension '{dimension}' has {count} features, too few to deal one to each "
                    f"of {self.options} options."
                )
        self._check_offers(index, where)
        before = self.has_target[index - 1] * (index > 0)
        if stage.shift:
            self._check_shift(index, where, before.sum())
        elif self.by_targets[index] and before @ np.isin(list(self.features), [*stage.features]):
            raise InputError(
                f"{where}: features may take the target out of play. Say where it goes, as in "
                'shift = "same dimension".'
            )

    def _check_offers(self, index: int, where: str) -> None:
        """A feature that may be the one to pay must be among the options."""
        names, unused = self.numbering.names, ~self._in_use[index]
        correct = self.displays.correct[self.displays.stage == index]
        if absent := [own for own in correct if own != NOT_SHOWN and unused[own]]:
            raise InputError(f"{where}: correct is '{names[absent[0]]}', which it does not deal.")
        is_new = (self._introduced == index) | bool(self.stages[index].shift)
        is_drawn = is_new & (self.has_target[index] > 0) & self.by_targets[index]
        lacking = is_drawn[self.numbering.owner] & self.plan.in_play[index] & unused
        if lacking.any():
            raise InputError(
                f"{where}: the target may be '{names[lacking.argmax()]}', which it never shows. "
                "Give payoffs, or name those that it shows in features."
            )

    def _check_shift(self, index: int, where: str, n_targets: float) -> None:
        stage, counts = self.stages[index], self._count_in_play()[index]
        if not self.by_targets[index]:
            raise InputError(f"{where}: shift moves a target, and none pays here. Change payoffs.")
        if abs(n_targets - 1) > ROUNDING or stage.targets not in ("each", []):
            raise InputError(
                f"{where}: shift needs exactly one target from before, and draws no others. Give "
                'an earlier stage targets = "one", and this one no targets.'
            )
        if 1 in counts or (stage.shift == "other dimension" and np.count_nonzero(counts) < 2):
            raise InputError(f"{where}: shift has nowhere to go. Add a dimension, or features.")

    def _check_payoffs(self) -> None:
        level, drift = self.own_payoffs.level, self.drift
        if self.carry != 1 or any(stage.targets != "each" for stage in self.stages):
            raise InputError(
                "payoffs and drift take the place of targets. Remove carry and targets."
            )
        if not (self.reward.has_usual_means or self.is_paid.any()):
            raise InputError(
                "payoffs and drift take the place of reward.base and .bonus. Remove those."
            )
        if drift and (
            drift.low >= drift.high or ((level < drift.low) | (level > drift.high)).any()
        ):
            raise InputError("drift: low must be below high, with every payoff between them.")
        if drift and (self.plan.criterion[:-1].astype(bool) & np.isnan(level[1:]).any(1)).any():
            raise InputError(
                "drift: payoffs would jump over the trials that a criterion skips. Give the stage "
                "after it every feature's payoff, or remove the criterion."
            )
        # A dimension that payoffs leaves out altogether adds nothing.
        owner = self.numbering.owner
        is_priced = np.isin(owner, owner[~np.isnan(level).all(axis=0)])
        is_set = np.logical_or.accumulate(~np.isnan(level))
        lacking = (self._in_use & is_priced & ~is_set).any(axis=0)
        if lacking.any() and not drift:
            raise InputError(f"payoffs: give '{self.numbering.names[lacking.argmax()]}' one too.")

    @cached_property
    def _in_use(self) -> Flags:
        """[stage, feature]: whether it is dealt or listed."""
        used, displays = np.zeros_like(self.plan.in_play), self.displays
        for stage, is_listed, hands in zip(
            displays.stage, displays.is_listed, displays.features, strict=True
        ):
            used[stage, hands[hands != NOT_SHOWN] if is_listed else self.plan.in_play[stage]] = True
        return used

    def _check_chances(self) -> None:
        reward, displays, first = self.reward, self.displays, self.numbering.first[:-1]
        bonuses = (self.targets.bonus * self.has_target)[self.by_targets]
        chances = [*displays.expected[np.isnan(displays.outcomes)]]
        for part in (bonuses.clip(max=0), bonuses.clip(min=0)):
            chances += [*(reward.base + part.sum(axis=1))]
        if (displays.correct != NOT_SHOWN).any():
            chances += [reward.base, reward.base + reward.bonus]
        if self.drift:
            chances += [len(first) * self.drift.low, len(first) * self.drift.high]
        elif self.has_payoffs:
            for extreme in (np.minimum, np.maximum):
                chances += [
                    *extreme.reduceat(self.levels * self._in_use, first, axis=1).sum(axis=1)
                ]
        known = [chance for chance in chances if not np.isnan(chance)] or [0]
        if min(known) < -ROUNDING or max(known) > 1 + ROUNDING:
            fields = "payoffs and drift" if self.has_payoffs else "base, bonus and carry"
            raise InputError(
                f"reward: binary rewards need chances from 0 to 1, but {fields} give "
                f"{min(known):g} to {max(known):g}."
            )
