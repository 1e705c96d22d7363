"""The three ways in which a stage can pay, and which of them a design's fields give it.

Each gives an option's utility: its mean reward or, if rewards are binary, its chance to win.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cogtransfer.bandit.design.generate.arrays import FEATURE_PAYOFF, LISTED_PAYOFF, TARGET_PAYOFF
from cogtransfer.bandit.design.label_index import LabelIndex
from cogtransfer.bandit.design.sections import Reward, TaskFields
from cogtransfer.core.arrays import Floats
from cogtransfer.core.designs.rewards import Gamble
from cogtransfer.core.errors import InputError


@dataclass(frozen=True, eq=False)
class TargetPayoff:
    """`reward.base`, plus a bonus for each target that the option has."""

    kind: ClassVar = TARGET_PAYOFF
    bonus: Floats  # [dimension]
    uses_carry: bool  # some target is from an earlier stage, so `carry` multiplies its bonus


@dataclass(frozen=True, eq=False)
class FeaturePayoff:
    """The sum of the payoffs of the option's features. They may drift."""

    kind: ClassVar = FEATURE_PAYOFF
    payoffs: Floats  # [feature]: the one that was set last, or 0
    win_factors: Floats  # [feature]: what it multiplies a win by


@dataclass(frozen=True, eq=False)
class ListedPayoff:
    """What each of the stage's displays says, in its `correct`, `expected` or `outcomes`."""

    kind: ClassVar = LISTED_PAYOFF
    names_correct: bool  # some display does so by `correct`


StagePayoff = TargetPayoff | FeaturePayoff | ListedPayoff


def stage_payoffs(
    fields: TaskFields, carry: float, features: LabelIndex, has_target: Floats
) -> list[StagePayoff]:
    """A stage pays what it lists. If it lists nothing, features pay if any has a payoff or drift
    is given, and otherwise targets do."""
    by_default: list[StagePayoff]
    if fields.payoffs or fields.drift or any(stage.payoffs for stage in fields.stages):
        _refuse_target_fields(fields, carry)
        by_default = [*_feature_payoffs(fields, features)]
    else:
        by_default = [*_target_payoffs(fields, carry, has_target)]
    return [
        ListedPayoff(any(display.correct for display in stage.shows))
        if stage.lists_payoffs
        else payoff
        for stage, payoff in zip(fields.stages, by_default, strict=True)
    ]


def new_payoffs(fields: TaskFields, features: LabelIndex) -> tuple[Floats, Floats]:
    """[stage, feature]: the payoffs that each stage sets, and their win factors, or else NaN."""
    payoffs, win_factors = np.full((2, len(fields.stages), len(features.labels)), np.nan)
    for index, stage in enumerate(fields.stages):
        given = stage.payoffs if index else fields.payoffs | stage.payoffs
        for feature, payoff in zip(features.find("payoffs", [*given]), given.values(), strict=True):
            if not isinstance(payoff, Gamble):
                payoffs[index, feature], win_factors[index, feature] = payoff, 1
            elif fields.reward.kind == "binary":
                payoffs[index, feature], win_factors[index, feature] = payoff.chance, payoff.amount
            else:
                raise InputError('payoffs: a chance needs kind = "binary" under [reward].')
    return payoffs, win_factors


def _feature_payoffs(fields: TaskFields, features: LabelIndex) -> list[FeaturePayoff]:
    """A payoff holds from the stage that sets it until another does."""
    by_stage = []
    last = FeaturePayoff(np.zeros(len(features.labels)), np.ones(len(features.labels)))
    for payoffs, win_factors in zip(*new_payoffs(fields, features), strict=True):
        is_kept = np.isnan(payoffs)
        last = FeaturePayoff(
            np.where(is_kept, last.payoffs, payoffs),
            np.where(is_kept, last.win_factors, win_factors),
        )
        by_stage.append(last)
    return by_stage


def _target_payoffs(fields: TaskFields, carry: float, has_target: Floats) -> list[TargetPayoff]:
    """Once a later stage adds targets, older ones pay `carry` times the bonus, until a shift."""
    by_stage, added_in = [], np.array(fields.added_in)
    weights: Floats = np.zeros(len(added_in))
    uses_carry = False
    for index, stage in enumerate(fields.stages):
        if stage.shift:
            weights, uses_carry = np.where(added_in <= index, 1.0, 0.0), False
        elif stage.adds and stage.targets:
            weights = np.where(added_in < index, carry, added_in == index)
            uses_carry = bool(has_target[index, added_in < index].any())
        shared_by = np.abs(weights) @ has_target[index] if fields.bonuses == "mean" else 1
        by_stage.append(
            TargetPayoff(fields.reward.bonus * (weights / (shared_by or 1)), uses_carry)
        )
    return by_stage


def _refuse_target_fields(fields: TaskFields, carry: float) -> None:
    """These have no effect. They may keep their defaults, which a stored design spells out."""
    if carry != 1 or any(stage.targets != "each" for stage in fields.stages):
        raise InputError("payoffs and drift take the place of targets. Remove carry and targets.")
    is_changed = (fields.reward.base, fields.reward.bonus) != (Reward().base, Reward().bonus)
    if is_changed and not any(stage.lists_payoffs for stage in fields.stages):
        raise InputError(
            "payoffs and drift take the place of reward.base and .bonus. Remove those."
        )
