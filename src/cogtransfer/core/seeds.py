"""Seeds. Every participant has streams of their own, so no result depends on who runs beside it."""

import math
import zlib
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.errors import InputError
from cogtransfer.core.model import Model

Stream = NDArray[np.uint64]  # one number, which each draw advances

# SplitMix64 (Steele, Lea & Flood, 2014): passing a NumPy generator into compiled code would
# cost more than simulating the participant.
_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


class Seeds(NamedTuple):
    """Where one participant's streams start. They are the same for every model."""

    task: int
    choices: int
    parameters: int


def participant_seeds(seed: int, condition: str, index: int) -> Seeds:
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    sequence = np.random.SeedSequence(seed, spawn_key=(zlib.crc32(condition.encode()), index))
    return Seeds(*sequence.generate_state(3, np.uint64).tolist())


def new_stream(seed: int) -> Stream:
    return np.array([seed], dtype=np.uint64)


def _scramble(bits: Stream) -> Stream:
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return (bits ^ (bits >> np.uint64(31))) >> np.uint64(12)


def uniform(stream: Stream) -> float:
    """A draw strictly between 0 and 1."""
    stream[0] += _STEP
    return (float(np.int64(_scramble(stream[0]))) + 0.5) * 2.0**-52


def below(stream: Stream, limit: int) -> int:
    return int(uniform(stream) * limit)


def normal(stream: Stream) -> float:
    return math.sqrt(-2.0 * math.log(uniform(stream))) * math.cos(2.0 * math.pi * uniform(stream))


def shuffle(stream: Stream, items: Integers) -> None:
    for last in range(len(items) - 1, 0, -1):
        other = below(stream, last + 1)
        items[last], items[other] = items[other], items[last]


def draw_action(stream: Stream, probabilities: Floats) -> int:
    point = uniform(stream)
    action, passed = 0, 0.0
    for earlier in range(len(probabilities) - 1):
        passed += probabilities[earlier]
        action += point >= passed
    return action


def draw_people(count: int, seed: int, condition: str, indices: range) -> Integers:
    """Which of `count` people each participant is. Each condition cycles through its own shuffle.

    Unlike independent draws, this uses everyone equally often.
    """
    start = np.uint64(participant_seeds(seed, condition, 0).parameters)
    order = np.argsort(_scramble(start + np.arange(count, dtype=np.uint64) * _STEP), kind="stable")
    return order[np.array(indices, dtype=np.int64) % count]


def draw_parameters(model: Model, seeds: list[int]) -> Floats:
    """One row for each seed, from the priors cut to the bounds.

    A draw depends on the parameter's name alone, so fixing one leaves the others as they were.
    """
    values = np.tile(model.defaults(), (len(seeds), 1))
    for column, parameter in enumerate(model.parameters):
        if parameter.fixed or not parameter.drawn:
            continue
        prior = parameter.distribution
        linked = NormalDist(prior.mean, prior.sd)
        low, high = (linked.cdf(prior.linked(bound)) for bound in parameter.bounds)
        keys = np.array(seeds, dtype=np.uint64) + np.uint64(zlib.crc32(parameter.name.encode()))
        shares = low + (high - low) * (_scramble(keys * _STEP) + 0.5) * 2.0**-52
        drawn = [prior.value(linked.inv_cdf(p)) for p in shares.clip(1e-16, 1 - 1e-16).tolist()]
        values[:, column] = np.clip(drawn, *parameter.bounds)
    return values
