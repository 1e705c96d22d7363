"""Each parameter that the manual says is recovered must be, on fresh people."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import cogtransfer
from cogtransfer.bandit.models import frl, random
from cogtransfer.foresight.recovery import Recovery, confusion_table, pair_table

MANUAL = (Path(__file__).parents[2] / "docs/planning.md").read_text(encoding="utf-8")
ROWS = dict(re.findall(r"^\| `([a-z-]+)` \| (`\w+` 0\.\d\d.*) \|$", MANUAL, re.M))
FAMILIES = dict(cogtransfer.list()["models"]["name", "family"].rows())
STUDIES = {"bandit": ("feature-transfer", 60), "gridworld": ("joint-structure", 24)}


@pytest.mark.parametrize("model", [name for name in FAMILIES if name != "random"])
def test_parameters_recover_as_the_manual_says(model):
    design, people = STUDIES[FAMILIES[model]]
    stated = {
        name: float(value) for name, value in re.findall(r"`(\w+)` (-?\d\.\d\d)", ROWS[model])
    }
    found = cogtransfer.recover(design, model, participants=people, seed=1)["parameter_recovery"]
    assert set(found["parameter"]) == set(stated)
    for name, correlation in found["parameter", "rank_correlation"].rows():
        if stated[name] >= 0.7:
            # Three standard errors of Fisher's z, which for ranks is about 1.1 / √(n − 3).
            assert np.arctanh(min(correlation, 0.999)) > np.arctanh(
                min(stated[name], 0.99)
            ) - 3 * 1.1 / np.sqrt(people - 3)


def test_the_report_names_the_models_that_cannot_be_told_apart(tmp_path):
    twin = replace(frl.model, name="twin")
    result = cogtransfer.recover(
        "feature-transfer", ["frl", twin, "random"], participants=12, out=tmp_path
    )
    assert "cannot tell apart: frl and twin (50% right)." in result.path.read_text(encoding="utf-8")
    assert result["model_recovery"].filter(simulated="random", selected="random")["share"][0] > 0.8


def test_the_confusion_matrix_and_its_inverse_by_hand():
    evidence = [[1, 0], [1, 0], [1, 0], [0, 1]], [[1, 0], [0, 1], [0, 1], [1, 0]]
    models = frl.model, random.model
    found = [
        Recovery(model, None, None, np.array(own), [])
        for model, own in zip(models, evidence, strict=True)
    ]
    assert confusion_table(found).select(pl.col(pl.Float64)).to_numpy() == pytest.approx(
        np.array([[3 / 4, 3 / 5], [1 / 4, 1 / 3], [1 / 2, 2 / 5], [1 / 2, 2 / 3]])
    )
    assert pair_table(found)["correct"][0] == 5 / 8
