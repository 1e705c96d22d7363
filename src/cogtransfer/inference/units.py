"""What the unit of reward does to a fit."""

import math
from collections.abc import Sequence

import numpy as np

from cogtransfer.core.agent import run
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import Dataset
from cogtransfer.core.model import Model
from cogtransfer.core.record import scoring

PEOPLE_TRIED = 5  # a dependence on the unit shows in almost anyone


def unit_notes(data: Dataset, models: Sequence[Model]) -> list[str]:
    """Say which priors follow rewards that are far from 1 in size, and which models cannot."""
    if data.reward_unit == 1:
        return []
    size, notes = f"Rewards are about {data.reward_unit:g} in size", []
    scaled = sorted({each.name for model in models for each in model.free if each.reward_power})
    if scaled:
        notes.append(f"{size}, so the priors of {' and '.join(scaled)} were rescaled to suit.")
    if tied := [model.name for model in models if _depends_on_unit(data, model)]:
        notes.append(
            f"{size}, and the fit of {', '.join(tied)} depends on that unit, as may the ranking. "
            f"To fit rewards of about 1, divide them by {data.reward_unit:g}."
        )
    return notes


def _depends_on_unit(data: Dataset, model: Model) -> bool:
    """Whether the likelihood changes when rewards and parameters are converted together."""
    powers = np.array([0 if each.fixed else each.reward_power for each in model.parameters])
    plain, converted = model.defaults(), model.defaults() * data.reward_unit**powers
    for person in data.seen_by(model).people[:PEOPLE_TRIED]:
        small = data.family.scale_rewards(person.episode, 1 / data.reward_unit)
        try:
            one = run(model, plain, small, scoring())
            other = run(model, converted, person.episode, scoring())
        except InputError:  # the fit itself reports that
            continue
        if not math.isclose(one, other, rel_tol=1e-6):
            return True
    return False
