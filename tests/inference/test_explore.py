"""`fit --explore`: which terms it tries, which sum it names, and how that choice is scored."""

import numpy as np
import polars as pl
import pytest

import cogtransfer
from cogtransfer.bandit.models.delta import model as delta
from cogtransfer.cli import main
from cogtransfer.inference.explore.exploration import (
    Exploration,
    exploration_tables,
    finding,
    with_caveat,
)
from cogtransfer.inference.explore.stepwise import is_clear, search

TERMS = [term for name, term in delta.known_terms.items() if name != "diffusion"]


def simulate(model="delta", count=2, design="reversal", **settings):
    table = cogtransfer.simulate(design, model, participants=count, set=settings, seed=3).table
    return table.filter(block=1)


def tried(table, model, **arguments):
    one = table.filter(participant=table["participant"][0])
    return set(
        cogtransfer.fit(one, model, explore=True, method="map", **arguments)["terms"]["term"]
    )


def additive(**gains):
    """Scores of 30 people, to which each term adds its gain or costs 1, with an SD of 1."""
    noise = np.random.default_rng(0).normal(size=(len(TERMS), 30))
    noise -= noise.mean(axis=1, keepdims=True)
    of_term = {
        term.name: gains.get(term.name, -1) + row for term, row in zip(TERMS, noise, strict=True)
    }
    return lambda added: sum((of_term[name] for name in added), np.zeros(30))


def test_a_term_that_gains_unreliably_is_in_the_best_sum_but_not_the_chosen_one():
    found = search(additive(habit=3, side=2, lapse=0.2), TERMS, True)
    assert found.best == {"habit", "side", "lapse"}
    assert found.chosen == {"habit", "side"}


def test_a_sum_that_fails_for_one_person_does_not_win_by_being_short():
    usual, failure = additive(habit=2, side=2), np.r_[-900, np.zeros(29)]
    found = search(lambda added: usual(added) + failure * ("forgetting" in added), TERMS, True)
    assert found.chosen == {"habit", "side"} and not found.tied


def test_sums_that_are_as_short_and_as_unbeaten_are_named():
    usual = additive(habit=3, stickiness=2.9)
    found = search(lambda added: usual(added) - 4 * ({"habit", "stickiness"} <= added), TERMS, True)
    result = Exploration(delta, "evidence", TERMS, found)
    assert finding(result).endswith("not clearly beaten either: delta + stickiness.")
    explored = exploration_tables([result])["explored"]
    assert explored["chosen", "tied_with"].row(0) == ("delta + habit", "delta + stickiness")
    assert "chosen on these same people" in with_caveat([result], "delta + habit is best.")


def test_terms_that_exclude_each_other_are_never_combined():
    found = search(additive(asymmetry=2, confirmation=4), TERMS, True)
    assert found.chosen == {"confirmation"}
    assert not any({"asymmetry", "confirmation"} <= added for added in found.scores)


def test_a_clear_gain_allows_for_the_terms_tried_and_is_not_tiny():
    gains = np.tile([1.4, -0.6], 15)  # t(29) = 2.15, so p = 0.02
    assert is_clear(gains, 1, False) and not is_clear(gains, 7, False)
    assert is_clear(gains, 7, True)  # evidence allows for the terms by its size
    assert not is_clear(np.full(30, 0.01), 1, True)
    assert is_clear(np.array([6.0]), 7, True) and not is_clear(np.array([4.0]), 7, True)


@pytest.mark.slow
def test_only_terms_that_make_a_new_model_are_tried():
    usual = {"stickiness", "habit", "side", "lapse", "asymmetry", "forgetting", "start"}
    table = simulate()
    assert tried(table, "delta") == usual
    assert tried(table, "delta + habit", set={"lapse": 0}) == usual - {"habit", "lapse"}
    many_amounts = table.with_columns(reward=pl.col("reward") + pl.col("trial") / 100)
    assert tried(many_amounts, "delta") == usual - {"start"}
    assert "confirmation" in tried(
        simulate(count=1, design="range-adaptation").filter(condition="experiment-4"), "delta"
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments", [{}, {"method": "ml"}, {"method": "map", "holdout": "block", "folds": 2}]
)
def test_the_chosen_sum_is_an_ordinary_model_and_is_scored_on_the_other_half(arguments):
    table = simulate("delta + side", 3, side_bias=2, side_stickiness=0)
    settings = {"side_stickiness": 0, "lapse": 0, "decay": 0, "habit": 0, "initial_value": 0}
    result = cogtransfer.fit(
        table, "delta", explore=True, baseline="delta", set=settings, **arguments
    )
    explored = result["explored"].row(0, named=True)
    assert explored["chosen"] == "delta + side"
    assert (result["fits"].filter(model="delta + side")["side_stickiness"] == 0).all()
    compared = result["comparison"].filter(model="delta + side")["difference", "difference_se"]
    assert result["terms"].filter(term="side")["gain_alone", "gain_alone_se"].row(
        0
    ) == pytest.approx(compared.row(0))
    assert f"{explored['validated_gain']:,.1f}" in result.findings[0]


@pytest.mark.slow
def test_each_half_is_scored_on_what_the_other_half_chose():
    biased = {"side_bias": 3, "side_stickiness": 0}
    first = simulate("delta + side", 1, **biased).filter(condition="silent")
    second = simulate("delta + side + stickiness", 1, stickiness=-4, **biased)
    table = pl.concat([first, second.filter(condition="announced")], how="diagonal").drop("model")
    explored = cogtransfer.fit(table, "delta", explore=True, method="map")["explored"]
    choices = explored["halves_chose"].item().split("; ")  # "announced" is dealt first
    assert choices[0] != choices[1]
    fits = cogtransfer.fit(table, ["delta", *choices], method="map")["fits"]
    evidence = {row[:2]: row[2] for row in fits["model", "condition", "log_evidence"].rows()}
    gains = [
        evidence[model, other] - evidence["delta", other]
        for model, other in zip(choices, ["silent", "announced"], strict=True)
    ]
    assert explored["validated_gain"].item() == pytest.approx(sum(gains))


def test_with_no_model_the_base_is_named_and_the_report_has_the_figure(tmp_path):
    table = simulate(count=1)
    result = cogtransfer.fit(table, explore=True, method="map", out=tmp_path)
    base = result["explored"]["base"].item()
    assert f"terms were added to {base}, the best of frl, delta" in str(result)
    assert result.findings[0].startswith("Of ") and "none clearly improves" in result.findings[0]
    assert result["comparison"]["model"].to_list() == [base]
    assert (tmp_path / "figures/terms.svg").exists() and (tmp_path / "terms.csv").exists()


def test_effects_wait_until_the_terms_are_chosen():
    with pytest.raises(cogtransfer.InputError, match="Explore first"):
        cogtransfer.fit(simulate(), "delta", explore=True, effect="learning_rate ~ condition")


def test_one_sum_is_replayed_from_a_fit_of_several():
    table = simulate(count=1)
    fits = cogtransfer.fit(table, ["delta", "delta + side"], method="map")
    replayed = cogtransfer.replay(table, "delta", parameters=fits)
    assert not replayed.warnings
    fitted = fits["fits"].filter(model="delta")["log_likelihood"].sum()
    assert replayed.table["p_choice"].log().sum() == pytest.approx(fitted)


def test_a_sum_without_quotes_gets_a_hint(capsys):
    assert main(["fit", "people.csv", "--model", "delta", "+", "habit"]) == 2
    assert "Put a sum in quotes" in capsys.readouterr().err
