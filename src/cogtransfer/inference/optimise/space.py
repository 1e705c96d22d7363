"""The coordinates in which a model's free parameters are searched."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.model import Model
from cogtransfer.core.parameters import Parameter
from cogtransfer.core.priors import IDENTITY, LOG, Prior, unlink

PRIOR_SDS = 8.0  # with no bound, the search stops this many prior SDs out
LEAST_SHIFT = 1e-4  # of a parameter's range: a logarithmic axis does not resolve finer than this
GENERIC = 2  # the screened points from here on have no special values, such as a median of 0
DECIMALS = 10  # kept of what the scale of rewards could change by rounding alone
SAME_COST = 0.01  # two optima this close, in log units, are one
APART = 1.0  # points closer than this, in search coordinates, lead to the same optimum
WIDENING = 1.5  # of the priors for screening, since some people lie outside them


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
    discontinuous: Flags  # the likelihood can jump along it
    order: Integers  # the axes, with those that learning ignores first


def place_values(space: Space, point: Floats, values: Floats) -> None:
    """Write the parameter values at a point."""
    for axis in range(len(point)):
        value = space.offset[axis] + space.width[axis] * unlink(space.link[axis], point[axis])
        values[space.free[axis]] = min(max(value, space.limits[axis, 0]), space.limits[axis, 1])


def values_at(space: Space, point: Floats) -> Floats:
    values = space.defaults.copy()
    place_values(space, point, values)
    if not space.precision.any():  # so that an estimate at a bound is that bound exactly
        at_bound = np.abs(point[:, None] - space.box) < 1e-12
        values[space.free[at_bound.any(axis=1)]] = space.limits[at_bound]
    return values


def without(space: Space, is_held: Flags) -> Space:
    """The space of the other axes. A problem's `values` must then hold the rest."""
    kept = {name: getattr(space, name)[~is_held] for name in Space._fields if name != "defaults"}
    return space._replace(**kept)._replace(order=space.order.argsort()[~is_held].argsort())


def _limits(parameter: Parameter) -> tuple[float, float]:
    prior, (low, high) = parameter.distribution, parameter.bounds
    if parameter.search:
        low, high = max(low, parameter.search[0]), min(high, parameter.search[1])
    return (
        low if math.isfinite(low) else prior.value(prior.mean - PRIOR_SDS * prior.sd),
        high if math.isfinite(high) else prior.value(prior.mean + PRIOR_SDS * prior.sd),
    )


def _axis(parameter: Parameter, use_priors: bool) -> Prior:
    """With priors, a coordinate is the one on which the prior is normal."""
    prior, (low, high) = parameter.distribution, _limits(parameter)
    if use_priors:
        return prior
    if low >= 0 and not parameter.reward_level:  # logarithmic, but shifted to reach the bound
        small = prior.value(prior.mean - 3 * prior.sd) - low
        shift = max(small, LEAST_SHIFT * min(high - low, prior.width))
        return Prior(LOG, 0, 1, offset=low - shift, width=shift)
    spread = prior.value(prior.mean + prior.sd / 2) - prior.value(prior.mean - prior.sd / 2)
    return Prior(IDENTITY, 0, 1, offset=prior.offset, width=spread)


def make_space(model: Model, use_priors: bool) -> Space:
    axes = [_axis(parameter, use_priors) for parameter in model.free]
    limits = [_limits(parameter) for parameter in model.free]
    box = np.reshape(
        [[*map(axis.linked, ends)] for axis, ends in zip(axes, limits, strict=True)], (-1, 2)
    )
    mean, sd = np.array([axis.mean for axis in axes], float), np.array([axis.sd for axis in axes])
    box = np.where(np.isfinite(box), box, mean[:, None] + np.outer(sd, [-PRIOR_SDS, PRIOR_SDS]))
    return Space(
        defaults=model.defaults(),
        free=np.flatnonzero([not parameter.fixed for parameter in model.parameters]).copy(),
        link=np.array([axis.link for axis in axes], np.int64),
        offset=np.array([axis.offset for axis in axes], float),
        width=np.array([axis.width for axis in axes], float),
        limits=np.array(limits, float).reshape(-1, 2),
        box=box.round(DECIMALS),
        mean=mean,
        precision=1 / sd**2 if use_priors else np.zeros(len(axes)),
        discontinuous=np.array([not parameter.smooth for parameter in model.free], np.bool_),
        order=np.argsort(
            [parameter.name not in model.learning_ignores for parameter in model.free], stable=True
        ),
    )


def screening_points(model: Model, use_priors: bool, seed: int) -> Floats:
    """Evenly spread points: the priors' medians, then from widened priors and the whole box."""
    size, box = len(model.free), make_space(model, use_priors).box
    # Roberts's Kronecker sequence, shifted by the seed. SciPy's Sobol and Halton points found no
    # better optima, and importing scipy.stats for them adds half a second to every fit.
    root = 2.0
    for _ in range(30):  # to the generalised golden ratio, where root**(size + 1) = root + 1
        root = (1 + root) ** (1 / (size + 1))
    steps = np.outer(np.arange(8 + 16 * size), root ** -np.arange(1.0, size + 1))
    shares = ((np.random.default_rng(seed).random(size) + steps) % 1).clip(1e-9, 1 - 1e-9)
    shares[0] = 0.5
    points = box[:, 0] + shares * (box[:, 1] - box[:, 0])
    from_prior = len(points) if use_priors else len(points) // 2
    for column, parameter in enumerate(model.free):
        prior, axis = parameter.distribution, _axis(parameter, use_priors)
        widened = map(
            NormalDist(prior.mean, WIDENING * prior.sd).inv_cdf, shares[:from_prior, column]
        )
        points[:from_prior, column] = [axis.linked(prior.value(linked)) for linked in widened]
    return np.asarray(points.round(DECIMALS).clip(box[:, 0], box[:, 1]))
