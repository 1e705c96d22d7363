"""Choices within each fixed pair of options: people's, and those that a held-out fit predicts."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.engine.agent import run
from cogtransfer.core.engine.record import tracing
from cogtransfer.core.model import Model
from cogtransfer.inference.means import t_margin
from cogtransfer.inference.wording import interval

PEOPLE, ALL = "participants", "(all)"


def predicted_pairs(
    data: Dataset, models: Sequence[Model], heldout: pl.DataFrame
) -> pl.DataFrame | None:
    """The share of each pair's choices that go to its first option, in the stages held out."""
    pairs = data.family.analysis.pairs(data)
    if pairs is None:
        return None
    answered = np.concatenate([person.answered for person in data.people])
    counts = [person.answered.sum() for person in data.people]
    person = np.repeat(np.arange(len(counts)), counts)
    stage = np.concatenate([player.stage[player.answered] for player in data.people])
    choices = pairs.with_columns(
        person=person,
        stage=pl.Series(data.stages).gather(stage),
        condition=data.frame["condition"].filter(answered),
    )
    parts, first = [], pairs["first"].to_numpy()
    for fold in data.stages:
        shares = {PEOPLE: pairs["is_taken"].cast(pl.Float64).to_numpy()}
        for model in models:
            fits = heldout.filter(model=model.name, fold=fold)
            shares[model.name] = _probabilities(data, model, fits)[np.arange(len(first)), first]
        for source, share in shares.items():
            part = choices.with_columns(fold=pl.lit(fold), source=pl.lit(source), share=share)
            # Nothing is predicted for someone with no choices in the fitted stage.
            part = part.filter((pl.col("stage") == fold).any().over("person"))
            parts.append(part.filter(pl.col("stage") != fold).drop_nulls("pair").drop_nans("share"))
    rows = pl.concat(parts)
    by_condition = rows.filter(pl.col("condition").n_unique() > 1).sort("condition")
    return _summarise(pl.concat([rows.with_columns(condition=pl.lit(ALL)), by_condition]))


def _probabilities(data: Dataset, model: Model, fits: pl.DataFrame) -> Floats:
    """[choice, action]: the fitted model's probabilities, or NaN where a fit failed."""
    records = []
    for person, fit in zip(data.seen_by(model).people, fits.rows(named=True), strict=True):
        records.append(tracing(person.answered.sum(), n_actions=data.n_actions))
        if fit["log_likelihood"] is not None:
            run(model, np.array([fit[name] for name in model.names]), person.episode, records[-1])
    return np.concatenate([record.p_action for record in records])


def _summarise(rows: pl.DataFrame) -> pl.DataFrame:
    keys, share = ["fold", "stage", "pair", "condition", "source"], pl.col("share")
    table = (
        rows.group_by(*keys, "person", maintain_order=True)
        .agg(share.mean())
        .group_by(keys, maintain_order=True)
        .agg(mean=share.mean(), error=share.std() / pl.len().sqrt(), participants=pl.len())
    )
    margin = pl.Series(t_margin(table["error"], table["participants"].to_numpy() - 1)).fill_nan(
        None
    )
    table = table.with_columns(low=pl.col("mean") - margin, high=pl.col("mean") + margin)
    return table.select(*keys, "mean", "low", "high", "participants").sort(
        "pair", maintain_order=True
    )


def pair_findings(data: Dataset, pairs: pl.DataFrame) -> list[str]:
    """The pair that a fit to the first stage predicts worst."""
    pooled = pairs.filter(fold=data.stages[0], condition=ALL)
    observed = pl.col("mean").filter(pl.col("source") == PEOPLE).first().over("stage", "pair")
    misses = pooled.with_columns(miss=(pl.col("mean") - observed).abs()).sort("miss").tail(1)
    lines = []
    for stage, pair in misses["stage", "pair"].rows():
        people, *models = pooled.filter(stage=stage, pair=pair).rows(named=True)
        predicted = ", ".join(f"{row['source']} {row['mean']:.3f}" for row in models)
        lines.append(
            f"Fits to stage {data.stages[0]} miss most on {pair} in stage {stage}. Participants "
            f"chose so on {interval(people)} of those trials. The models predict: {predicted}."
        )
    return lines
