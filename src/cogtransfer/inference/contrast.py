"""The difference between the group's medians of two parameters, in their own units.

It always comes from a hierarchical model. A t test of people's estimates finds differences that
are not there, since a prior pulls harder on the parameter that the choices say less about.
"""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats
from cogtransfer.core.errors import InputError, require_known
from cogtransfer.core.parameters import Parameter
from cogtransfer.inference.estimates import Estimates
from cogtransfer.inference.fit_warnings import no_effect
from cogtransfer.inference.wording import verdict


def contrast(
    fitted: Sequence[Estimates],
    draw_means: Callable[[Estimates], Floats | None],
    first: str,
    second: str,
    model: str | None,
) -> tuple[list[str], pl.DataFrame]:
    """The finding and its table. With no `model`, it is the first of `fitted` that has both."""
    by_name = {estimates.model.name: estimates for estimates in fitted}
    free = {name: [p.name for p in estimates.model.free] for name, estimates in by_name.items()}
    model = model or max(free, key=lambda name: len({first, second} & {*free[name]}))
    require_known("contrast", "model", [model], free)
    require_known(f"Model '{model}'", "free parameter", [first, second], free[model])
    if first == second:
        raise InputError(f"A contrast needs two parameters, not {first} twice.")
    estimates, axes = by_name[model], [free[model].index(first), free[model].index(second)]
    pair, is_sampled = (
        [estimates.model.free[axis] for axis in axes],
        hasattr(estimates, "posterior"),
    )
    fits, cautions = [fit for fit in estimates.fits if not fit.failed], []
    if (
        len(
            {
                (parameter.bounds, parameter.reward_power, parameter.reward_level)
                for parameter in pair
            }
        )
        > 1
    ):
        cautions.append("Take care: they differ in unit or range, so it may mean nothing.")
    for parameter in pair:
        if not (count := sum(no_effect(parameter) not in fit.warnings for fit in fits)):
            raise InputError(f"{parameter.name} has no effect on anyone's choices in {model}.")
        if count < len(fits):
            cautions.append(
                f"{parameter.name} rests on {count:,} of {len(fits):,} people, since it has no "
                "effect for the rest."
            )
        if not (parameter.smooth or is_sampled):
            raise InputError(f'The likelihood jumps along {parameter.name}. Use method="bayes".')
    if (means := draw_means(estimates)) is None:
        raise InputError("Too few people were fitted for a contrast of the group's parameters.")
    gaps = _values(pair[0], means[:, axes[0]]) - _values(pair[1], means[:, axes[1]])
    low, high = np.quantile(gaps, [0.025, 0.975])
    row = {"model": model, "first": first, "second": second}
    numbers = {"mean": gaps.mean(), "low": low, "high": high}
    source = "credible interval" if is_sampled else "interval from a hierarchical fit"
    finding = (
        f"{model}, {first} − {second}: {verdict(numbers)}. That is the difference of the group's "
        f"medians, with a 95% {source}."
    )
    return [" ".join([finding, *cautions])], pl.DataFrame([row | numbers])


def _values(parameter: Parameter, linked: Floats) -> Floats:
    return np.array([*map(parameter.distribution.value, linked)]).clip(*parameter.bounds)
