"""The task of one condition, with nothing left to work out. conditions.py makes and checks it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cogtransfer.bandit.design.generate import arrays
from cogtransfer.bandit.design.generate.episode import draw_displays, generate_episode
from cogtransfer.bandit.design.label_index import LabelIndex
from cogtransfer.bandit.design.payoffs import FeaturePayoff, ListedPayoff, StagePayoff, TargetPayoff
from cogtransfer.bandit.design.sections import Reward
from cogtransfer.bandit.task import Episode
from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.designs.rewards import Drift
from cogtransfer.core.seeds import new_stream

NO_TARGETS = np.empty((0, 0, 0), np.int32)
TRIALS_DRAWN = 40_000  # for a level of chance that has no formula


@dataclass(frozen=True, eq=False)
class StageTask:
    name: str
    notice: bool
    lengths: tuple[int, int]  # the fewest and most trials that are drawn
    plays_list_once: bool  # it has `shows`, and no `trials`
    criterion: int  # or 0
    has_shows: bool
    order: str
    adds: list[str]
    in_play: Flags  # [feature]: those from which options and targets are drawn
    in_use: Flags  # [feature]: those that some trial can show
    targets: str | list[str]
    shift: str | None
    has_target: Floats  # [dimension]: the probability that it has a target
    new_payoffs: Floats  # [feature]: those that are set as the stage begins, and NaN for the rest
    payoff: StagePayoff

    @property
    def sets_payoffs(self) -> bool:
        return not np.isnan(self.new_payoffs).all()


@dataclass(frozen=True, eq=False)
class ConditionTask:
    blocks: int
    options: int
    are_arms: bool  # the design has no dimensions, so the options keep their places
    features: LabelIndex
    cues: LabelIndex
    added_in: Integers  # [dimension]: the stage that adds it
    draws_targets_once: bool
    reward: Reward
    drift: Drift | None
    stages: list[StageTask]
    displays: arrays.Displays
    inputs: Floats  # [display, input]

    def draw(self, seed: int, kept_targets: Integers = NO_TARGETS) -> Episode:
        """One participant's trials, not yet played."""
        episode = generate_episode(self._arrays, kept_targets, new_stream(seed))
        if not self.inputs.size:
            return episode
        return episode._replace(inputs=self.inputs[draw_displays(self._arrays, new_stream(seed))])

    @property
    def has_feature_payoffs(self) -> bool:
        return self.drift is not None or any(stage.sets_payoffs for stage in self.stages)

    @property
    def by_targets(self) -> Flags:
        """[stage]: whether targets decide what it pays."""
        return np.array([isinstance(stage.payoff, TargetPayoff) for stage in self.stages])

    @property
    def uses_bonus(self) -> bool:
        """Whether any stage has targets or correct options, which `reward.bonus` is for."""
        listed = [stage.payoff for stage in self.stages if isinstance(stage.payoff, ListedPayoff)]
        return bool(self.by_targets.any()) or any(payoff.names_correct for payoff in listed)

    @cached_property
    def target_bonus(self) -> Floats:
        """[stage, dimension]: what the dimension's target adds, or 0 where targets do not pay."""
        bonus = np.zeros((len(self.stages), len(self.added_in)))
        for index, stage in enumerate(self.stages):
            if isinstance(stage.payoff, TargetPayoff):
                bonus[index] = stage.payoff.bonus
        return bonus

    @cached_property
    def win_factors(self) -> Floats:
        """[stage, feature]: what it multiplies a win by, or 1 where features do not pay."""
        factors = np.ones((len(self.stages), len(self.features.labels)))
        for index, stage in enumerate(self.stages):
            if isinstance(stage.payoff, FeaturePayoff):
                factors[index] = stage.payoff.win_factors
        return factors

    @property
    def in_play(self) -> Flags:
        """[stage, feature]"""
        return np.array([stage.in_play for stage in self.stages])

    @property
    def n_in_play(self) -> Integers:
        """[stage, dimension]: how many of its features are in play."""
        return np.add.reduceat(self.in_play.astype(np.int64), self.features.first[:-1], axis=1)

    @property
    def has_target(self) -> Floats:
        """[stage, dimension]: the probability that it has a target."""
        return np.array([stage.has_target for stage in self.stages])

    @property
    def lengths(self) -> Integers:
        """[stage, (fewest, most)]: the trials that are played. A criterion may end it early."""
        return np.array(
            [(stage.criterion or stage.lengths[0], stage.lengths[1]) for stage in self.stages]
        )

    @property
    def bounds(self) -> Integers:
        """[block, stage, (fewest, most, criterion, lowest cap)]: a list may differ by block."""
        stages, displays = self._arrays.stages, self.displays
        drawn = np.tile(stages.lengths, (self.blocks, 1, 1))
        listed = np.zeros((self.blocks + 1, len(self.stages)), np.int64)
        np.add.at(listed, (displays.block, displays.stage), displays.times)  # EVERY_BLOCK is last
        once = stages.plays_list_once
        drawn[:, once] = (listed[:-1] + listed[-1])[:, once, None]
        cap, most = drawn[:, :, 0], drawn[:, :, 1]
        criterion = np.broadcast_to(stages.criterion, cap.shape)
        return np.stack([np.where(criterion, criterion, cap), most, criterion, cap], axis=2)

    @property
    def best(self) -> Floats:
        """[stage]: what an option with every good target pays, or 0 where targets do not pay."""
        bonuses = (self.target_bonus.clip(min=0) * self.has_target).sum(axis=1)
        return np.where(self.by_targets, self.reward.mean_paid(self.reward.base + bonuses), 0.0)

    @cached_property
    def chance(self) -> Floats:
        """[stage]: the expected reward of a random choice."""
        if self.by_targets.all() and not any(stage.has_shows for stage in self.stages):
            hits_target = self.has_target / self.n_in_play.clip(min=1)
            utility = self.reward.base + (self.target_bonus * hits_target).sum(axis=1)
            return np.asarray(self.reward.mean_paid(utility))
        n_episodes = 1 + TRIALS_DRAWN // (self.blocks * self.lengths[:, 1].sum())
        episodes = [self.draw(seed) for seed in range(n_episodes)]
        stage = np.concatenate([episode.stage for episode in episodes])
        means = [episode.expected.mean(axis=1, where=episode.available) for episode in episodes]
        return np.asarray(np.bincount(stage, np.concatenate(means)) / np.bincount(stage))

    @cached_property
    def _arrays(self) -> arrays.TaskArrays:
        stages, reward, drift = self.stages, self.reward, self.drift
        announced = [index if stage.notice else 0 for index, stage in enumerate(stages)]
        is_eligible = [
            stages[index].has_target[dimension] > 0 and not stages[index].shift
            for dimension, index in enumerate(self.added_in)
        ]
        return arrays.TaskArrays(
            n_blocks=self.blocks,
            n_cues=len(self.cues.labels),
            are_arms=self.are_arms,
            first_feature=self.features.first,
            stages=arrays.Stages(
                lengths=np.array([stage.lengths for stage in stages]),
                plays_list_once=np.array([stage.plays_list_once for stage in stages]),
                order=np.array([arrays.ORDERS.index(stage.order) for stage in stages]),
                criterion=np.array([stage.criterion for stage in stages]),
                announced=np.maximum.accumulate(announced),
                in_play=self.in_play,
            ),
            displays=self.displays,
            targets=arrays.TargetRules(
                drawn_once=self.draws_targets_once,
                added_in=self.added_in,
                is_eligible=np.array(is_eligible),
                only_one=np.array([stage.targets == "one" for stage in stages]),
                shift=np.array([arrays.SHIFTS.index(stage.shift) for stage in stages]),
            ),
            rewards=arrays.Rewards(
                kind=np.array([stage.payoff.kind for stage in stages]),
                target_bonus=self.target_bonus,
                win_factors=self.win_factors,
                new_payoffs=np.array([stage.new_payoffs for stage in stages]),
                has_feature_payoffs=self.has_feature_payoffs,
                is_binary=reward.kind == "binary",
                base=float(reward.base),
                bonus=float(reward.bonus),
                noise_sd=float(reward.noise_sd),
                win=float(reward.win),
                loss=float(reward.loss),
                drift_sd=drift.sd if drift else 0.0,
                drift_low=drift.low if drift else 0.0,
                drift_high=drift.high if drift else 0.0,
            ),
        )
