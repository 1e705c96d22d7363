"""Differences from a baseline, and in each direction of prediction."""

import math

import numpy as np
import polars as pl
import pytest

import cogtransfer


@pytest.fixture(scope="module")
def people():
    table = cogtransfer.simulate("reversal", "delta", participants=5, seed=1)["table"]
    stage = pl.when(pl.col("trial") <= 30).then(pl.lit("early")).otherwise(pl.lit("late"))
    return table.with_columns(stage=stage)


def total_and_error(rows, column, model, baseline):
    gaps = (rows.filter(model=model)[column] - rows.filter(model=baseline)[column]).to_numpy()
    return gaps.sum(), np.std(gaps, ddof=1) * math.sqrt(len(gaps))


def test_differences_are_from_a_baseline_that_is_fitted_too(people):
    result = cogtransfer.fit(people, "delta", baseline="random", method="map")
    total, error = total_and_error(result["fits"], "log_evidence", "delta", "random")
    assert result["comparison"]["model", "baseline", "difference", "difference_se"].rows() == [
        ("delta", "random", pytest.approx(total), pytest.approx(error)),
        ("random", "random", 0, 0),
    ]
    assert f"against random, delta +{total:,.1f} (SE {error:,.1f})." in str(result)


def test_a_baseline_may_have_its_terms_in_another_order(people):
    model = "delta + start + asymmetry"
    result = cogtransfer.fit(people, model, baseline="delta+asymmetry+start", method="map")
    assert result["comparison"]["model", "baseline"].rows() == [(model, model)]


def test_each_direction_has_its_own_rows_and_finding(people):
    result = cogtransfer.fit(people, "delta", baseline="random", holdout="stage", method="map")
    for place, (fitted, scored) in enumerate([("early", "late"), ("late", "early")]):
        rows = result["heldout"].filter(fold=fitted)
        total, error = total_and_error(rows, "heldout_log_likelihood", "delta", "random")
        row = result["directions"].row(
            by_predicate=(pl.col("fitted") == fitted) & (pl.col("model") == "delta"), named=True
        )
        chance = len(people.filter(stage=scored)) * math.log(1 / 3)
        assert row["scored"] == scored
        assert (row["difference"], row["difference_se"]) == pytest.approx((total, error))
        assert row["chance_log_likelihood"] == pytest.approx(chance)
        assert row["heldout_log_likelihood"] == pytest.approx(chance + total)
        assert result.findings[place].startswith(f"Fitted on stage {fitted} and scored on {scored}")
        assert f"{abs(total):,.1f} (SE {error:,.1f})" in result.findings[place]
