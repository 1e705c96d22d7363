"""A design's contrasts as a model predicts them, with their variance between participants."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.designs.design import Design
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import find_family
from cogtransfer.core.running.simulation import Measures

Z_95 = 1.96  # standard errors on each side of a normal 95% interval


class Moments(NamedTuple):
    """The mean and covariance of each condition's part of each contrast, for one participant."""

    mean: Floats  # [condition, contrast]
    covariance: Floats  # [condition, contrast, contrast]

    @property
    def effect(self) -> Floats:
        return np.asarray(self.mean.sum(axis=0))

    @property
    def variance(self) -> Floats:
        return self.covariance.diagonal(axis1=1, axis2=2)


def require_contrasts(design: Design, use: str) -> None:
    family = find_family(design.family)
    family.require(family.measure, use)
    if not design.contrast_names:
        raise InputError(
            f"Design '{design.name}' declares no contrasts. Add a [[contrasts]] table."
        )


def contrast_scores(design: Design, measures: Sequence[Measures]) -> Floats:
    """[model, condition, participant, contrast], from each condition's measures."""
    parts = [
        design.contrast_scores(condition, measured.scores)
        for condition, measured in zip(design.condition_names, measures, strict=True)
    ]
    return np.stack(parts, axis=1)


def moments(scores: Floats) -> Moments:
    """The moments of one model's [condition, participant, contrast] scores."""
    mean = scores.mean(axis=1)
    centred = scores - mean[:, None]
    return Moments(mean, np.einsum("cpi,cpj->cij", centred, centred) / (scores.shape[1] - 1))


def mixture(first: Moments, second: Moments, share: float) -> Moments:
    """The moments if each participant comes from `second` with this chance."""
    gap = second.mean - first.mean
    within = (1 - share) * first.covariance + share * second.covariance
    between = share * (1 - share) * gap[:, :, None] * gap[:, None, :]
    return Moments(first.mean + share * gap, within + between)


def allocate(design: Design, participants: int) -> Integers:
    """Share a sample among the conditions, as the design does."""
    edges = np.rint(np.cumsum([0, *design.shares()]) * participants)
    return np.asarray(np.diff(edges), dtype=np.int64)


def resampled_interval(resamples: Floats) -> tuple[float, float, float]:
    """The estimate, which is resample 0, and its 95% interval from the other resamples."""
    low, high = np.quantile(resamples[1:], [0.025, 0.975])
    return float(resamples[0]), float(low), float(high)
