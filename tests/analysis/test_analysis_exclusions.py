import polars as pl
import pytest
from analysis.planting import plant

import cogtransfer

DESIGN = cogtransfer.load_design({"based_on": "ambiguous-structure", "contrasts": []})


def screen(*tables, measure="accuracy", keep="attentive"):
    options = {"screen": measure, "keep": keep, "learning": False, "similarity": False}
    return cogtransfer.analyze(pl.concat(tables), DESIGN, **options)


def marked(screening):
    return set(screening["exclusions"]["participant"])


def agents(count, name, seed, **settings):
    table = cogtransfer.simulate(DESIGN, "flat", participants=count, set=settings, seed=seed).table
    return table.with_columns(pl.col("participant").str.replace("flat", name))


@pytest.mark.slow
@pytest.mark.parametrize("measure", ["accuracy", "binomial"])
@pytest.mark.parametrize(("attentive", "random"), [(40, 10), (10, 20)])
def test_random_responders_are_the_ones_marked(measure, attentive, random):
    guessers = agents(random, "guesser", seed=1, lapse=1)
    screening = screen(
        agents(attentive, "flat", 0, inverse_temperature=8), guessers, measure=measure
    )
    assert marked(screening) == set(guessers["participant"])
    closest = screening["exclusion_tests"].filter(measure="closest_goal")
    assert closest["low"].item() > 0  # a random walk tends to end at the closest goal


def test_attentive_people_who_split_are_kept_unless_the_papers_rule_is_asked_for():
    best = plant(DESIGN, 20, lambda row: 4, spread=0, prefix="best")
    good = plant(DESIGN, 10, lambda row: 1.3, spread=0, prefix="good")
    ours, papers = screen(best, good), screen(best, good, keep="largest")
    assert not marked(ours)
    assert "well above chance" in str(ours)
    assert marked(papers) >= set(good["participant"])
    assert "can split attentive people" in str(papers)


def test_a_sample_of_guessers_is_warned_of():
    screening = screen(agents(12, "guesser", seed=0, lapse=1))
    assert "did not beat chance" in str(screening)
    assert not marked(screening)


@pytest.mark.parametrize("log_odds", [50, -50])
def test_constant_scores_make_one_cluster(log_odds):
    screening = screen(plant(DESIGN, 8, lambda row: log_odds))
    assert screening["participants"]["cluster"].to_list() == [1] * 8
    assert not marked(screening)


def test_test_trials_have_no_say():
    def log_odds(row):
        return -50 if row["stage"] == "test" and row["participant"] < "4" else 3

    assert not marked(screen(plant(DESIGN, 10, log_odds, spread=0)))
