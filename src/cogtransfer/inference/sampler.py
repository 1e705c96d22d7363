"""One chain of NumPyro's No-U-Turn sampler. This is the only module that needs JAX."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.compilation_cache import compilation_cache
from numpyro.infer import NUTS

from cogtransfer.core.arrays import Floats
from cogtransfer.core.checkpoints import Checkpoints
from cogtransfer.inference.regression import (
    COEFFICIENT_SD,
    SPREAD_SD,
    Likelihood,
    Regression,
    spread_of,
)
from cogtransfer.inference.whitening import Axes


class Chain(NamedTuple):
    likelihood: Likelihood
    data: Regression
    axes: Axes
    warmup: int
    draws: int
    acceptance: float  # the rate that warm-up tunes the step size for
    seed: tuple[int, ...]


class _Values(NamedTuple):
    coefficients: Any
    effects: Any  # [person, effect]
    scales: Any  # the spreads, then the noise if there is any
    log_jacobian: Any


def run_chain(chain: Chain) -> dict[str, Floats]:
    """Draws of the coefficients and scales, and whether each transition diverged."""
    random, axes = np.random.default_rng(chain.seed), chain.axes
    start = random.uniform(-1, 1, axes.coefficients.size + axes.scales.size + axes.effects.size)
    key = random.integers(2**32, size=2, dtype=np.uint32)
    if not jax.config.values["jax_compilation_cache_dir"]:  # compiling takes longer than a chain
        compilation_cache.set_cache_dir(str(Checkpoints().folder.with_name("jax")))
    with jax.enable_x64():
        drawn = _sample(*chain[:-1], key, start)
        return {name: np.asarray(values)[chain.warmup :] for name, values in drawn.items()}


@partial(jax.jit, static_argnames=("likelihood", "warmup", "draws"))
def _sample(
    likelihood: Likelihood,
    data: Regression,
    axes: Axes,
    warmup: int,
    draws: int,
    acceptance: float,
    key: Any,
    start: Any,
) -> Any:
    """The data are arguments, so one compiled loop serves every chain and table of a size."""
    kernel = NUTS(
        potential_fn=lambda point: -_log_density(likelihood, data, _unpack(axes, point)),
        target_accept_prob=acceptance,
        step_size=0.2,
    )

    def advance(state: Any, _: None) -> tuple[Any, Any]:
        state = kernel.sample(state, (), {})
        values = _unpack(axes, state.z)
        drawn = {"coefficients": values.coefficients, "scales": values.scales}
        return state, drawn | {"diverging": state.diverging, "n_steps": state.num_steps}

    return jax.lax.scan(advance, kernel.init(key, warmup, start), length=warmup + draws)[1]


def _unpack(axes: Axes, point: Any) -> _Values:
    """From the sampler's coordinates, in which the posterior is nearly a standard normal."""
    shared, scales, own = jnp.split(point, np.cumsum([len(axes.coefficients), len(axes.scales)]))
    shift, widening = axes.coefficient_root @ shared, axes.scale_errors * scales
    centre = axes.effects + axes.response @ shift
    scatter = (axes.effect_root * own.reshape(len(centre), 1, -1)).sum(axis=2)
    # An effect follows its spread as far as the prior sets it, so there is no funnel whether a
    # participant has many trials or few.
    narrowing = jnp.exp(-2 * widening)[spread_of(centre.shape[1])]
    shrinkage = 1 / (1 - axes.pooling + axes.pooling * narrowing)
    return _Values(
        axes.coefficients + shift,
        centre * shrinkage + scatter * jnp.sqrt(shrinkage),
        axes.scales * jnp.exp(widening),
        jnp.log(shrinkage).sum() / 2 + widening.sum(),
    )


def _log_density(likelihood: Likelihood, data: Regression, values: _Values) -> Any:
    """Eqs. 13, 14 and 16, up to a constant."""
    coefficients, effects, scales, log_jacobian = values
    spread = scales[spread_of(effects.shape[1])]
    prior = log_jacobian + _normal(coefficients, COEFFICIENT_SD) + _normal(scales, SPREAD_SD)
    prior += _normal(effects, spread) - len(effects) * jnp.log(spread).sum()
    linear = data.group @ (data.shared @ coefficients) + effects @ data.own.T
    linear = jnp.where(data.trials > 0, linear, 0)
    if likelihood == "normal":
        error = data.squares - (linear * (2 * data.total - data.trials * linear)).sum()
        return prior - error / (2 * scales[-1] ** 2) - data.trials.sum() * jnp.log(scales[-1])
    normaliser = jnp.exp(linear) if likelihood == "poisson" else _softplus(linear)
    return prior + (data.total * linear - data.trials * normaliser).sum()


def _softplus(values: Any) -> Any:
    """log(1 + exp(values)). Its gradient needs no further exponential, unlike that of JAX's."""
    positive = jnp.where(values > 0, values, 0)
    return positive + jnp.log(1 + jnp.exp(values - 2 * positive))


def _normal(values: Any, sd: Any) -> Any:
    return -0.5 * jnp.square(values / sd).sum()
