"""The regression as a NumPyro model, and one chain of it. Only this module needs JAX."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax.experimental.compilation_cache import compilation_cache
from llvmlite.binding import get_host_cpu_name
from numpyro import handlers
from numpyro.infer import NUTS
from numpyro.infer.reparam import LocScaleReparam
from numpyro.infer.util import potential_energy

from cogtransfer.core.arrays import Floats
from cogtransfer.core.cache import cache_folder, remove_unused
from cogtransfer.core.jit.fingerprints import digest
from cogtransfer.inference.regression.mixed_effects import (
    COEFFICIENT_SD,
    SCALE_SD,
    Likelihood,
    Preconditioner,
    Regression,
)

# This halves the time to compile. An unknown option is an error, so it is set only where tested.
XLA_OPTIONS = {"xla_cpu_use_fusion_emitters": False} if jax.__version_info__[:2] == (0, 10) else {}


def model(likelihood: Likelihood, data: Regression, centring: Floats) -> None:
    """Franklin & Frank's Eqs. 13, 14 and 16. `centring` changes only how it is sampled."""
    n_people = len(data.group)
    n_effects = data.individual.shape[1]
    n_coefficients = data.shared.shape[2]
    coefficients = numpyro.sample(
        "coefficients", dist.Normal(0, COEFFICIENT_SD).expand([n_coefficients])
    )
    scales = numpyro.sample("scales", dist.HalfNormal(SCALE_SD).expand([data.n_scales(likelihood)]))
    spreads = scales[data.spread_of]
    with handlers.reparam(config={"effects": LocScaleReparam(centring)}):
        effects = numpyro.sample("effects", dist.Normal(0, spreads).expand([n_people, n_effects]))
    linear = data.group @ (data.shared @ coefficients) + effects @ data.individual.T
    linear = jnp.where(data.trials > 0, linear, 0)  # an empty cell must not overflow
    if likelihood == "logistic":
        outcome = _Bernoulli(logits=linear, validate_args=False)
    elif likelihood == "poisson":
        outcome = dist.Poisson(jnp.exp(linear), validate_args=False)
    else:
        outcome = dist.Normal(linear, scales[-1])
        numpyro.factor("within cells", -data.squares / (2 * scales[-1] ** 2))
    with handlers.scale(scale=data.trials):  # a cell's mean stands for each of its trials
        numpyro.sample("outcome", outcome, obs=data.mean)


class _Bernoulli(dist.BernoulliLogits):  # type: ignore[misc]  # NumPyro is untyped
    def log_prob(self, value: Any) -> Any:
        """As NumPyro's, without the `log1p` that makes a gradient take twice as long."""
        positive = jnp.where(self.logits > 0, self.logits, 0)
        return value * self.logits - positive - jnp.log(1 + jnp.exp(self.logits - 2 * positive))


class NutsChain(NamedTuple):
    """One chain to run: the unit of work that goes to a core."""

    likelihood: Likelihood
    data: Regression
    preconditioner: Preconditioner
    warmup: int
    draws: int
    acceptance: float  # the rate that warm-up tunes the step size for
    seed: tuple[int, ...]


def run_chain(chain: NutsChain) -> dict[str, Floats]:
    """Draws of the coefficients and scales, and whether each transition diverged."""
    random, data = np.random.default_rng(chain.seed), chain.data
    size = data.shared.shape[2] + data.n_scales(chain.likelihood) + data.n_effects
    start, key = random.uniform(-1, 1, size), random.integers(2**32, size=2, dtype=np.uint32)
    if not jax.config.values["jax_compilation_cache_dir"]:  # compiling takes longer than a chain
        compilation_cache.set_cache_dir(str(_compiled_folder()))
    with jax.enable_x64():
        drawn = _sample(*chain[:-1], key, start)
        return {name: np.asarray(values)[chain.warmup :] for name, values in drawn.items()}


def _compiled_folder() -> Path:
    """A cache for this kind of processor, which may not be able to run another's code."""
    processor = get_host_cpu_name(), np.show_config("dicts")["SIMD Extensions"]
    remove_unused(folder := cache_folder() / "jax" / digest(processor))
    return folder


@partial(jax.jit, static_argnames=("likelihood", "warmup", "draws"), compiler_options=XLA_OPTIONS)
def _sample(
    likelihood: Likelihood,
    data: Regression,
    preconditioner: Preconditioner,
    warmup: int,
    draws: int,
    acceptance: float,
    key: Any,
    start: Any,
) -> Any:
    """The data are arguments, so one compiled loop serves every chain and table of a size."""
    kernel = NUTS(
        potential_fn=partial(_potential, likelihood, data, preconditioner),
        target_accept_prob=acceptance,
        step_size=0.2,
    )

    def advance(state: Any, _: None) -> tuple[Any, Any]:
        state = kernel.sample(state, (), {})
        sites = _sites(data, preconditioner, state.z)
        drawn = {"coefficients": sites["coefficients"], "scales": jnp.exp(sites["scales"])}
        return state, drawn | {"diverging": state.diverging, "n_steps": state.num_steps}

    return jax.lax.scan(advance, kernel.init(key, warmup, start), length=warmup + draws)[1]


def _potential(
    likelihood: Likelihood, data: Regression, preconditioner: Preconditioner, point: Any
) -> Any:
    sites = _sites(data, preconditioner, point)
    return potential_energy(model, (likelihood, data, preconditioner.centring), {}, sites)


def _sites(data: Regression, preconditioner: Preconditioner, point: Any) -> dict[str, Any]:
    """The model's unconstrained values at a point. The map is linear, so it needs no Jacobian."""
    shared, scales, individual = jnp.split(
        point, [data.shared.shape[2], len(point) - data.n_effects]
    )
    coefficients = preconditioner.coefficients + preconditioner.coefficient_root @ shared
    scatter = (preconditioner.effect_root * individual.reshape(len(data.group), 1, -1)).sum(axis=2)
    effects = preconditioner.effects + preconditioner.response @ coefficients + scatter
    return {
        "coefficients": coefficients,
        "scales": jnp.log(preconditioner.scales) + preconditioner.scale_errors * scales,
        "effects_decentered": effects
        / preconditioner.scales[data.spread_of] ** (1 - preconditioner.centring),
    }
