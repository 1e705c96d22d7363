"""Model selection, against closed forms and sampling."""

import numpy as np
import pytest
from scipy import special, stats

from cogtransfer.inference.compare.comparison import exceedance_probabilities, select_models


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
