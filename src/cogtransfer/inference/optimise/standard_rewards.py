"""Search on standard rewards, so that their coding cannot decide which optimum is found.

A model whose parameters follow the coding has the same likelihood either way, but for rounding.
Rounding errors do decide among close optima, so the search is given the same numbers to the bit.
"""

from collections.abc import Sequence

import numpy as np

from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.engine.agent import run
from cogtransfer.core.engine.record import scoring
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import find_family
from cogtransfer.core.model import Model
from cogtransfer.core.reward_scale import RewardScale
from cogtransfer.core.rule import Episode
from cogtransfer.inference.optimise.space import (
    DECIMALS,
    GENERIC,
    Space,
    make_space,
    screening_points,
    values_at,
)

PEOPLE_TRIED = 5  # a dependence on the coding shows in almost anyone but a dropout
SAME_LIKELIHOOD = 1e-5  # relative to its logarithm


def standard_episode(model: Model, episode: Episode, scale: RewardScale) -> Episode:
    """Rounded, so that the same rewards come out of any unit to the last bit."""
    standard = {
        name: ((getattr(episode, name) - scale.zero) * (1 / scale.unit)).round(8)
        for name in find_family(model.family).episodes.reward_fields
    }
    return episode._replace(**standard)


def standard_space(model: Model, space: Space, scale: RewardScale) -> Space:
    """The same coordinates, leading to the values that suit standard rewards."""
    shift, factor = np.reshape([*map(scale.conversion, model.parameters)], (-1, 2)).T
    converts = np.array(
        [parameter.reward_level or parameter.reward_power != 0 for parameter in model.parameters]
    )

    def standard(values: Floats, index: Integers, is_difference: bool = False) -> Floats:
        converted = (values - (0 if is_difference else shift[index])) / factor[index]
        return np.where(converts[index], converted.round(DECIMALS), values)

    return space._replace(
        defaults=standard(space.defaults, np.arange(len(space.defaults))),
        offset=standard(space.offset, space.free),
        width=standard(space.width, space.free, is_difference=True),
        limits=np.column_stack([standard(ends, space.free) for ends in space.limits.T]),
    )


def coding_warnings(data: Dataset, models: Sequence[Model]) -> list[str]:
    """Name the models whose rules have a unit or a zero of their own."""
    if tied := [model.name for model in models if _depends_on_coding(data, model)]:
        return [
            f"The rule of {', '.join(tied)} depends on how rewards are coded, so its fit is for "
            "the amounts in this table. They should be those that people saw."
        ]
    return []


def _depends_on_coding(data: Dataset, model: Model) -> bool:
    """Whether the likelihood changes when rewards and parameters are converted together."""
    scale, space = data.reward_scale, make_space(model, use_priors=True)
    if scale.is_standard:
        return False
    point = screening_points(model, True, seed=0)[GENERIC]
    values, standard = (
        values_at(version, point) for version in (space, standard_space(model, space, scale))
    )
    longest = sorted(data.seen_by(model).people, key=lambda person: -person.answered.sum())
    for person in longest[:PEOPLE_TRIED]:
        try:
            coded = run(model, values, person.episode, scoring())
            plain = run(model, standard, standard_episode(model, person.episode, scale), scoring())
        except InputError:  # the fit itself reports that
            continue
        if not np.isclose(coded, plain, rtol=SAME_LIKELIHOOD):
            return True
    return False
