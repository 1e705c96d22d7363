"""Quantiles of correct and wrong response times over learning, for people and a model."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats
from cogtransfer.inference.behaviour.cells import curve_bins
from cogtransfer.inference.behaviour.columns import stages
from cogtransfer.inference.behaviour.measures import Measures

QUANTILES = 0.1, 0.5, 0.9
FEWEST_TIMES = 10  # in a bin, for its outer quantiles to mean anything
# The first of these measures that is known sorts the responses.
RESPONSES = {"accuracy": ("correct", "wrong"), "first_option": ("first option", "second option")}
KEYS = ["stage", "response", "step", "quantile"]


def compare_quantiles(
    measures: Measures, people: Mapping[str, Floats], replicas: Sequence[Mapping[str, Floats]]
) -> pl.DataFrame:
    """In ms, over all people's trials in each bin, with the model's 95% prediction interval."""
    known = [name for name in RESPONSES if not np.isnan(replicas[0].get(name, np.nan)).all()]
    trials = pl.DataFrame({"stage": stages(measures), "step": curve_bins(measures)})
    is_played, time = ~np.isnan(replicas[0]["rt_ms"]), pl.col("time")

    def quantiles(values: Mapping[str, Floats]) -> pl.DataFrame:
        response = pl.lit("all")
        if known:
            names = dict(zip([1.0, 0.0], RESPONSES[known[0]], strict=True))
            response = pl.lit(pl.Series(values[known[0]]).replace_strict(names, default=None))
        rows = trials.with_columns(response=response, time=values["rt_ms"]).filter(is_played)
        bins = rows.drop_nulls().drop_nans("time").group_by(KEYS[:-1])
        table = pl.concat(
            bins.agg(time.quantile(share, "linear"), quantile=pl.lit(share), responses=pl.len())
            for share in QUANTILES
        )
        return table.filter(pl.col("responses") >= FEWEST_TIMES)

    margin = 1.96 * time.std() * (1 + 1 / pl.len()).sqrt()
    played = pl.concat(map(quantiles, replicas)).group_by(KEYS)
    predicted = played.agg(mean=time.mean(), low=time.mean() - margin, high=time.mean() + margin)
    table = quantiles(people).join(predicted, KEYS, "left").sort(KEYS)
    return table.select(*KEYS, "responses", time.alias("people"), "mean", "low", "high")
