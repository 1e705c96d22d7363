"""The report of `fit` says what the numbers support."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import cogtransfer
from cogtransfer import InputError, Model
from cogtransfer.report import behaviour

FRL = {"learning_rate": 0.4, "decay": 0.1, "inverse_temperature": 6, "lapse": 0}
FRL["neutral_reward"] = 0  # which a fit would put at the lower amount, and a replay at 0


@pytest.fixture
def drawn(monkeypatch):
    """The points of each figure of curves, by what it measures."""
    found, draw = {}, behaviour.curves_figure

    def record(table, step_name, label):
        found[label] = table, (figure := draw(table, step_name, label))
        return figure

    monkeypatch.setattr(behaviour, "curves_figure", record)
    return found


def test_guessers_have_no_winner():
    guesses = cogtransfer.simulate("feature-transfer", "random", participants=4)
    result = cogtransfer.fit(guesses, ["frl", "cucb"])
    assert result.findings[0].startswith("No model clearly beats chance by evidence")
    assert not any(word in " ".join(result.findings) for word in ("is best", "commonest"))


def test_a_winner_comes_with_the_paired_t_interval():
    people = cogtransfer.simulate("feature-transfer", "frl", participants=2, set=FRL)
    result = cogtransfer.fit(people, ["frl", "random"])
    frl, random = (fits["log_evidence"] for fits in result["fits"].partition_by("model"))
    low, high = np.multiply(stats.ttest_rel(frl, random).confidence_interval(), 6)
    assert result.findings[0].startswith("frl is best by evidence, ahead of random")
    assert f"{low:,.1f} to {high:,.1f}" in result.findings[0]


def test_curves_are_binned_for_every_stage(drawn, tmp_path):
    names = "abcdefgh"
    stages = [{"adds": [name], "trials": 40} for name in names]
    design = cogtransfer.load_design("feature-transfer").model_copy(
        update={"blocks": 1, "dimensions": dict.fromkeys(names, ("x", "y", "z")), "stages": stages}
        | {"contrasts": [], "conditions": {}}
    )
    table = cogtransfer.simulate(design, "frl", participants=3, set=FRL | {"learning_rate": 0.1})
    cogtransfer.fit(table, "random", out=tmp_path)
    points, figure = drawn["Accuracy"]
    assert sum(axes.get_visible() for axes in figure.axes) == 8
    rows = table.table.filter(pl.col("trial").is_between(281, 284))
    right = (pl.col("choice") == pl.col("correct_choice")).mean()
    first, *others = points.filter(Source="participants", stage="8").rows(named=True)
    assert (first["step"], len(others)) == (2.5, 9)
    assert first["mean"] == pytest.approx(rows.group_by("participant").agg(right)["choice"].mean())


def test_with_no_correct_choice_the_curves_are_of_reward_and_of_predictions(drawn, tmp_path):
    table = cogtransfer.simulate("dimensions", "frl", participants=2).table.drop("correct_choice")
    result = cogtransfer.fit(table, ["frl", "random"], set=FRL, out=tmp_path)
    assert list(drawn) == ["Reward", "Probability of the choice"]
    points, _ = drawn["Probability of the choice"]
    replayed = cogtransfer.replay(table, "frl", set=FRL).table
    early = replayed.filter(pl.col("trial") <= 3)["p_choice"].mean()
    assert dict(points.filter(step=2)["model", "mean"].rows()) == pytest.approx(
        {"frl": early, "random": 1 / 3}
    )
    assert "Accuracy is not known for models" in result.path.read_text(encoding="utf-8")


def start(parameters, task):
    return 0.0


def guess(state, parameters, situation, probabilities):
    probabilities.fill(1 / len(probabilities))


def edit_features(state, parameters, trial, choice, reward):
    shown = trial.features[choice]
    shown[0] = 0


def edit_distances(state, parameters, press, key, outcome):
    press.distance[0, 0] = 0


@pytest.mark.slow
@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize(
    ("design", "family", "learn", "line"),
    [
        ("dimensions", "bandit", edit_features, 2),
        ("joint-structure", "gridworld", edit_distances, 1),
    ],
)
def test_a_model_cannot_edit_the_trials_that_others_see(design, family, learn, line, fast):
    model = Model("edits", family, [], start, guess, learn, fast=fast)
    with pytest.raises(InputError, match=f"line {learn.__code__.co_firstlineno + line}: .*read"):
        cogtransfer.simulate(design, model, participants=1)


def test_one_clear_learner_is_not_called_a_guesser():
    person = cogtransfer.simulate("dimensions", "frl", participants=1, set=FRL)
    headline = cogtransfer.fit(person, ["frl", "random"]).findings[0]
    assert headline.startswith("frl is best")
    assert "one participant gives no interval" in headline


@pytest.mark.slow
def test_models_play_each_session_at_its_own_estimates():
    """The sessions are different stages here, so that each has a curve."""
    design = {"family": "bandit", "options": 2, "blocks": 4, "stages": [{"trials": 20}]}
    design["reward"] = {"kind": "binary", "base": 0.1, "bonus": 0.8}
    held = {"learning_rate": 0.4}
    table = pl.concat(
        cogtransfer.simulate(
            design, "delta", participants=4, set=held | {"inverse_temperature": beta}
        ).table.with_columns(session=pl.lit(name), stage=pl.lit(name))
        for name, beta in [("sober", 8), ("drunk", 0.1)]
    )
    effect = "inverse_temperature ~ session"
    result = cogtransfer.fit(table, "delta", set=held, effect=effect, draws=100, chains=2)
    rows = result["checks"].filter(measure="accuracy", kind="mean").remove(stage="(all)")
    assert abs(rows["people"][0] - rows["people"][1]) > 0.25
    assert rows["mean"].to_list() == pytest.approx(rows["people"].to_list(), abs=0.06)
    assert "each at another posterior draw" in result.methods


def test_a_parameter_that_does_nothing_is_not_drawn_as_an_estimate(tmp_path):
    design = {"based_on": "dimensions", "blocks": 3, "contrasts": []}
    cogtransfer.fit(
        cogtransfer.simulate(design, "frl", participants=2), "structure-rl", out=tmp_path
    )
    figure = (tmp_path / "figures/parameters.svg").read_text("utf-8")
    assert ("stickiness" in figure, "kept_prior" in figure) == (True, False)
