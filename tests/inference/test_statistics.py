"""Model selection and the ANOVA, against closed forms and statsmodels."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from statsmodels.stats.anova import AnovaRM

from cogtransfer.inference.anova import repeated_measures_anova, tukey_tests
from cogtransfer.inference.comparison import exceedance_probabilities, select_models


def test_with_certain_people_and_two_models_everything_has_a_closed_form():
    selection = select_models(np.array([[0, -1000.0]] * 7 + [[-1000.0, 0]] * 3))
    exceedance = stats.beta(8, 4).sf(0.5)
    risk = 0.5**10 / (0.5**10 + special.beta(8, 4))
    assert selection.frequency == pytest.approx([8 / 12, 4 / 12])
    assert selection.exceedance[0] == pytest.approx(exceedance, abs=1e-5)
    assert selection.omnibus_risk == pytest.approx(risk)
    assert selection.protected_exceedance[0] == pytest.approx(
        (1 - risk) * exceedance + risk / 2, abs=1e-5
    )


def test_exceedance_among_many_agrees_with_sampling():
    counts = np.array([1.0, 3.5, 6, 5])
    winners = np.random.default_rng(0).dirichlet(counts, 400_000).argmax(axis=1)
    assert exceedance_probabilities(counts) == pytest.approx(
        np.bincount(winners) / 400_000, abs=0.003
    )


def test_equal_evidence_favours_no_model():
    selection = select_models(np.full((20, 3), -50.0))
    assert selection.protected_exceedance == pytest.approx([1 / 3] * 3)
    assert selection.omnibus_risk > 0.5


def test_the_anova_agrees_with_statsmodels():
    grid = np.random.default_rng(0).normal(size=(9, 4, 3)) + np.arange(4)[:, None] * 0.3
    person, model, stage = np.indices(grid.shape).reshape(3, -1)
    frame = pd.DataFrame({"person": person, "model": model, "stage": stage, "y": grid.ravel()})
    theirs = AnovaRM(frame, "y", "person", ["model", "stage"]).fit().anova_table.to_numpy()
    assert repeated_measures_anova(grid)["F", "df", "df_error", "p"].to_numpy() == pytest.approx(
        theirs
    )


def test_tukey_with_two_models_is_the_paired_t_test():
    grid = np.random.default_rng(1).normal(size=(12, 2, 3))
    expected = stats.ttest_rel(*grid.mean(axis=2).T).pvalue
    assert tukey_tests(grid, ["a", "b"])["p"][0] == pytest.approx(expected, rel=1e-6)
