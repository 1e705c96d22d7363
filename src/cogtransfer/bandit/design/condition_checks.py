"""Refuse a condition whose trials cannot be drawn, with the field and the remedy."""

import numpy as np

from cogtransfer.bandit.design.condition_task import ConditionTask
from cogtransfer.bandit.design.payoffs import FeaturePayoff, ListedPayoff, TargetPayoff
from cogtransfer.bandit.task import NOT_SHOWN
from cogtransfer.core.errors import InputError

ROUNDING = 1e-9


def check_task(task: ConditionTask) -> None:
    for index, stage in enumerate(task.stages):
        where = f"Stage '{stage.name}'"
        if stage.lengths[0] > stage.lengths[1]:
            raise InputError("stages.trials: a range must run from fewest to most.")
        if stage.criterion > stage.lengths[0]:
            raise InputError(f"{where}: criterion is above trials, which is its cap. Raise trials.")
        _check_enough_features(task, index)
        _check_paying_features_are_shown(task, index, where)
        if stage.shift:
            _check_shift(task, index, where)
    _check_feature_payoffs(task)
    if task.reward.kind == "binary":
        _check_chances(task)
    elif (task.reward.win, task.reward.loss) != (1, 0):
        raise InputError('reward: win and loss need kind = "binary".')
    if task.reward.win <= task.reward.loss:
        raise InputError("reward: win must be above loss. To avoid losses, give win = 0.")


def _check_enough_features(task: ConditionTask, index: int) -> None:
    if task.displays.is_listed[task.displays.stage == index].all():
        return
    for dimension, count, added_in in zip(
        task.features.dimensions, task.n_in_play[index], task.added_in, strict=True
    ):
        if added_in <= index and count < task.options:
            raise InputError(
                f"Dimension '{dimension}' has {count} features, too few to deal one to each "
                f"of {task.options} options."
            )


def _check_paying_features_are_shown(task: ConditionTask, index: int, where: str) -> None:
    stage, names = task.stages[index], task.features.names
    for correct in task.displays.correct[task.displays.stage == index]:
        if correct != NOT_SHOWN and not stage.in_use[correct]:
            raise InputError(f"{where}: correct is '{names[correct]}', which it does not deal.")
    if isinstance(stage.payoff, TargetPayoff):
        draws_target = ((task.added_in == index) | bool(stage.shift)) & (stage.has_target > 0)
        never_shown = draws_target[task.features.dimension_of] & stage.in_play & ~stage.in_use
        if never_shown.any():
            raise InputError(
                f"{where}: the target may be '{names[never_shown.argmax()]}', which it never "
                "shows. Give payoffs, or name those that it shows in features."
            )


def _check_shift(task: ConditionTask, index: int, where: str) -> None:
    stage, counts = task.stages[index], task.n_in_play[index]
    if not isinstance(stage.payoff, TargetPayoff):
        raise InputError(f"{where}: shift moves a target, and none pays here. Change payoffs.")
    n_targets = task.stages[index - 1].has_target.sum() if index else 0
    if abs(n_targets - 1) > ROUNDING or stage.targets not in ("each", []):
        raise InputError(
            f"{where}: shift needs exactly one target from before, and draws no others. Give "
            'an earlier stage targets = "one", and this one no targets.'
        )
    if 1 in counts or (stage.shift == "other dimension" and np.count_nonzero(counts) < 2):
        raise InputError(f"{where}: shift has nowhere to go. Add a dimension, or features.")


def _check_feature_payoffs(task: ConditionTask) -> None:
    payoffs = np.array([stage.new_payoffs for stage in task.stages])
    is_set = ~np.isnan(payoffs)
    if drift := task.drift:
        if drift.low >= drift.high or ((payoffs < drift.low) | (payoffs > drift.high)).any():
            raise InputError("drift: low must be below high, with every payoff between them.")
        follows_criterion = np.array([stage.criterion > 0 for stage in task.stages[:-1]], np.bool_)
        if not is_set[1:][follows_criterion].all():
            raise InputError(
                "drift: payoffs would jump over the trials that a criterion skips. Give the stage "
                "after it every feature's payoff, or remove the criterion."
            )
        return
    # A dimension that payoffs leaves out altogether adds nothing.
    dimension_of = task.features.dimension_of
    needs_payoff = np.isin(dimension_of, dimension_of[is_set.any(axis=0)])
    in_use = np.array([stage.in_use for stage in task.stages])
    lacking = (in_use & needs_payoff & ~np.logical_or.accumulate(is_set)).any(axis=0)
    if lacking.any():
        raise InputError(f"payoffs: give '{task.features.names[lacking.argmax()]}' one too.")


def _check_chances(task: ConditionTask) -> None:
    chances = [chance for index in range(len(task.stages)) for chance in _chances(task, index)]
    if chances and (min(chances) < -ROUNDING or max(chances) > 1 + ROUNDING):
        fields = "payoffs and drift" if task.has_feature_payoffs else "base, bonus and carry"
        raise InputError(
            f"reward: binary rewards need chances from 0 to 1, but {fields} give "
            f"{min(chances):g} to {max(chances):g}."
        )


def _chances(task: ConditionTask, index: int) -> list[float]:
    """Chances to win in this stage, among which are the lowest and the highest."""
    stage, base, first = task.stages[index], task.reward.base, task.features.first[:-1]
    match stage.payoff:
        case TargetPayoff(bonus):
            bonuses = bonus * stage.has_target
            return [base + bonuses.clip(max=0).sum(), base + bonuses.clip(min=0).sum()]
        case FeaturePayoff(payoffs):
            if task.drift:
                return [len(first) * task.drift.low, len(first) * task.drift.high]
            used = payoffs * stage.in_use
            return [extreme.reduceat(used, first).sum() for extreme in (np.minimum, np.maximum)]
        case ListedPayoff():
            displays, rows = task.displays, task.displays.stage == index
            by_feature = rows & (displays.correct != NOT_SHOWN)
            is_left_to_luck = (rows & ~by_feature)[:, None] & np.isnan(displays.outcomes)
            of_correct = [base, base + task.reward.bonus] if by_feature.any() else []
            return [*displays.expected[is_left_to_luck], *of_correct]
