"""How far people's effects point the way that each model's do (Franklin & Frank, Figure 10)."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats
from cogtransfer.core.model import Model
from cogtransfer.core.running.runner import Runner
from cogtransfer.core.running.simulation import Cohort, Measures, cohorts, measure, trouble
from cogtransfer.gridworld.analysis.contrasts import levels
from cogtransfer.gridworld.analysis.scoring import cosine
from cogtransfer.gridworld.design.design_file import GridDesign
from cogtransfer.inference.means import usable_weights
from cogtransfer.inference.regression.summary import summarise

AGENTS, AGENTS_A_CHUNK = 1000, 125  # for each model and condition
CLEAR_PREDICTION = 4  # standard errors from 0, in some contrast
SCHEMA: dict[str, type[pl.DataType]] = {
    "model": pl.String,
    **dict.fromkeys(["mean", "low", "high"], pl.Float64),
    "note": pl.String,
}


def compare_with_models(
    design: GridDesign,
    effects: Mapping[str, Floats],
    sizes: Mapping[str, int],
    models: Sequence[Model],
    seed: int,
    runner: Runner,
) -> tuple[pl.DataFrame, list[str]]:
    """The cosine between draws of `effects` and each model's contrasts, and any warnings.

    As in the paper, a model's contrasts vary as they would in a sample of these `sizes`.
    """
    weights = usable_weights(design, list(sizes))[0]
    weights = weights[:, [design.contrast_names.index(name) for name in effects]]
    chunks = [
        (cohort, models)
        for condition in sizes
        for cohort in cohorts(design, condition, seed, AGENTS, AGENTS_A_CHUNK)
    ]
    parts = list(runner.map(_measure, chunks, "Simulating the models"))
    scores = np.concatenate([part.scores for part in parts], axis=1)
    people = np.stack([draws.ravel() for draws in effects.values()], axis=1)
    rows = []
    for model, model_scores in zip(
        models, scores.reshape(len(models), len(sizes), AGENTS, -1), strict=True
    ):
        contrasts = model_scores @ weights.swapaxes(1, 2)  # [condition, agent, contrast]
        mean = contrasts.mean(axis=1).sum(axis=0) - [
            levels(design).get(name, 0) for name in effects
        ]
        error = np.sqrt(contrasts.var(axis=1).sum(axis=0) / AGENTS)
        row: dict[str, object] = {"model": model.name}
        row |= {f"predicted {name}": value for name, value in zip(effects, mean, strict=True)}
        if (np.abs(mean) <= CLEAR_PREDICTION * error).all():
            rows.append(row | {"note": "It predicts no effect, so it has no direction."})
            continue
        covariance = sum(
            np.cov(agents.T) / size for agents, size in zip(contrasts, sizes.values(), strict=True)
        )
        batches = np.random.default_rng(seed).multivariate_normal(mean, covariance, len(people))
        rows.append(row | summarise(cosine(people, batches)))
    schema = SCHEMA | {f"predicted {name}": pl.Float64 for name in effects}
    troubles = trouble(*np.sum([(part.capped.sum(), part.timeouts.sum()) for part in parts], 0))
    return pl.DataFrame(rows, schema), [
        f"In the models' predictions, {warning}" for warning in troubles
    ]


def _measure(chunk: tuple[Cohort, Sequence[Model]]) -> Measures:
    return measure(*chunk)
