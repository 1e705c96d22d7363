"""The coordinates in which a model's free parameters are searched."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.model import Model
from cogtransfer.core.parameters import Parameter
from cogtransfer.core.priors import IDENTITY, LOG, Prior, unlink

REACH = 8.0  # with no bound, the search stops this many prior SDs out


class Space(NamedTuple):
    """value = offset + width × unlink(coordinate). The arrays go by free parameter."""

    defaults: Floats  # by parameter, free or not
    free: Integers
    link: Integers
    offset: Floats
    width: Floats
    limits: Floats  # [free, (low, high)], as values
    box: Floats  # the same, as coordinates
    mean: Floats  # of a normal prior on the coordinate
    precision: Floats  # 0 for maximum likelihood
    rough: Flags  # the likelihood can jump along it


def place_values(space: Space, point: Floats, values: Floats) -> None:
    """Write the parameter values at a point."""
    for axis in range(len(point)):
        value = space.offset[axis] + space.width[axis] * unlink(space.link[axis], point[axis])
        values[space.free[axis]] = min(max(value, space.limits[axis, 0]), space.limits[axis, 1])


def values_at(space: Space, point: Floats) -> Floats:
    values = space.defaults.copy()
    place_values(space, point, values)
    if not space.precision.any():  # so that an estimate at a bound is that bound exactly
        at_bound = point[:, None] == space.box
        values[space.free[at_bound.any(axis=1)]] = space.limits[at_bound]
    return values


def _prior(parameter: Parameter, reward_unit: float) -> Prior:
    prior, factor = parameter.distribution, reward_unit**parameter.reward_power
    return replace(prior, offset=prior.offset * factor, width=prior.width * factor)


def _limits(parameter: Parameter, reward_unit: float) -> tuple[float, float]:
    prior, (low, high) = _prior(parameter, reward_unit), parameter.bounds
    if parameter.search:
        factor = reward_unit**parameter.reward_power
        low, high = max(low, parameter.search[0] * factor), min(high, parameter.search[1] * factor)
    return (
        low if math.isfinite(low) else prior.value(prior.mean - REACH * prior.sd),
        high if math.isfinite(high) else prior.value(prior.mean + REACH * prior.sd),
    )


def _likelihood_axis(prior: Prior, low: float, high: float) -> Prior:
    """A logarithmic axis for a positive parameter, shifted so that it can reach its bound."""
    if low >= 0:
        knee = max(
            prior.value(prior.mean - 3 * prior.sd) - low, 1e-4 * min(high - low, prior.width)
        )
        return Prior(LOG, 0, 1, offset=low - knee, width=knee)
    spread = prior.value(prior.mean + prior.sd / 2) - prior.value(prior.mean - prior.sd / 2)
    return Prior(IDENTITY, 0, 1, width=spread)


def _axes(model: Model, use_priors: bool, reward_unit: float) -> list[Prior]:
    priors = [_prior(parameter, reward_unit) for parameter in model.free]
    if use_priors:
        return priors
    limits = [_limits(parameter, reward_unit) for parameter in model.free]
    return [_likelihood_axis(prior, *own) for prior, own in zip(priors, limits, strict=True)]


def make_space(model: Model, use_priors: bool, reward_unit: float = 1.0) -> Space:
    """With priors, the coordinates are those on which each prior is normal."""
    axes = _axes(model, use_priors, reward_unit)
    limits = [_limits(parameter, reward_unit) for parameter in model.free]
    box = np.array([[*map(axis.linked, own)] for axis, own in zip(axes, limits, strict=True)])
    mean, sd = _floats([axis.mean for axis in axes]), _floats([axis.sd for axis in axes])
    box = box.reshape(-1, 2)
    return Space(
        defaults=model.defaults(),
        free=np.flatnonzero([not parameter.fixed for parameter in model.parameters]).copy(),
        link=np.array([axis.link for axis in axes], dtype=np.int64),
        offset=_floats([axis.offset for axis in axes]),
        width=_floats([axis.width for axis in axes]),
        limits=_floats(limits).reshape(-1, 2),
        box=np.where(np.isfinite(box), box, mean[:, None] + np.outer(sd, [-REACH, REACH])),
        mean=mean,
        precision=use_priors / sd**2,
        rough=np.array([not parameter.smooth for parameter in model.free], dtype=np.bool_),
    )


def screening_points(model: Model, use_priors: bool, reward_unit: float, seed: int) -> Floats:
    """Evenly spread points: the priors' medians, then from widened priors and the whole box."""
    size, box = len(model.free), make_space(model, use_priors, reward_unit).box
    root = 2.0
    for _ in range(30):
        root = (1 + root) ** (1 / (size + 1))
    # A Kronecker sequence on the generalised golden ratio, shifted by the seed.
    steps = np.outer(np.arange(8 + 16 * size), root ** -np.arange(1.0, size + 1))
    shares = ((np.random.default_rng(seed).random(size) + steps) % 1).clip(1e-9, 1 - 1e-9)
    shares[0] = 0.5
    points = box[:, 0] + shares * (box[:, 1] - box[:, 0])
    from_prior = len(points) if use_priors else len(points) // 2
    for column, axis in enumerate(_axes(model, use_priors, reward_unit)):
        prior = _prior(model.free[column], reward_unit)
        widened = map(NormalDist(prior.mean, 1.5 * prior.sd).inv_cdf, shares[:from_prior, column])
        points[:from_prior, column] = [axis.linked(prior.value(each)) for each in widened]
    return np.asarray(points.clip(box[:, 0], box[:, 1]))


def _floats(numbers: Sequence[object]) -> Floats:
    return np.array(numbers, dtype=np.float64)
