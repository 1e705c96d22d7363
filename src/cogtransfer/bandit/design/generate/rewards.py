"""What an option pays. Its utility is its mean reward, or with binary rewards its chance to win."""

import math

from cogtransfer.bandit.design.generate.arrays import Rewards
from cogtransfer.bandit.task import NOT_SHOWN
from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.designs.rewards import reflect
from cogtransfer.core.seeds import Stream, normal, uniform


def target_utility(base: float, bonus: Floats, targets: Integers, features: Integers) -> float:
    """The base, plus the bonus of each target among the option's features."""
    utility = base
    for dimension in range(len(features)):
        if features[dimension] != NOT_SHOWN and features[dimension] == targets[dimension]:
            utility += bonus[dimension]
    return utility


def feature_utility(
    payoffs: Floats, win_factors: Floats, features: Integers
) -> tuple[float, float]:
    """The sum of its features' payoffs, and the product of what they multiply a win by."""
    utility, win_factor = 0.0, 1.0
    for feature in features:
        if feature != NOT_SHOWN:
            utility += payoffs[feature]
            win_factor *= win_factors[feature]
    return utility, win_factor


def listed_utility(
    base: float, bonus: float, correct: int, expected: float, features: Integers
) -> float:
    """A display either lists what each option is `expected` to pay, or names a correct feature."""
    if correct == NOT_SHOWN:
        return expected
    for feature in features:
        if feature == correct:
            return base + bonus
    return base


def update_payoffs(
    rewards: Rewards, stage: int, position: int, stream: Stream, payoffs: Floats
) -> None:
    """Bring each feature's payoff up to this trial: a stage may set it, and otherwise it drifts."""
    low, span = rewards.drift_low, rewards.drift_high - rewards.drift_low
    for feature in range(len(payoffs)):
        if position == 0 and not math.isnan(rewards.new_payoffs[stage, feature]):
            payoffs[feature] = rewards.new_payoffs[stage, feature]
        elif position == 0 and stage == 0:  # without drift, this is 0
            payoffs[feature] = low + span * uniform(stream)
        elif rewards.drift_sd > 0:
            moved = payoffs[feature] + rewards.drift_sd * normal(stream)
            payoffs[feature] = reflect(moved, low, rewards.drift_high)


def draw_luck(rewards: Rewards, stream: Stream) -> float:
    """The uniform number that decides a win, or else the normal noise."""
    return uniform(stream) if rewards.is_binary else rewards.noise_sd * normal(stream)


def pay(rewards: Rewards, utility: float, win_factor: float, luck: float) -> tuple[float, float]:
    """An option's expected reward, and its outcome with this luck."""
    if not rewards.is_binary:
        return utility, utility + luck
    win, loss = win_factor * rewards.win, rewards.loss
    return loss + utility * (win - loss), win if luck < utility else loss
