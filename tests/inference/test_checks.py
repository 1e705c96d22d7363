"""`fit` says where a model misses what people did, and `recover` plays their own trials."""

import numpy as np
import polars as pl
import pytest

import cogtransfer
from cogtransfer import InputError

ARMS = {"family": "bandit", "options": 2, "blocks": 2, "stages": [{"trials": 30}]}
ARMS["reward"] = {"kind": "binary", "base": 0.2, "bonus": 0.6}
TRUE = {"learning_rate": 0.3, "inverse_temperature": 6, "initial_value": 0.5}


def people(design=ARMS, **changes):
    return cogtransfer.simulate(design, "delta", participants=20, set=TRUE | changes).table


def check(table, **arguments):
    return cogtransfer.fit(table, "delta", set=TRUE, **arguments)


def test_the_true_model_passes_on_the_measures_of_describe():
    result, described = check(people(), by="block"), cogtransfer.describe(people(), by="block")
    assert not result["checks"]["misses"].any()
    assert "misses" not in " ".join(result.findings)
    both = result["checks"].filter(kind="mean").join(described["measures"], ["measure", "block"])
    assert len(both) == 12
    assert both["people"].to_list() == pytest.approx(both["mean_right"].to_list())


def test_a_missed_difference_is_in_the_headline(cli, tmp_path):
    table = pl.concat([people().filter(block=1), people(inverse_temperature=1).filter(block=2)])
    table.with_columns(context=pl.format("c{}", "block")).write_csv(
        path := tmp_path / "choices.csv"
    )
    flags = ["--model", "delta", "--by", "context", "--no-report", "--out", tmp_path]
    status, printed = cli("fit", path, *flags)
    assert status == 0
    assert printed.splitlines()[1].startswith(
        "delta misses the difference in accuracy (context c2 − c1) in 20 participants"
    )
    row = pl.read_csv(tmp_path / "checks.csv").filter(measure="accuracy", kind="difference")
    assert (row["misses"].item(), row["low"].item() < 0 < row["high"].item()) == (True, True)


def test_an_overshot_learning_curve_is_found_where_it_happens():
    table = people()
    guesses = pl.Series(np.random.default_rng(0).integers(1, 3, len(table)))
    choice = pl.when(pl.col("trial") > 21).then(guesses).otherwise("choice")
    reward = pl.when(choice == 1).then("outcome1").otherwise("outcome2")
    result = check(table.with_columns(choice=choice, reward=reward))
    misses = result["checks"].filter("misses")
    assert "checks-misses" in result.figures
    assert misses.filter(kind="curve")["step"].to_list() == [23, 26, 29]
    assert (misses.filter(kind="rise")["z"] < 0).to_list() == [True]


@pytest.mark.parametrize(
    ("design", "source"), [(None, "that option's own outcomes"), (ARMS, "the design")]
)
def test_unknown_outcomes_are_drawn_and_their_source_is_given(design, source):
    known, drawn = check(people()), check(people().drop("^outcome.$"), design=design)
    assert "were drawn" not in known.methods
    assert f"50% were drawn from {source}" in drawn.methods
    means = [result["checks"].filter(kind="mean")["mean"].to_list() for result in (known, drawn)]
    assert means[1] == pytest.approx(means[0], abs=0.03)


def test_people_are_checked_by_group_with_any_method():
    table = people()
    listed = table.select(pl.col("participant").unique().sort()).with_columns(
        group=np.arange(20) % 2
    )
    rows = check(table, by="group", people=listed, method="ml")["checks"].filter(kind="mean")
    assert rows.filter(measure="accuracy")["participants"].to_list() == [20, 10, 10]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"by": "correct"}, "people's own choices"),
        ({"design": "joint-structure"}, "Give the design that was run"),
        ({"design": ARMS | {"reward": ARMS["reward"] | {"win": 5}}}, "pays 0 or 5"),
    ],
)
def test_what_would_mislead_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        check(people(), **arguments)


def test_stages_that_end_at_a_criterion_are_fitted_but_not_judged():
    result = check(people(ARMS | {"stages": [{"trials": 30, "criterion": 6}]}))
    assert ("fits" in result.tables, "checks" in result.tables) == (True, False)
    assert "seem to end at a criterion" in str(result) and "criterion" not in str(result.warnings)
    asked = check(people(ARMS | {"stages": [{"trials": 30, "criterion": 6}]}), by="block")
    assert "were not checked" in asked.warnings[0]


def test_a_deterministic_task_is_checked_from_the_widest_pool():
    random = np.random.default_rng(0)
    cue, choice = random.integers(6, size=400), random.integers(1, 4, 400)
    trials = {"participant": np.arange(400) // 40, "trial": np.arange(400) % 40 + 1}
    table = pl.DataFrame(
        trials | {"cue_shape": cue, "choice": choice, "correct_choice": cue % 3 + 1}
    )
    reward = (pl.col("choice") == pl.col("correct_choice")).cast(int)
    result = check(table.with_columns(block=1, n_options=3, reward=reward))
    assert "checks" in result.tables
    assert "for everyone in that condition and stage, under the same cues" in result.methods


def test_a_hidden_target_among_many_options_is_judged_only_if_the_table_names_it():
    held = {"learning_rate": 0.2, "decay": 0.4, "inverse_temperature": 10, "lapse": 0}
    design = {"based_on": "dimensions", "blocks": 10, "contrasts": []}
    table = cogtransfer.simulate(design, "frl", participants=30, set=held).table.drop("^outcome.$")
    assert not cogtransfer.fit(table, "frl", set=held)["checks"]["misses"].any()
    hidden = cogtransfer.fit(table.drop("correct_choice"), "frl", set=held)
    assert "too few options were tried" in str(hidden)


@pytest.mark.slow
def test_a_family_that_cannot_play_its_tables_is_fitted_with_the_reason(gonogo, tmp_path):
    result = cogtransfer.fit(cogtransfer.simulate("go-to-win", participants=2), out=tmp_path)
    assert "not checked against the people. The task family 'gonogo' does not" in str(result)


@pytest.mark.slow
def test_delta_misses_bavards_misleading_pair(shared_data):
    table = pl.read_csv(shared_data / "human/bavard2021.csv").filter(condition="experiment-7")
    result = cogtransfer.fit(table, "delta", design="range-adaptation")
    row = result["checks"].filter(measure="accuracy", pair="s4 vs s7").row(0, named=True)
    assert (row["people"], row["misses"]) == (pytest.approx(0.269, abs=5e-4), True)
    assert "s4 vs s7 (0.269" in str(result)


def test_recovery_on_a_table_is_as_good_as_its_trials_allow():
    table = people(ARMS | {"blocks": 8}).drop("^outcome.$")
    fits = table.select(pl.col("participant").unique(maintain_order=True), model=pl.lit("delta"))
    fits = fits.with_columns(learning_rate=np.geomspace(0.03, 0.8, 20))
    held = {"inverse_temperature": 6, "initial_value": 0.5}
    long, short = (
        cogtransfer.recover(trials, parameters=fits, set=held)
        for trials in (table, table.filter(pl.col("trial") <= 4, block=1))
    )
    errors = [
        result["parameter_recovery"].filter(parameter="learning_rate") for result in (long, short)
    ]
    assert errors[0]["rank_correlation"].item() > 0.9
    assert errors[1]["rmse"].item() > 2 * errors[0]["rmse"].item()
    assert "from 20 simulated people" in str(long)
    with pytest.raises(InputError, match="Give --parameters"):
        cogtransfer.recover(table)
