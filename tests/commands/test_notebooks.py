"""A result in a notebook: its findings, figures, posterior and contrasts."""

import pickle

import arviz
import nbclient
import nbformat
import numpy as np
import pytest
from inference.test_bayes import COIN, MEANS, SDS, likelihoods, spread, tosses
from scipy import special, stats

import cogtransfer
from cogtransfer import InputError, Result

DESIGN = {"family": "bandit", "options": 2, "blocks": 4, "stages": [{"trials": 20}]}
DESIGN["reward"] = {"kind": "binary", "base": 0.25, "bonus": 0.5}
CELLS = [
    f"""import arviz, cogtransfer
people = cogtransfer.simulate({DESIGN}, "delta + asymmetry", participants=8)
result = cogtransfer.fit(people, "delta + asymmetry", method="bayes", draws=100, chains=2, jobs=1)
result""",
    'result.figures["parameters"]',
    'result.contrast("learning_rate", "loss_rate")',
    "arviz.loo(result.posterior())",
]


@pytest.mark.slow
def test_a_real_notebook_shows_findings_and_figures_and_writes_nothing(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, CELLS)])
    (folder := tmp_path / "work").mkdir()
    nbclient.execute(notebook, cwd=folder)
    nbformat.write(notebook, tmp_path / "shown.ipynb")
    fit, figure, contrast, loo = (cell.outputs[-1]["data"] for cell in notebook.cells)
    assert "What was found" in fit["text/html"] and "The model delta + asym" in fit["text/html"]
    assert "image/png" in figure
    assert "learning_rate − loss_rate" in contrast["text/html"]
    assert "200 posterior samples and 8 observations" in loo["text/plain"]
    assert not list(folder.iterdir())


def test_a_users_text_stays_text():
    text = "<img src=x> $a$"
    page = Result(
        [text], {text: None}, [f"{text}!"], counts={text: text}, methods=text
    )._repr_html_()
    assert "<img" not in page and page.count("&lt;img src=x&gt; $a$") == 6


@pytest.fixture(scope="module")
def fitted():
    rates = {"learning_rate": 0.7, "loss_rate": 0.1, "inverse_temperature": 4}
    people = cogtransfer.simulate(DESIGN, "delta + asymmetry", participants=24, set=rates)
    return cogtransfer.fit(people, ["delta", "delta + asymmetry"], method="map")


def test_a_figure_keeps_its_text_when_a_user_saves_it(fitted, tmp_path):
    fitted.figures["parameters"].savefig(tmp_path / "mine.svg")
    assert ">loss_rate</text>" in (tmp_path / "mine.svg").read_text("utf-8")
    assert pickle.loads(pickle.dumps(fitted)).findings == fitted.findings


def test_a_contrast_finds_a_planted_difference(fitted):
    (row,) = fitted.contrast("learning_rate", "loss_rate").table.to_dicts()
    assert row["model"] == "delta + asymmetry" and 0 < row["low"] < row["mean"] < row["high"]
    assert row["mean"] == pytest.approx(0.6, abs=0.2)
    with pytest.raises(InputError, match="loss_rate"):
        fitted.contrast("learning_rate", "loss_rate", "delta")
    with pytest.raises(InputError, match='method="bayes"'):
        fitted.posterior()


@pytest.mark.slow
@pytest.mark.parametrize("heads", [[5, 7, 6, 9, 15, 13, 17, 16], [12, 12, 11, 12, 13, 12, 12, 12]])
def test_leaving_each_person_out_agrees_with_exact_integration(heads):
    posterior = cogtransfer.fit(tosses(heads, 20), COIN, method="bayes", draws=500).posterior()
    by_person = np.log(spread(MEANS, SDS) @ likelihoods(heads, 20).T + 1e-300)  # [mean, sd, person]
    joint = by_person.sum(axis=2) + stats.norm.logpdf(MEANS, 0.3)[:, None]
    joint += stats.halfnorm.logpdf(SDS)
    exact = special.logsumexp(joint) - special.logsumexp(joint[..., None] - by_person, axis=(0, 1))
    found = arviz.loo(posterior, pointwise=True)
    assert found.loo_i.participant.values.tolist() == [f"p{number}" for number in range(1, 9)]
    assert found.loo_i.values == pytest.approx(exact, abs=0.1)
