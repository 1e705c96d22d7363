"""A `ConditionTask` as arrays, which is how compiled code can read it."""

from typing import NamedTuple

from cogtransfer.core.arrays import Flags, Floats, Integers

ORDERS = ("interleaved", "blocked", "listed")
INTERLEAVED, BLOCKED, LISTED = range(3)
SHIFTS = (None, "same dimension", "other dimension", "any dimension")
NO_SHIFT, SAME_DIMENSION, OTHER_DIMENSION, ANY_DIMENSION = range(4)
TARGET_PAYOFF, FEATURE_PAYOFF, LISTED_PAYOFF = range(3)  # the kinds in payoffs.py
EVERY_BLOCK = -1


class Displays(NamedTuple):
    """The kinds of trial, one a row. A stage without `shows` has one, which leaves all open."""

    stage: Integers
    block: Integers  # or EVERY_BLOCK
    times: Integers  # how often it comes in one round of its stage's list
    is_listed: Flags  # it lists its options, which are otherwise drawn
    features: Integers  # [display, option, dimension]
    cues: Integers  # [display, cue dimension]
    correct: Integers  # the feature that earns the bonus, or NOT_SHOWN
    expected: Floats  # [display, option], or NaN if it lists none
    outcomes: Floats  # likewise
    available: Flags  # [display, option]
    forced: Integers  # the option that is imposed, or FREE
    shown: Integers  # whose outcomes are shown: CHOSEN, ALL or NONE


class Stages(NamedTuple):
    """How long each stage is, and what it shows."""

    lengths: Integers  # [stage, (fewest, most)]
    plays_list_once: Flags  # it is as long as its displays
    order: Integers  # an index into ORDERS
    criterion: Integers  # or 0
    announced: Integers  # the last stage that began with notice
    in_play: Flags  # [stage, feature]


class TargetRules(NamedTuple):
    """When and where targets are drawn."""

    drawn_once: bool  # every block has the first one's
    added_in: Integers  # [dimension]: the stage that adds it
    is_eligible: Flags  # [dimension]: it may be given a target in that stage
    only_one: Flags  # [stage]: only one of the dimensions that it adds has a target
    shift: Integers  # [stage]: an index into SHIFTS


class Rewards(NamedTuple):
    """What options pay."""

    kind: Integers  # [stage]: TARGET_PAYOFF, FEATURE_PAYOFF or LISTED_PAYOFF
    target_bonus: Floats  # [stage, dimension]
    win_factors: Floats  # [stage, feature]
    new_payoffs: Floats  # [stage, feature]: NaN where the stage sets none
    has_feature_payoffs: bool
    # The rest are the fields of [reward] and [drift].
    is_binary: bool
    base: float
    bonus: float
    noise_sd: float
    win: float
    loss: float
    drift_sd: float
    drift_low: float
    drift_high: float


class TaskArrays(NamedTuple):
    n_blocks: int
    n_cues: int
    are_arms: bool
    first_feature: Integers  # [dimension + 1]: each dimension's features are consecutive
    stages: Stages
    displays: Displays
    targets: TargetRules
    rewards: Rewards
