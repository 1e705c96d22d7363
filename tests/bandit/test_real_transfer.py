"""Real people's transfer, against what the authors of the data report."""

import runpy
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

import cogtransfer

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


def test_range_gives_the_authors_likelihood_for_all_800(shared_data):
    fits = pl.read_csv(shared_data / "human/bavard2021-fits.csv")
    table = cogtransfer.replay(shared_data / "human/bavard2021.csv", "range", parameters=fits).table
    ours = (
        table.filter(stage="learning").group_by("participant").agg(-pl.col("p_choice").log().sum())
    )
    both = ours.join(fits, "participant")
    assert len(both) == 800
    assert both["p_choice"].to_list() == pytest.approx(both["nll_learning"].to_list(), abs=1e-6)


@pytest.mark.slow
def test_a_users_model_reads_both_outcomes(shared_data):
    data = shared_data / "human/fontanesi2019.csv"
    table = cogtransfer.replay(data, f"{EXAMPLES / 'fontanesi.py'}:model").table
    assert table["p_choice"].log().sum() == pytest.approx(-2947.2159, abs=1e-4)


@pytest.mark.slow
def test_declared_contrasts_give_the_published_accuracies(shared_data):
    fields = {"based_on": "range-adaptation"}
    fields["contrasts"] = cogtransfer.load_design(fields).model_dump()["contrasts"]
    for name in ("experiment-7", "experiment-8"):
        cell = fields["contrasts"][2]["plus"][0] | {"condition": name}
        fields["contrasts"].append(fields["contrasts"][2] | {"name": name, "plus": [cell]})
    result = cogtransfer.analyze(shared_data / "human/bavard2021.csv", design=fields)
    expected = [0.688, 0.620, 0.422, 0.269, 0.585]
    assert result["effects"]["mean"].to_list() == pytest.approx(expected, abs=5e-4)
    assert result.findings[3].endswith("below 0.5.")


@pytest.mark.slow
def test_the_cued_rules_load_with_their_sessions(shared_data):
    table = pl.read_csv(shared_data / "human/eisenberg2019-rules.csv")
    few = table.filter(pl.col("participant") <= "p002")
    result = cogtransfer.fit(few, holdout="block", folds=2)
    assert "random, delta, task-sets, abstraction" in result.findings[-1]
    assert set(result["heldout"].group_by("model").agg(pl.sum("heldout_choices"))[:, 1]) == {
        few["choice"].count()
    }


@pytest.mark.slow
def test_with_their_priors_the_sampler_gives_fontanesis_stan_estimates(shared_data):
    published = {
        "gain_rate": (0.0594, 0.0111),
        "loss_rate": (0.2410, 0.0349),
        "inverse_temperature": (0.3378, 0.0493),
    }
    priors = ["inverse_temperature ~ softplus(1, 30)", "sd(inverse_temperature) ~ halfnormal(30)"]
    for rate in ("gain_rate", "loss_rate"):
        priors += [f"{rate} ~ probit(0, 1)", f"sd({rate}) ~ halfnormal(0.1)"]
    model = replace(runpy.run_path(str(EXAMPLES / "fontanesi.py"))["model"], fast=True)
    result = cogtransfer.fit(
        shared_data / "human/fontanesi2019.csv", model, method="bayes", prior=priors
    )
    ours = dict(result["effects"].filter(term="mean")["parameter", "own_mean"].rows())
    for name, (mean, sd) in published.items():
        assert ours[name] == pytest.approx(mean, abs=sd / 5)
