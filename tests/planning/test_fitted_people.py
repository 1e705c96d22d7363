"""Fitted people play a design, in `simulate`, `power` and `recover`."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import cogtransfer
from cogtransfer import InputError
from cogtransfer.bandit.models import delta
from cogtransfer.planning import simulation

PILOT = pl.DataFrame(
    {
        "participant": list("abcdef"),
        "model": "delta",
        "learning_rate": [0.1, 0.2, 0.3, 0.5, 0.7, 0.9],
        "inverse_temperature": [6.0, 2.0, 5.0, 3.0, 8.0, 4.0],
    }
)
PARAMETERS = ["learning_rate", "inverse_temperature"]


def arms(amount=1, chances=(0.8, 0.2)):
    return {
        "family": "bandit",
        "options": 2,
        "blocks": 1,
        "reward": {"kind": "binary"},
        "payoffs": {str(k): {"chance": p, "amount": amount} for k, p in enumerate(chances, 1)},
        "stages": [{"trials": 40}],
        "contrasts": [{"name": "right", "scale": "accuracy", "plus": [{}], "against": 0.5}],
    }


def test_each_person_plays_each_condition_once_with_their_own_parameters():
    result = cogtransfer.simulate("reversal", parameters=PILOT)
    people = result.table.select("participant", "fitted_participant", "condition").unique()
    people = people.join(result["parameters"], ["participant", "fitted_participant"])
    assert len(people) == 12
    for group in people.partition_by("condition"):
        rows = group.sort("fitted_participant").select("fitted_participant", *PARAMETERS).rows()
        assert rows == PILOT.drop("model").rows()
    assert "6 fitted people" in result.findings[0]
    assert result.warnings == cogtransfer.replay(result, parameters=result).warnings == []


def test_a_person_plays_as_an_agent_that_is_set_to_their_parameters():
    person = PILOT[2]
    fitted = cogtransfer.simulate("reversal", parameters=person, participants=3)
    held = person[PARAMETERS].row(0, named=True)
    agents = cogtransfer.simulate("reversal", "delta", participants=3, set=held)
    assert fitted.table.drop("fitted_participant").equals(agents.table)


def test_a_larger_pool_cycles_through_a_shuffle_however_it_is_cut(monkeypatch):
    whole = cogtransfer.simulate("reversal", parameters=PILOT, participants=15, jobs=1)
    first, second = whole["parameters"]["fitted_participant"].to_numpy().reshape(2, 15).tolist()
    for order in (first, second):
        assert sorted(order[:6]) == list("abcdef")
        assert order[6:] == order[:9]
    assert first != second
    monkeypatch.setattr(simulation, "TRIALS_A_CHUNK", 800)
    cut = cogtransfer.simulate("reversal", parameters=PILOT, participants=15, jobs=2)
    assert cut.table.equals(whole.table)


@pytest.mark.parametrize(
    ("flags", "count"),
    [("", 100), ("--parameters fits.csv", 6), ("--parameters fits.csv --participants 100", 100)],
)
def test_only_the_default_number_gives_way_to_the_files(flags, count, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PILOT.write_csv("fits.csv")
    command = f"simulate reversal --model delta --condition silent --out new.csv {flags}"
    assert cli(*command.split())[0] == 0
    assert pl.read_csv("new.csv")["participant"].n_unique() == count


def test_failed_fits_settings_and_missing_values_are_reported():
    fits = PILOT.with_columns(warnings=pl.Series([None] * 5 + ["failed: no choices to fit"]))
    fits[0, "inverse_temperature"] = None
    result = cogtransfer.simulate(arms(), parameters=fits, set={"learning_rate": 0.25})
    drawn = result["parameters"].sort("fitted_participant")
    assert drawn["inverse_temperature"].to_list() == [4, 2, 5, 3, 8]
    assert drawn["learning_rate"].to_list() == [0.25] * 5
    failed, held, missing = result.warnings
    assert "failed for f" in failed
    assert "--set holds learning_rate at 0.25" in held
    assert "no inverse_temperature for 1 of 5" in missing
    agreed = cogtransfer.simulate(arms(), parameters=PILOT[0], set={"learning_rate": 0.1})
    assert agreed.warnings == []


@pytest.mark.parametrize(
    ("design", "model", "fits", "message"),
    [
        ("reversal", "frl", PILOT, "no successful fit of frl. It has fits of delta"),
        ("reversal", None, PILOT.drop("model"), "missing column 'model'"),
        ("reversal", None, PILOT.clear(), "no rows"),
        ("reversal", None, PILOT.with_columns(learning_rate=2), "must be from 0 to 1"),
        ("reversal", None, PILOT.rename({"learning_rate": "learning_rat"}), "Did you mean"),
        ("joint-structure", None, PILOT, "not a built-in gridworld model"),
        ("range-adaptation", replace(delta.model, outcomes_shown=["chosen"]), PILOT, "not say"),
    ],
)
def test_fits_that_cannot_play_are_refused(design, model, fits, message):
    with pytest.raises(InputError, match=message):
        cogtransfer.simulate(design, model, parameters=fits)


def test_power_has_the_mean_and_spread_of_the_fitted_people(tmp_path):
    """One guesses. The other starts hopeful, and so is wrong exactly once, on trial 1 or 2."""
    fits = pl.DataFrame(
        {
            "participant": ["guesser", "solver"],
            "inverse_temperature": [0.0, 1e6],
            "learning_rate": 1,
        }
    )
    design = arms(amount=100, chances=(1, 0))
    result = cogtransfer.power(
        design, "delta", parameters=fits, set={"initial_value": 200}, pool=1000, out=tmp_path
    )
    row, gap = result["sample_sizes"].row(0, named=True), 39 / 40 - 0.5
    assert row["effect"] == pytest.approx(gap / 2, abs=3 * np.sqrt(0.25 / 40 / 500) / 2)
    variance = gap**2 / 4 + 0.25 / 40 / 2  # between the two, and within the guesser
    assert row["effect_se"] == pytest.approx(np.sqrt(variance / 1000), rel=0.03)
    assert result.warnings[0].startswith("delta: learning_rate is 1 for everyone")
    assert len(result.warnings) == 1  # none on the priors, although rewards are 100
    assert "2 fitted people" in result.findings[-1]
    assert "with parameters from 2 fitted people" in result.path.read_text("utf-8")


def test_an_interrupted_run_resumes_only_for_the_same_people(tmp_path):
    def resumed(fits, name):
        cogtransfer.power(arms(), parameters=fits, pool=30, out=tmp_path / name, report=False)
        return json.loads((tmp_path / name / "run.json").read_text())["resumed_chunks"]

    (tmp_path / "power.csv").write_text("in the way")
    with pytest.raises(InputError, match="Move it away"):
        resumed(PILOT, ".")
    assert resumed(PILOT.with_columns(pl.col("learning_rate") / 2), "others") == 1  # chance
    assert resumed(PILOT, "same") == 1


def test_a_parameter_that_everyone_shares_has_an_error_but_no_correlation(tmp_path):
    fits = PILOT.with_columns(inverse_temperature=5)
    result = cogtransfer.recover("reversal", parameters=fits, participants=12, out=tmp_path)
    varied, shared = result["parameter_recovery"].rows(named=True)
    assert varied["low"] < varied["rank_correlation"] < varied["high"]
    assert [shared[name] for name in ("rank_correlation", "low", "high")] == [None] * 3
    assert (shared["verdict"], shared["rmse"] > 0) == ("constant", True)
    assert "of 1 parameters" in result.findings[0]
    assert "no correlation: inverse_temperature in delta (bias" in str(result)
    assert "with parameters from 6 fitted people" in result.path.read_text("utf-8")


def test_recovery_of_fitted_people_is_the_same_in_any_unit_of_reward():
    def recovery(amount):
        fits = PILOT.with_columns(pl.col("inverse_temperature") / amount)
        result = cogtransfer.recover(arms(amount), parameters=fits, participants=12)
        return result["parameter_recovery"]["rmse"].to_numpy() * [1, amount]

    assert recovery(100) == pytest.approx(recovery(1), rel=1e-3)


def test_recovery_holds_what_the_fits_held():
    fits = PILOT.with_columns(initial_value=0.5)
    implied = cogtransfer.recover(arms(), parameters=fits, participants=6)
    stated = cogtransfer.recover(
        arms(), parameters=PILOT, participants=6, set={"initial_value": 0.5}
    )
    assert implied["parameter_recovery"].equals(stated["parameter_recovery"])


@pytest.mark.slow
def test_a_short_pilot_asks_for_about_as_many_people_as_the_truth_does():
    design = {"based_on": "reversal", "blocks": 1}
    pilot = cogtransfer.simulate(design, "delta", participants=100)
    fits = cogtransfer.fit(pilot, "delta")["fits"]

    def standardised_effect(people):
        result = cogtransfer.power(
            design, parameters=people, difference="learning_rate=0.2,0.4", pool=1000
        )
        row = result["sample_sizes"].row(0, named=True)
        return row["effect"] / row["effect_se"]

    true = standardised_effect(pilot)
    assert standardised_effect(fits) == pytest.approx(true, rel=0.15)
    assert standardised_effect(fits.drop("^.*_(low|high)$")) > 1.15 * true
