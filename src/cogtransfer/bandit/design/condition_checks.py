"""Refuse a condition's task that cannot be dealt, with the field and the remedy."""

import numpy as np

from cogtransfer.bandit.design.condition_task import Version
from cogtransfer.bandit.task import NOT_SHOWN
from cogtransfer.core.errors import InputError, require_distinct, require_known

ROUNDING = 1e-9


def check_version(version: Version) -> None:
    added = [dimension for stage in version.stages for dimension in stage.adds]
    require_known("stages.adds", "dimension", added, version.features)
    require_distinct("added dimension", added)
    if unused := [dimension for dimension in version.features if dimension not in added]:
        raise InputError(f"No stage adds the dimension '{unused[0]}'.")
    if not (version.stages[0].adds and version.stages[0].notice):
        raise InputError("The first stage begins a block, so it needs adds, and has notice.")
    _ = version.displays
    for index, name in enumerate(version.stage_names):
        _check_stage(version, index, f"Stage '{name}'")
    if version.has_payoffs:
        _check_payoffs(version)
    if version.reward.kind == "binary":
        _check_chances(version)
    elif (version.reward.win, version.reward.loss) != (1, 0):
        raise InputError('reward: win and loss need kind = "binary".')
    if version.reward.win <= version.reward.loss:
        raise InputError("reward: win must be above loss. To avoid losses, give win = 0.")


def _check_stage(version: Version, index: int, where: str) -> None:
    stage = version.stages[index]
    if stage.lengths[0] > stage.lengths[1]:
        raise InputError("stages.trials: a range must run from fewest to most.")
    if (stage.criterion or 0) > stage.lengths[0]:
        raise InputError(f"{where}: criterion is above trials, which is its cap. Raise trials.")
    if not isinstance(stage.targets, str):
        require_known(f"{where}, targets", "added dimension", stage.targets, stage.adds)
    is_dealt = not version.displays.is_listed[version.displays.stage == index].all()
    for dimension, count, first in zip(
        version.features, version.count_in_play()[index], version.introduced, strict=True
    ):
        if first <= index and is_dealt and count < version.options:
            raise InputError(
                f"Dimension '{dimension}' has {count} features, too few to deal one to each "
                f"of {version.options} options."
            )
    _check_offers(version, index, where)
    before = version.has_target[index - 1] * (index > 0)
    if stage.shift:
        _check_shift(version, index, where, before.sum())
    elif version.by_targets[index] and before @ np.isin(list(version.features), [*stage.features]):
        raise InputError(
            f"{where}: features may take the target out of play. Say where it goes, as in "
            'shift = "same dimension".'
        )


def _check_offers(version: Version, index: int, where: str) -> None:
    """A feature that may be the one to pay must be among the options."""
    names, unused = version.numbering.names, ~version.in_use[index]
    correct = version.displays.correct[version.displays.stage == index]
    if absent := [own for own in correct if own != NOT_SHOWN and unused[own]]:
        raise InputError(f"{where}: correct is '{names[absent[0]]}', which it does not deal.")
    is_new = (version.introduced == index) | bool(version.stages[index].shift)
    is_drawn = is_new & (version.has_target[index] > 0) & version.by_targets[index]
    lacking = is_drawn[version.numbering.owner] & version.plan.in_play[index] & unused
    if lacking.any():
        raise InputError(
            f"{where}: the target may be '{names[lacking.argmax()]}', which it never shows. "
            "Give payoffs, or name those that it shows in features."
        )


def _check_shift(version: Version, index: int, where: str, n_targets: float) -> None:
    stage, counts = version.stages[index], version.count_in_play()[index]
    if not version.by_targets[index]:
        raise InputError(f"{where}: shift moves a target, and none pays here. Change payoffs.")
    if abs(n_targets - 1) > ROUNDING or stage.targets not in ("each", []):
        raise InputError(
            f"{where}: shift needs exactly one target from before, and draws no others. Give "
            'an earlier stage targets = "one", and this one no targets.'
        )
    if 1 in counts or (stage.shift == "other dimension" and np.count_nonzero(counts) < 2):
        raise InputError(f"{where}: shift has nowhere to go. Add a dimension, or features.")


def _check_payoffs(version: Version) -> None:
    level, drift = version.own_payoffs.level, version.drift
    if version.carry != 1 or any(stage.targets != "each" for stage in version.stages):
        raise InputError("payoffs and drift take the place of targets. Remove carry and targets.")
    if not (version.reward.has_usual_means or version.is_paid.any()):
        raise InputError(
            "payoffs and drift take the place of reward.base and .bonus. Remove those."
        )
    if drift and (drift.low >= drift.high or ((level < drift.low) | (level > drift.high)).any()):
        raise InputError("drift: low must be below high, with every payoff between them.")
    if drift and (version.plan.criterion[:-1].astype(bool) & np.isnan(level[1:]).any(1)).any():
        raise InputError(
            "drift: payoffs would jump over the trials that a criterion skips. Give the stage "
            "after it every feature's payoff, or remove the criterion."
        )
    # A dimension that payoffs leaves out altogether adds nothing.
    owner = version.numbering.owner
    is_priced = np.isin(owner, owner[~np.isnan(level).all(axis=0)])
    is_set = np.logical_or.accumulate(~np.isnan(level))
    lacking = (version.in_use & is_priced & ~is_set).any(axis=0)
    if lacking.any() and not drift:
        raise InputError(f"payoffs: give '{version.numbering.names[lacking.argmax()]}' one too.")


def _check_chances(version: Version) -> None:
    reward, displays, first = version.reward, version.displays, version.numbering.first[:-1]
    bonuses = (version.targets.bonus * version.has_target)[version.by_targets]
    chances = [*displays.expected[np.isnan(displays.outcomes)]]
    for part in (bonuses.clip(max=0), bonuses.clip(min=0)):
        chances += [*(reward.base + part.sum(axis=1))]
    if (displays.correct != NOT_SHOWN).any():
        chances += [reward.base, reward.base + reward.bonus]
    if version.drift:
        chances += [len(first) * version.drift.low, len(first) * version.drift.high]
    elif version.has_payoffs:
        for extreme in (np.minimum, np.maximum):
            chances += [
                *extreme.reduceat(version.levels * version.in_use, first, axis=1).sum(axis=1)
            ]
    known = [chance for chance in chances if not np.isnan(chance)] or [0]
    if min(known) < -ROUNDING or max(known) > 1 + ROUNDING:
        fields = "payoffs and drift" if version.has_payoffs else "base, bonus and carry"
        raise InputError(
            f"reward: binary rewards need chances from 0 to 1, but {fields} give "
            f"{min(known):g} to {max(known):g}."
        )
