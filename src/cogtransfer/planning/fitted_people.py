"""Plan with fitted people, in place of draws from the priors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from cogtransfer.core.designs.design import Design
from cogtransfer.core.messages import Detail
from cogtransfer.core.model import Model, Population
from cogtransfer.core.running.runner import Runner
from cogtransfer.files.tables.reading import read_data
from cogtransfer.planning.effects import Z_95
from cogtransfer.planning.simulation import Simulation

DRAWS_A_PERSON = 50
PEOPLE_TRIED = 20  # in each condition, to measure the scale of their rewards


def origin(models: Sequence[Model]) -> str:
    """Where the parameters come from, as a phrase."""
    populations = [model.population for model in models if model.population]
    if not populations:
        return "the priors"
    counts = [len(set(population.names)) for population in populations]
    span = f"{min(counts):,} to " * (min(counts) < max(counts)) + f"{max(counts):,}"
    return f"{span} fitted {'person' if span == '1' else 'people'} in {populations[0].source}"


def caveats(models: Sequence[Model]) -> list[str]:
    if not any(model.population for model in models):
        return []
    return [
        Detail(
            f"The parameters come from {origin(models)}, taken as the whole population. The "
            "intervals leave out how another sample would differ, which matters more the fewer "
            "they are."
        )
    ]


def for_planning(design: Design, models: Sequence[Model], seed: int) -> list[Model]:
    """Fitted people with their uncertainty, under the priors that `fit` would use on the design."""
    run = Simulation(design, models[:1], design.condition_names, PEOPLE_TRIED, seed)
    scale = read_data(pl.concat(run.choices(Runner()))).reward_scale
    return [with_uncertainty(scale.rescale(model), seed) for model in models]


def with_uncertainty(model: Model, seed: int) -> Model:
    """Draw each person several times from within their 95% intervals, on the priors' scales.

    Estimates under a prior vary less than the people do, which would overstate the power.
    """
    people = model.population
    if not people or people.intervals is None or np.isnan(people.intervals).all():
        return model
    values, random = np.tile(people.values, (DRAWS_A_PERSON, 1, 1)), np.random.default_rng(seed)
    for parameter in model.free:
        prior, column = parameter.distribution, model.names.index(parameter.name)
        low, high = (np.array([*map(prior.linked, ends)]) for ends in people.intervals[..., column])
        known = np.isfinite(low) & np.isfinite(high) & (high > low)
        centre, sd = (low[known] + high[known]) / 2, (high[known] - low[known]) / (2 * Z_95)
        draws = random.normal(centre, sd, (DRAWS_A_PERSON, len(sd)))
        drawn = np.vectorize(prior.value, otypes=[float])(draws)
        values[:, known, column] = drawn.clip(*parameter.bounds)
    many = Population(people.source, [*people.names] * DRAWS_A_PERSON, np.concatenate(values))
    return replace(model, population=many)
