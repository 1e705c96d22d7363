"""An interval is only as precise as the tails of its chains."""

import arviz
import numpy as np
import pytest

from cogtransfer.inference.regression.summary import Posterior


def test_chains_that_mix_well_except_in_a_tail_are_warned_of():
    random = np.random.default_rng(0)
    draws = random.normal(size=(4, 4000))
    for chain in draws:  # its lowest twentieth comes in a few long stays, as in a funnel
        order = np.argsort(chain)
        stays = np.split(random.permutation(chain[order[:200]]), 4)
        rest = np.split(random.permutation(chain[order[200:]]), 4)
        chain[:] = np.concatenate([part for pair in zip(stays, rest, strict=True) for part in pair])
    posterior = Posterior("x", {"a": draws}, {"sd": random.normal(size=draws.shape)}, draws > 9)
    row = posterior.table().row(0, named=True)
    expected = arviz.ess(draws, method="bulk"), arviz.ess(draws, method="tail", prob=(0.05, 0.95))
    assert (row["ess"], row["ess_tail"]) == pytest.approx(expected)
    assert row["ess"] > 400 > row["ess_tail"]
    (warning,) = posterior.warnings()
    assert "a term has a tail effective sample size" in warning
