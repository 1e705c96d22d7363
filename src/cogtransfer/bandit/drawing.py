"""Deal one participant's bandit trials."""

from typing import NamedTuple

import numpy as np

from cogtransfer.bandit.task import NOT_SHOWN, Session, number_wholes
from cogtransfer.engine.arrays import Flags, Floats, Integers
from cogtransfer.engine.compiling import kernel
from cogtransfer.engine.randomness import Stream, below, normal, shuffle, uniform


class Plan(NamedTuple):
    """One condition of a design, as arrays."""

    n_blocks: int
    n_options: int
    first_feature: Integers  # [dimension + 1]: each dimension's features are consecutive
    introduced: Integers  # [dimension]: the stage that adds it
    lengths: Integers  # [stage, (fewest, most)]
    one_target: Flags  # [stage]: only one of the dimensions that it adds has a target
    bonus: Floats  # [stage, dimension]: what the target adds
    base: float
    noise_sd: float
    binary: bool


@kernel
def draw_session(plan: Plan, stream: Stream) -> Session:
    n_stages, n_dimensions = plan.bonus.shape
    block, stage, position, length = _schedule(plan, stream)
    targets = _targets(plan, stream)
    features = np.full((len(block), plan.n_options, n_dimensions), NOT_SHOWN, np.int32)
    expected = np.full((len(block), plan.n_options), plan.base)
    outcomes = np.empty_like(expected)
    deck = np.arange(plan.first_feature[-1])
    for trial in range(len(block)):
        for dimension in range(n_dimensions):
            if plan.introduced[dimension] > stage[trial]:
                continue
            hand = deck[plan.first_feature[dimension] : plan.first_feature[dimension + 1]]
            shuffle(stream, hand)
            for option in range(plan.n_options):
                features[trial, option, dimension] = hand[option]
                is_target = hand[option] == targets[block[trial], dimension]
                expected[trial, option] += is_target * plan.bonus[stage[trial], dimension]
        # Only one outcome is ever seen, so the options can share their luck.
        luck = uniform(stream) if plan.binary else plan.noise_sd * normal(stream)
        for option in range(plan.n_options):
            mean = expected[trial, option]
            outcomes[trial, option] = 1.0 * (luck < mean) if plan.binary else mean + luck
    wholes, n_wholes = number_wholes(features)
    choice, reward = np.zeros(len(block), np.int32), np.zeros(len(block))
    return Session(
        features, wholes, block, stage, position, length, choice, reward,
        outcomes, expected, targets, np.array([0, len(block)]),
        plan.n_options, len(deck), n_wholes, n_stages,
    )  # fmt: skip


def _schedule(plan: Plan, stream: Stream) -> tuple[Integers, Integers, Integers, Integers]:
    """Each trial's block, stage, position in the stage, and the length of that stage."""
    most = 0
    for stage in range(len(plan.lengths)):
        most += plan.n_blocks * plan.lengths[stage, 1]
    columns, trial = np.empty((4, most), np.int32), 0
    for block in range(plan.n_blocks):
        for stage in range(len(plan.lengths)):
            fewest = plan.lengths[stage, 0]
            length = fewest + below(stream, plan.lengths[stage, 1] - fewest + 1)
            for position in range(length):
                columns[0, trial], columns[1, trial] = block, stage
                columns[2, trial], columns[3, trial] = position, length
                trial += 1
    return columns[0][:trial], columns[1][:trial], columns[2][:trial], columns[3][:trial]


def _targets(plan: Plan, stream: Stream) -> Integers:
    n_stages, n_dimensions = plan.bonus.shape
    targets = np.full((plan.n_blocks, n_dimensions), NOT_SHOWN, np.int32)
    order = np.arange(n_dimensions)
    for block in range(plan.n_blocks):
        shuffle(stream, order)
        has_target = np.zeros(n_stages, np.bool_)
        for dimension in order:
            stage, first = plan.introduced[dimension], plan.first_feature[dimension]
            if not (plan.one_target[stage] and has_target[stage]):
                count = plan.first_feature[dimension + 1] - first
                targets[block, dimension] = first + below(stream, count)
                has_target[stage] = True
    return targets
