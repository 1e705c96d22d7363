"""Deal one participant's bandit trials."""

from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.compiling import kernel
from cogtransfer.core.randomness import Stream, below, normal, shuffle, uniform
from cogtransfer.families.bandit.task import NOT_SHOWN, Episode, number_wholes


class Payoffs(NamedTuple):
    """One condition of a design, as arrays."""

    n_blocks: int
    n_options: int
    first_feature: Integers  # [dimension + 1]: each dimension's features are consecutive
    introduced: Integers  # [dimension]: the stage that adds it
    lengths: Integers  # [stage, (fewest, most)]
    one_target: Flags  # [stage]: only one of the dimensions that it adds has a target
    same_targets: bool  # every block has the first one's targets
    bonus: Floats  # [stage, dimension]: what the target adds
    base: float
    noise_sd: float
    binary: bool


@kernel
def deal_episode(payoffs: Payoffs, stream: Stream) -> Episode:
    n_stages, n_dimensions = payoffs.bonus.shape
    block, stage, position, length = _schedule(payoffs, stream)
    targets = _targets(payoffs, stream)
    features = np.full((len(block), payoffs.n_options, n_dimensions), NOT_SHOWN, np.int32)
    expected = np.full((len(block), payoffs.n_options), payoffs.base)
    outcomes = np.empty_like(expected)
    deck = np.arange(payoffs.first_feature[-1])
    for trial in range(len(block)):
        for dimension in range(n_dimensions):
            if payoffs.introduced[dimension] > stage[trial]:
                continue
            hand = deck[payoffs.first_feature[dimension] : payoffs.first_feature[dimension + 1]]
            shuffle(stream, hand)
            for option in range(payoffs.n_options):
                features[trial, option, dimension] = hand[option]
                is_target = hand[option] == targets[block[trial], dimension]
                expected[trial, option] += is_target * payoffs.bonus[stage[trial], dimension]
        # Only one outcome is ever seen, so the options can share their luck.
        luck = uniform(stream) if payoffs.binary else payoffs.noise_sd * normal(stream)
        for option in range(payoffs.n_options):
            mean = expected[trial, option]
            outcomes[trial, option] = 1.0 * (luck < mean) if payoffs.binary else mean + luck
    wholes, n_wholes = number_wholes(features)
    return Episode(
        features,
        wholes,
        block,
        stage,
        position,
        length,
        choice=np.zeros(len(block), np.int32),
        reward=np.zeros(len(block)),
        outcomes=outcomes,
        expected=expected,
        targets=targets,
        session_ends=np.array([len(block)]),
        n_actions=payoffs.n_options,
        n_features=len(deck),
        n_wholes=n_wholes,
        n_stages=n_stages,
    )


def _schedule(payoffs: Payoffs, stream: Stream) -> tuple[Integers, Integers, Integers, Integers]:
    """Each trial's block, stage, position in the stage, and the length of that stage."""
    most = 0
    for stage in range(len(payoffs.lengths)):
        most += payoffs.n_blocks * payoffs.lengths[stage, 1]
    columns, trial = np.empty((4, most), np.int32), 0
    for block in range(payoffs.n_blocks):
        for stage in range(len(payoffs.lengths)):
            fewest = payoffs.lengths[stage, 0]
            length = fewest + below(stream, payoffs.lengths[stage, 1] - fewest + 1)
            for position in range(length):
                columns[0, trial], columns[1, trial] = block, stage
                columns[2, trial], columns[3, trial] = position, length
                trial += 1
    return columns[0][:trial], columns[1][:trial], columns[2][:trial], columns[3][:trial]


def _targets(payoffs: Payoffs, stream: Stream) -> Integers:
    n_stages, n_dimensions = payoffs.bonus.shape
    targets = np.full((payoffs.n_blocks, n_dimensions), NOT_SHOWN, np.int32)
    order = np.arange(n_dimensions)
    for block in range(payoffs.n_blocks):
        if payoffs.same_targets and block > 0:
            for dimension in order:
                targets[block, dimension] = targets[0, dimension]
            continue
        shuffle(stream, order)
        has_target = np.zeros(n_stages, np.bool_)
        for dimension in order:
            stage, first = payoffs.introduced[dimension], payoffs.first_feature[dimension]
            if not (payoffs.one_target[stage] and has_target[stage]):
                count = payoffs.first_feature[dimension + 1] - first
                targets[block, dimension] = first + below(stream, count)
                has_target[stage] = True
    return targets
