"""The tests of held-out accuracy, against R, statsmodels and SciPy. All data are simulated."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from statsmodels.stats.anova import AnovaRM

from cogtransfer.inference.compare.anova import accuracy_tests

WITHIN = ["model", "fitted stage", "model × fitted stage"]
CONDITIONS = ["a"] * 3 + ["b"] * 5 + ["c"] * 8
# What R's car 3.1.5 gives for `unequal_groups`, with sum contrasts:
# summary(Anova(lm(y ~ condition), idata = cells, idesign = ~ model * stage, type = 3))
FROM_R = {  # F, df, df_error, p, p_corrected, epsilon
    "model": (4.55024268, 3, 39, 7.9174591e-03, 0.024643720, 0.59713076),
    "fitted stage": (0.81023763, 2, 26, 0.45566809, 0.443030704, 0.88195973),
    "model × fitted stage": (2.00491956, 6, 78, 7.4932542e-02, 0.120854141, 0.56003082),
    "condition": (4.45465485, 2, 13, 3.3615941e-02, 3.3615941e-02, 1),
    "condition × model": (3.55121809, 6, 39, 6.6826320e-03, 0.024281601, 0.59713076),
    "condition × fitted stage": (0.33880533, 4, 26, 0.84926470, 0.827230577, 0.88195973),
    "condition × model × fitted stage": (1.3870932, 12, 78, 0.19008803, 0.236731232, 0.56003082),
}


def unequal_groups():
    grid = np.random.RandomState(0).normal(size=(16, 4, 3)) * np.arange(1, 5)[:, None]
    condition = np.repeat([0, 1, 2], [3, 5, 8])[:, None, None]
    return grid + condition * np.arange(4)[:, None] * 0.6 + np.arange(3) * 0.5


def tables(grid, conditions=()):
    """From [person, model, stage], through a table whose people are in a new order each time."""
    person, model, stage = np.indices(grid.shape).reshape(3, -1).astype(str)
    heldout = pl.DataFrame(
        {"participant": person, "model": model, "fold": stage, "heldout_accuracy": grid.ravel()}
    )
    heldout = heldout.fill_nan(None).sample(fraction=1, shuffle=True, seed=0).sort("model")
    people = [
        SimpleNamespace(name=str(i), condition=condition) for i, condition in enumerate(conditions)
    ]
    return accuracy_tests(heldout, {}, people)


def test_unequal_groups_agree_with_r_and_a_failed_fit_takes_nobody_elses_condition():
    failed = np.ones((1, 4, 3))
    failed[0, 2, 1] = np.nan
    anova = tables(np.concatenate([failed, unequal_groups()]), ["c", *CONDITIONS])["anova"]
    assert anova["effect"].to_list() == list(FROM_R)
    found = anova["F", "df", "df_error", "p", "p_corrected", "epsilon"].to_numpy()
    assert found == pytest.approx(np.array(list(FROM_R.values())), rel=1e-6)
    assert anova["participants", "note"].row(0) == (16, "People by condition: a (3), b (5), c (8).")


@pytest.mark.parametrize(
    ("conditions", "note"),
    [
        ([], None),
        (["a"] * 16, None),
        (["", *CONDITIONS[1:]], "Condition is not a factor: it is empty for 1 of these people."),
        (["d", *CONDITIONS[1:]], "Condition is not a factor: 'd' has only one of these people."),
    ],
)
def test_without_usable_conditions_it_is_statsmodels_repeated_measures(conditions, note):
    grid = unequal_groups()[:, :3]
    person, model, stage = np.indices(grid.shape).reshape(3, -1)
    frame = pd.DataFrame({"person": person, "model": model, "stage": stage, "y": grid.ravel()})
    theirs = AnovaRM(frame, "y", "person", ["model", "stage"]).fit().anova_table.to_numpy()
    anova = tables(grid, conditions)["anova"]
    assert anova["F", "df", "df_error", "p"].to_numpy() == pytest.approx(theirs)
    assert anova["effect", "note"].rows() == [(effect, note) for effect in WITHIN]


def test_the_pooled_tukey_test_follows_from_the_error_and_degrees_of_freedom_beside_it():
    grid = unequal_groups()[:, :3]
    means, (first, second) = grid.mean(axis=(0, 2)), np.triu_indices(3, 1)
    tukey = tables(grid, CONDITIONS)["tukey"]
    assert tukey["difference"].to_numpy() == pytest.approx(means[first] - means[second])
    q = np.sqrt(2) * tukey["difference"].abs() / tukey["standard_error_pooled"]
    expected = stats.studentized_range.sf(q.to_numpy(), 3, tukey["df_pooled"].to_numpy())
    assert tukey["p_pooled"].to_numpy() == pytest.approx(expected)


def test_with_two_models_they_are_t_tests_and_only_the_paired_one_finds_a_small_steady_lead():
    random = np.random.default_rng(1)
    grid = random.normal(0.6, 0.1, (12, 1, 1)) + random.normal([[0.02], [0]], 0.01, (12, 2, 3))
    (row,) = tables(grid)["tukey"].rows(named=True)
    paired, pooled = (test(*grid.mean(axis=2).T) for test in (stats.ttest_rel, stats.ttest_ind))
    assert (row["p"], row["df"]) == pytest.approx((paired.pvalue, paired.df), rel=1e-5)
    assert (row["p_pooled"], row["df_pooled"]) == pytest.approx((pooled.pvalue, pooled.df))
    assert row["p"] < 0.001 < 0.05 < row["p_pooled"]


def test_accuracies_that_do_not_vary_are_not_tested():
    found = tables(np.full((16, 2, 3), 1 / 3), CONDITIONS)
    assert found["anova"]["p"].count() == found["anova"]["p_corrected"].count() == 0
    assert found["tukey"]["p"].count() == found["tukey"]["p_pooled"].count() == 0
