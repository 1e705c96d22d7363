"""Malloy et al.'s five claims, each as a test on simulated agents.

Unless a claim names a metric, it is tested on episodic performance in stages 2 and 3, where
there is something to transfer. Intervals are 95%, from resampling the agents.
"""

import math
from collections.abc import Callable
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from cogtransfer.bandit.design.sections import METRICS, SCALES
from cogtransfer.core.arrays import Floats
from cogtransfer.planning.effects import resampled_interval

RESAMPLES = 1000
CONDITIONS = ("positive", "null", "negative")
EPISODIC = METRICS.index("episodic")
TESTED_SCALES = {"adjusted": "the paper's adjusted reward", "gain": "gain over chance"}
VERDICTS = HOLDS, UNSETTLED, FAILS = "holds", "unsettled", "fails"

LEVEL = 0.1  # a change within this, a twentieth of a target's bonus, counts as none
RISES, DOES_NOT_RISE, STAYS_LEVEL = (0, math.inf), (-math.inf, LEVEL), (-LEVEL, LEVEL)


class Test(NamedTuple):
    verdict: str
    evidence: str


class Claim(NamedTuple):
    text: str
    model: str
    # Takes the means as [resample, condition, block, metric], with the sample itself first.
    tests: Callable[[Floats], list[Test]]


def _test(label: str, resampled: Floats, claimed: tuple[float, float]) -> Test:
    """It holds if the interval is inside the claimed range, and fails if it is outside."""
    (estimate, low, high), (least, most) = resampled_interval(resampled), claimed
    inside, outside = least < low and high < most, high < least or most < low
    verdict = HOLDS if inside else FAILS if outside else UNSETTLED
    return Test(verdict, f"{label} {estimate:+.2f} [{low:+.2f}, {high:+.2f}]")


def _changes(means: Floats, first: int, last: int, claimed: tuple[float, float]) -> list[Test]:
    """In each condition, a test of the change from block `first` to block `last`."""
    change = means[:, :, last - 1, EPISODIC] - means[:, :, first - 1, EPISODIC]
    return [
        _test(f"block {last} − {first}, {name}", change[:, index], claimed)
        for index, name in enumerate(CONDITIONS)
    ]


def _gap(means: Floats, pair: tuple[int, int]) -> Test:
    """A test that the first of two conditions scores higher."""
    overall, (first, second) = means[..., EPISODIC].mean(axis=2), pair
    label = f"{CONDITIONS[first]} − {CONDITIONS[second]}"
    return _test(label, overall[:, first] - overall[:, second], RISES)


def _frl_does_not_improve(means: Floats) -> list[Test]:
    gaps = [_gap(means, pair) for pair in combinations(range(3), 2)]
    differ = any(gap.verdict != UNSETTLED for gap in gaps)  # in either direction
    depends = Test(HOLDS if differ else UNSETTLED, ", ".join(gap.evidence for gap in gaps))
    return [depends, *_changes(means, 1, 6, DOES_NOT_RISE)]


def _cucb_levels_off(means: Floats) -> list[Test]:
    early = (means[:, :, 2, EPISODIC] - means[:, :, 0, EPISODIC]).mean(axis=1)
    return [_test("block 3 − 1, all conditions", early, RISES), *_changes(means, 3, 6, STAYS_LEVEL)]


def _ibl_is_stable(means: Floats) -> list[Test]:
    return _changes(means, 1, 6, STAYS_LEVEL)


def _cc_rl_orders_and_improves(means: Floats) -> list[Test]:
    return [*(_gap(means, pair) for pair in pairwise(range(3))), *_changes(means, 1, 6, RISES)]


def _differences_shrink(means: Floats) -> list[Test]:
    spread = np.ptp(means.mean(axis=2), axis=1)
    tests = []
    for first, second in pairwise(range(len(METRICS))):
        label = f"range of conditions, {METRICS[first]} − {METRICS[second]}"
        tests.append(_test(label, spread[:, first] - spread[:, second], RISES))
    return tests


CLAIMS = {
    1: Claim(
        "FRL depends on the condition, and does not improve across blocks",
        "frl",
        _frl_does_not_improve,
    ),
    2: Claim(
        "CUCB learns the condition in the first blocks, and then stays level",
        "cucb",
        _cucb_levels_off,
    ),
    3: Claim("IBL is stable across blocks", "ibl", _ibl_is_stable),
    4: Claim(
        "CC-RL orders positive > null > negative, and improves across blocks in each",
        "cc-rl",
        _cc_rl_orders_and_improves,
    ),
    5: Claim(
        "CC-RL's differences between conditions shrink from jumpstart to episodic to asymptotic",
        "cc-rl",
        _differences_shrink,
    ),
}


def judge(model: str, scores: Floats, seed: int) -> list[tuple[int, str, Test]]:
    """The number, scale and result of each claim about a model.

    `scores` is [condition, agent, scale, block, stage, metric].
    """
    random, later = np.random.default_rng(seed), scores[:, :, :, :, 1:].mean(axis=4)
    means = np.stack([_resampled_means(condition, random) for condition in later], axis=1)
    return [
        (number, scale, _together(claim.tests(means[:, :, SCALES.index(scale)])))
        for number, claim in CLAIMS.items()
        for scale in TESTED_SCALES
        if claim.model == model
    ]


def _resampled_means(agents: Floats, random: np.random.Generator) -> Floats:
    count = len(agents)
    resamples = (random.integers(count, size=count) for _ in range(RESAMPLES))
    weights = [np.ones(count), *(np.bincount(resample, minlength=count) for resample in resamples)]
    return np.tensordot(np.array(weights) / count, agents, axes=1)


def _together(tests: list[Test]) -> Test:
    """A claim is as weak as its weakest part."""
    parts = (text if verdict == HOLDS else f"{text} ({verdict})" for verdict, text in tests)
    return Test(max((test.verdict for test in tests), key=VERDICTS.index), "; ".join(parts))
