"""What `--parameters` reads: typed tables, and each session's own estimates."""

import numpy as np
import polars as pl
import pytest

import cogtransfer
from cogtransfer import InputError

DESIGN = {
    "family": "bandit",
    "options": 2,
    "blocks": 2,
    "reward": {"kind": "binary", "base": 0.2, "bonus": 0.6},
    "stages": [{"trials": 25}],
}
RATES = {"drug": 0.8, "placebo": 0.05}
HEADER = "participant;model;learning_rate;inverse_temperature\n"


def played(rate, seed=0):
    held = {"learning_rate": rate, "inverse_temperature": 8}
    table = cogtransfer.simulate(DESIGN, "delta", participants=4, set=held, seed=seed).table
    return table.drop("model").with_columns(pl.col("participant").str.replace("delta-", "p"))


@pytest.fixture(scope="module")
def crossover():
    return pl.concat(
        played(rate, seed).with_columns(session=pl.lit(name))
        for seed, (name, rate) in enumerate(RATES.items())
    )


@pytest.fixture
def sessions():
    rows = [(f"p{n}", *session, "delta", 8) for n in range(1, 5) for session in RATES.items()]
    columns = ["participant", "session", "learning_rate", "model", "inverse_temperature"]
    return pl.DataFrame(rows, columns, orient="row")


def log_likelihood(*arguments, **options):
    return cogtransfer.replay(*arguments, **options).table["p_choice"].log().sum()


def test_each_session_is_replayed_at_its_own_values(crossover, sessions):
    apart = [
        log_likelihood(
            crossover.filter(session=name),
            "delta",
            set={"learning_rate": rate, "inverse_temperature": 8},
        )
        for name, rate in RATES.items()
    ]
    assert log_likelihood(crossover, parameters=sessions) == pytest.approx(sum(apart))
    result = cogtransfer.replay(crossover, parameters=sessions.filter(session="placebo"))
    assert f"{apart[1]:.4f} over 200 choices" in result.findings[0]
    assert "'p1 in session drug'" in str(result.warnings)
    with pytest.raises(InputError, match="does not say which session"):
        cogtransfer.replay(played(0.5), parameters=sessions)


def test_a_fit_by_session_reports_and_hands_on_each_sessions_estimates(crossover, tmp_path):
    options = {"effect": "learning_rate ~ session", "draws": 100, "chains": 2, "report": False}
    fit = cogtransfer.fit(crossover, ["delta", "random"], out=tmp_path, jobs=1, **options)
    reported = fit["fits"]["log_likelihood"].sum()
    for given in (fit, tmp_path / "fits.csv", tmp_path / "sessions.csv"):
        assert log_likelihood(crossover, parameters=given) == pytest.approx(reported)
    assert log_likelihood(crossover, parameters=fit["fits"].drop("n_sessions")) < reported - 5
    with pytest.raises(InputError, match=r"in that fit's sessions\.csv"):
        cogtransfer.replay(crossover, parameters=fit["fits"])


def test_each_session_is_simulated_at_its_own_values(crossover, sessions):
    drawn = cogtransfer.simulate(DESIGN, parameters=sessions)["parameters"]
    assert sorted(drawn["fitted_participant", "fitted_session", "learning_rate"].rows()) == (
        sessions["participant", "session", "learning_rate"].rows()
    )
    again = cogtransfer.simulate(crossover, parameters=sessions).table
    for name in RATES:
        throughout = sessions.filter(session=name).drop("session")
        expected = cogtransfer.simulate(crossover, parameters=throughout).table
        assert again.filter(session=name).equals(expected.filter(session=name))


def test_typed_parameters_are_read_like_any_table(tmp_path):
    choices, path = played(0.5).filter(pl.col("participant") < "p3"), tmp_path / "typed.csv"
    path.write_text(f"{HEADER}p1;Delta;0,25;3\np2;delta;0,25;3,0\n")
    expected = log_likelihood(
        choices, "delta", set={"learning_rate": 0.25, "inverse_temperature": 3}
    )
    for model in (None, "delta"):
        assert log_likelihood(choices, model, parameters=path) == pytest.approx(expected)
    assert len(cogtransfer.simulate(DESIGN, parameters=path)["parameters"]) == 2
    path.write_text(f"{HEADER}p1;delta;0,25;3\np2;delta;;3\n")
    with pytest.raises(InputError, match="row 3: learning_rate is empty"):
        cogtransfer.replay(choices, parameters=path)
    path.write_text(f"{HEADER}p1;delta;0,25;3\np1;Delta;0,5;3\n")
    with pytest.raises(InputError, match="two rows for one model"):
        cogtransfer.replay(choices, parameters=path)
    path.write_text("participant,model,learning_rate\np1,delta,0.5\np2,delta,0.5\n")
    assert "inverse_temperature = " in cogtransfer.replay(choices, parameters=path).warnings[0]


def test_simulated_own_trials_keep_their_column_types(sessions, tmp_path):
    choices, fits = played(0.5).drop("condition"), sessions.filter(session="drug").drop("session")
    choices.write_csv(path := tmp_path / "choices.csv")
    for given in (choices, path):
        table = cogtransfer.simulate(given, parameters=fits).table
        for name in set(table.columns) & set(choices.columns):
            assert table[name].dtype.is_numeric() == choices[name].dtype.is_numeric(), name
        assert (table["choice"] == table["correct_choice"]).mean() > 0.6


def test_an_empty_correct_choice_leaves_only_that_trial_unscored():
    choices = played(0.5).drop("^outcome.*$")
    gap = (pl.col("participant") == "p1") & (pl.col("block") == 1) & (pl.col("trial") == 25)
    choices = choices.with_columns(pl.when(~gap).then("correct_choice"))
    curve = cogtransfer.describe(choices)["curves"].filter(measure="accuracy")
    last = choices.filter(trial=25).group_by("participant")
    right = last.agg((pl.col("choice") == pl.col("correct_choice")).mean())["choice"]
    assert curve["mean"][-1] == pytest.approx(np.mean(right.to_numpy()))
