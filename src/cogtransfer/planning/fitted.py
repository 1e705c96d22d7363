"""What changes in a plan when the simulated people are fitted ones."""

from collections.abc import Sequence

import polars as pl

from cogtransfer.core.design import Design
from cogtransfer.core.model import Model
from cogtransfer.core.running import Runner
from cogtransfer.files.reading import read_data
from cogtransfer.planning.simulating import Simulation

PEOPLE_TRIED = 20  # in each condition, to measure the scale of their rewards


def origin(models: Sequence[Model]) -> str:
    """Where the parameters come from, as a phrase."""
    populations = [each.population for each in models if each.population]
    if not populations:
        return "the priors"
    counts = [len(set(each.names)) for each in populations]
    span = f"{min(counts):,} to " * (min(counts) < max(counts)) + f"{max(counts):,}"
    return f"{span} fitted {'person' if span == '1' else 'people'} in {populations[0].source}"


def caveats(models: Sequence[Model]) -> list[str]:
    if not any(each.population for each in models):
        return []
    return [
        f"The parameters come from {origin(models)}, taken as the whole population. The intervals "
        "leave out how another sample would differ, which matters more the fewer they are."
    ]


def as_fit_would(design: Design, models: Sequence[Model], seed: int) -> list[Model]:
    """Fitted people's models, with the priors that `fit` would give them on this design."""
    run = Simulation(design, models[:1], design.condition_names, PEOPLE_TRIED, seed)
    return [*map(read_data(pl.concat(run.choices(Runner()))).reward_scale.rescale, models)]
