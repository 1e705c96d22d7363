"""Slopes: parameters that say how another one changes within a session.

A slope's name says what it does, so any table of parameters, or `--set`, can rebuild the model:
learning_rate__pupil is for each unit of a column, and learning_rate__stage__test is for one level.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from cogtransfer.core.engine.variant import CENTRE, SCALE, with_effect
from cogtransfer.core.errors import InputError
from cogtransfer.core.inputs import level_name
from cogtransfer.core.model import Model
from cogtransfer.core.parameters import Parameter
from cogtransfer.core.priors import IDENTITY, LOG, Prior
from cogtransfer.core.reward_scale import RewardScale

JOIN = "__"
SUFFIXES = (CENTRE, SCALE, "_sd", "_low", "_high")  # of the columns beside a slope's own


class Slope(NamedTuple):
    parameter: str
    column: str
    level: str = ""  # none for a column of numbers
    reference: str = ""  # the level that it is compared with, if that is known
    centre: float = 0.0  # the number at which the parameter has its own value
    scale: float = 1.0  # the SD of the numbers, which the prior follows

    @property
    def name(self) -> str:
        return JOIN.join(filter(None, [self.parameter, self.column, level_name(self.level)]))


def with_slope(model: Model, slope: Slope) -> Model:
    """The model with one more free parameter, as widely spread as the one that it changes."""
    parameter = model.parameters[model.names.index(slope.parameter)]
    if parameter.locked or parameter.whole:
        raise InputError(f"{parameter.name} is part of what defines {model.name}, and cannot vary.")
    prior = parameter.distribution
    recoded = RewardScale(1, 2).rescale(replace(model, parameters=[parameter], learning_ignores=()))
    if normal_scale(recoded.parameters[0].distribution) != normal_scale(prior):
        raise InputError(
            f"{parameter.name} cannot vary in {model.name}, since the scale of its prior moves "
            "with the rewards. Give it a Normal prior, or LogNormal if it is not an amount."
        )
    width, power = 1.0, 0
    if prior.link == IDENTITY:  # so the slope is in the parameter's own units
        width, power = prior.width, 1 if parameter.reward_level else parameter.reward_power
    added = Parameter(
        slope.name,
        0.0,
        prior=Prior(IDENTITY, 0.0, prior.sd, width=width / slope.scale),
        smooth=parameter.smooth,
        reward_power=power,
    )
    input = f"{slope.column}={level_name(slope.level)}" if slope.level else slope.column
    model = with_effect(model, parameter.name, added, input, slope.centre)
    # As parameters, these are written beside the slope in every table.
    constants = [
        Parameter(slope.name + suffix, value, fixed=True, locked=True)
        for suffix, value in ((CENTRE, slope.centre), (SCALE, slope.scale))
        if not slope.level
    ]
    return replace(model, parameters=[*model.parameters, *constants])


def normal_scale(prior: Prior) -> tuple[float, ...]:
    """Two priors that agree in this give a slope the same meaning."""
    if prior.link == IDENTITY:
        return (IDENTITY,)
    return prior.link, prior.offset, 1.0 if prior.link == LOG else prior.width


def with_named_slopes(model: Model, values: Mapping[str, float]) -> Model:
    """The model with any slopes of its parameters that these names stand for."""
    values = {name.lower(): value for name, value in values.items()}
    parameters = {name.lower(): name for name in model.names}
    others = {*parameters, *(name + suffix for name in values for suffix in SUFFIXES)}
    for name in values:
        parameter, column, level = [*name.split(JOIN, 2), "", ""][:3]
        if parameter in parameters and column and name not in others:
            centre, scale = values.get(name + CENTRE, 0.0), values.get(name + SCALE, 1.0)
            if not scale > 0:
                raise InputError(f"{name}{SCALE} must be above 0.")
            slope = Slope(parameters[parameter], column, level)
            slope = slope if level else slope._replace(centre=centre, scale=scale)
            model = with_slope(model, slope)
    return model
