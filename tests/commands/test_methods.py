"""A report's Methods are true of its run, and enough to rebuild the likelihood."""

import math
import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import cogtransfer
from cogtransfer.bandit.models import delta
from cogtransfer.core.family import all_families
from cogtransfer.report.methods.models import model_methods, paragraphs

MODELS = [model for family in all_families() for model in family.models]
DESIGN = {"family": "bandit", "options": 2, "blocks": 2, "stages": [{"trials": 12}]}
DESIGN["reward"] = {"kind": "binary", "base": 0.2, "bonus": 0.6}


def text_of(model, use="map"):
    return model_methods([model], use)[f"The model {model.name}"]


def numbers(pattern, text):
    return [float(part.replace("−", "-")) for part in re.search(pattern, text).groups()]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: f"{model.family}-{model.name}")
def test_the_rules_of_a_built_in_model_and_its_terms_name_every_parameter(model):
    for part in (model, *model.known_terms.values()):
        assert part.equations
        assert [name for name in part.names if not re.search(rf"\b{name}\b", part.equations)] == []
    assert "are not known" not in text_of(model)


def test_a_switch_is_described_only_if_it_is_on():
    ibl = next(model for model in MODELS if model.name == "ibl")
    assert "keep_memory" not in text_of(ibl)
    assert "With keep_memory = 1, the memory and t run on" in text_of(ibl.fix(keep_memory=1))


def test_a_users_model_gives_its_own_rules_and_never_borrows_them():
    mine = replace(delta.model, name="mine", learn=lambda *arguments: None)
    assert "Rescorla" not in text_of(mine) and "rules of mine are not known" in text_of(mine)
    equations = """
        Nothing is
        learned:
            Q ← Q

        So it guesses."""
    assert list(paragraphs(equations)) == ["Nothing is learned:\n  Q ← Q", "So it guesses."]
    assert "  Q ← Q\n" in text_of(replace(mine, equations=equations))


def test_the_stated_priors_and_rules_give_the_estimate(tmp_path):
    """On rewards of −5 and 15, with missed and forced trials, and a block that spans sessions."""
    row = pl.int_range(pl.len()).over("participant")
    table = cogtransfer.simulate(DESIGN, "delta", participants=2).table.select(
        "participant",
        "block",
        "trial",
        choice=pl.when(row != 3).then("choice"),
        reward=pl.when(row != 3).then(20 * pl.col("reward") - 5),
        forced=row == 5,
        session=1 + (row >= 18),
        n_options=2,
    )
    result = cogtransfer.fit(table, "delta", method="map", out=tmp_path)
    methods = (tmp_path / "methods.txt").read_text("utf-8")
    assert methods == result.methods + "\n"
    assert "44 free choices, 2 forced ones and no response on 2 trials" in methods
    assert f"cogtransfer {cogtransfer.__version__} and the seed 0" in methods
    (start,) = numbers(r"initial_value: fixed at (\S+)", methods)
    rate_prior = numbers(r"learning_rate: logistic\(z\), .*Normal\((\S+), (\S+)\)", methods)
    unit, *prior = numbers(r"inverse_temperature: (\S+) × exp.*Normal\((\S+), (\S+)\)", methods)
    fit = result["fits"].row(0, named=True)
    trials = table.filter(participant=fit["participant"]).drop_nulls("choice")

    def log_likelihood(rate, inverse_temperature):
        values, total = defaultdict(lambda: np.full(2, start)), 0.0
        for trial in trials.iter_rows(named=True):
            q, choice = values[trial["session"], trial["block"]], trial["choice"] - 1
            if not trial["forced"]:
                total += inverse_temperature * q[choice] - np.logaddexp(*inverse_temperature * q)
            q[choice] += rate * (trial["reward"] - q[choice])
        return total

    def log_posterior(z):
        means, sds = np.transpose([rate_prior, prior])
        values = 1 / (1 + math.exp(-z[0])), unit * math.exp(z[1])
        return log_likelihood(*values) - (((z - means) / sds) ** 2).sum() / 2

    rate, inverse_temperature = fit["learning_rate"], fit["inverse_temperature"]
    assert log_likelihood(rate, inverse_temperature) == pytest.approx(fit["log_likelihood"])
    mode = np.log([rate / (1 - rate), inverse_temperature / unit])
    for step in 0.03 * np.vstack([np.eye(2), -np.eye(2)]):
        assert log_posterior(mode + step) < log_posterior(mode)
    assert result.counts["Participants with several sessions"] == "2"
    assert not any("sessions" in warning for warning in result.warnings)


def test_an_effect_within_a_session_has_its_equation():
    people = cogtransfer.simulate(DESIGN, "delta", participants=2)
    methods = cogtransfer.fit(people, "delta", method="map", effect="learning_rate ~ trial").methods
    assert re.search(r"g\(g⁻¹\(learning_rate\) \+ \w+ × \(\[trial\] − 6.5\)\)", methods)
    assert "g(z) = logistic(z)" in methods


def test_analyze_says_who_was_left_out():
    table = cogtransfer.simulate("reversal", "delta", participants=4).table
    first = pl.col("participant") == table["participant"][0]
    table = table.remove(first & (pl.int_range(pl.len()) > 30))
    kept, dropped = (cogtransfer.analyze(table, "reversal", exclude=flag) for flag in (False, True))
    assert "Marked, but kept in every result: 1 participant (unfinished: 1)" in kept.methods
    assert "Left out: 1 participant (unfinished: 1)" in dropped.methods
    assert any("still in every result" in warning for warning in kept.warnings)


def test_power_with_many_models_has_short_headlines_and_its_settings():
    result = cogtransfer.power("reversal", ["delta", "frl", "random"], pool=30, level=0.01)
    assert 0 < len(result.headlines) <= 5 and "of 3 models" in result.headlines[0]
    assert any("frl" in line and "delta" in line for line in result.details)
    assert "30 participants were simulated" in result.methods and "level 0.01" in result.methods


def test_recover_states_how_its_people_were_made_and_fitted():
    methods = cogtransfer.recover(DESIGN, "delta", participants=3, method="ml").methods
    assert "3 participants were simulated" in methods and "by maximum likelihood" in methods
    assert "learning_rate: logistic(z), from 0 to 1, with z ~ Normal(−1, 1)" in methods
