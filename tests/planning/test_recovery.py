"""Recovery against what theory says it must be."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats

import cogtransfer
from cogtransfer import Model, Parameter, Uniform
from cogtransfer.bandit.models import frl, random
from cogtransfer.core.family import find_family
from cogtransfer.files.tables.reading import read_data
from cogtransfer.planning.recovery import (
    Recovery,
    confusion_table,
    findings,
    pair_table,
    parameter_table,
    trade_off_table,
)

# A design, and people for each of its conditions: 90 and 40 in all for each model.
STUDIES = {"bandit": ("feature-transfer", 30), "gridworld": ("joint-structure", 20)}
NOMINAL = 0.95
RISK = 0.01  # that one of the two checks of coverage fails for a family whose intervals are exact


def recover_from_the_priors(model, seed):
    """As [person, parameter]: whether the interval holds the truth, the estimate's error, and
    the error of the prior's mean. Errors are in the prior's SDs.
    """
    design, count = STUDIES[model.family]
    if "unchosen_rate" in model.names:  # it is held unless every outcome is shown
        design = cogtransfer.load_design(design).model_dump(exclude_unset=True)
        design["stages"] = [stage | {"outcomes_shown": "all"} for stage in design["stages"]]
    # The priors that fit will use follow the table's rewards.
    pilot = cogtransfer.simulate(design, model, participants=count, seed=seed)
    parameters = [replace(parameter, drawn=True) for parameter in model.parameters]
    drawn = read_data(pilot.table).reward_scale.rescale(replace(model, parameters=parameters))
    people = cogtransfer.simulate(design, drawn, participants=count, seed=seed)
    fits = cogtransfer.fit(people, model, method="map")["fits"]
    both = fits.join(people["parameters"], "participant", suffix="_true")
    covered, errors, guesses = [], [], []
    for parameter in drawn.free:
        name, prior = parameter.name, parameter.distribution
        covered.append(both[f"{name}_true"].is_between(both[f"{name}_low"], both[f"{name}_high"]))
        true, fitted = np.vectorize(prior.linked)(both[f"{name}_true", name].to_numpy().T)
        errors.append((fitted - true) / prior.sd)
        guesses.append((prior.mean - true) / prior.sd)
    return np.transpose(covered), np.transpose(errors), np.transpose(guesses)


@pytest.mark.slow
@pytest.mark.parametrize("family", STUDIES)
def test_people_from_the_priors_are_recovered_as_bayes_rule_promises(family):
    """Their 95% intervals hold the truth 95% of the time, and estimates beat the prior's guess."""
    models = [model for model in find_family(family).models if model.free]
    n_parameters, shares = sum(len(model.free) for model in models), []
    for seed, model in enumerate(models):  # so that no two models share their people
        covered, errors, guesses = recover_from_the_priors(model, seed)
        # A parameter's count is binomial over people, and all parameters share the risk.
        fewest = stats.binom.ppf(RISK / n_parameters, len(covered), NOMINAL)
        assert covered.sum(axis=0).min() >= fewest, (model.name, covered.sum(axis=0))
        assert (errors**2).sum() < (guesses**2).sum(), model.name
        shares += covered.mean(axis=1).tolist()
    # People are independent, but one person's intervals are not. Their share varies most if all
    # hit or miss together, so the binomial limits hold. Intervals that are too wide fail here too.
    low, high = stats.binom.interval(1 - RISK, len(shares), NOMINAL)
    assert low <= sum(shares) <= high


def _start(parameters, task):
    return 0


def _policy(state, parameters, trial, probabilities):
    probabilities[0] = parameters.habit
    probabilities[1] = probabilities[2] = (1 - parameters.habit) / 2


def _learn(state, parameters, trial, choice, reward):
    pass


@pytest.mark.slow
def test_a_binomial_rate_is_recovered_as_well_as_theory_says_and_an_idle_one_is_not():
    parameters = [Parameter(name, 0.5, (0, 1), Uniform(0, 1)) for name in ("habit", "idle")]
    model = Model("habit", "bandit", parameters, _start, _policy, _learn)
    result = cogtransfer.recover("feature-transfer", model, participants=300, method="ml")
    habit = result["parameter_recovery"].row(0, named=True)
    # Over 270 trials the error's variance is E[p(1 − p)] / 270, and its kurtosis is 3.6.
    rmse = np.sqrt(1 / 6 / 270)
    assert habit["rmse"] == pytest.approx(rmse, rel=3 * np.sqrt(2.6 / 300) / 2)
    assert abs(habit["bias"]) < 3 * rmse / np.sqrt(300)
    assert result["parameter_recovery"]["verdict"].to_list() == ["recovered", "poor"]
    assert result.findings[1].startswith("Poorly recovered: idle in habit")


def test_twelve_people_give_no_verdict_that_their_intervals_do_not_support():
    result = cogtransfer.recover("feature-transfer", "frl", participants=12)
    assert "cannot measure" not in str(result)
    # With 12 people, the interval lies above 0.7 only from 0.929, and below it only up to 0.204.
    for r, verdict in result["parameter_recovery"]["rank_correlation", "verdict"].rows():
        assert verdict == ("recovered" if r > 0.929 else "poor" if r < 0.204 else "unsettled")
    assert "from 12 simulated people" in result.findings[-1]


def recovery_of(true, fitted):
    return [
        Recovery(frl.model.fix(neutral_reward=0), true, fitted, None, [], np.ones(true.shape, bool))
    ]


def test_rank_correlations_have_intervals_that_cover_the_known_value():
    rng, studies = np.random.default_rng(0), 250
    true = rng.normal(size=(studies, 12, 4))
    fitted = true + rng.normal(0, 0.75, true.shape)  # so Pearson's correlation is 0.8
    table = pl.concat(map(parameter_table, map(recovery_of, true, fitted)))
    spearman = 6 / np.pi * np.arcsin(0.8 / 2)
    covered = (table["low"] <= spearman) & (table["high"] >= spearman)
    assert covered.mean() == pytest.approx(0.95, abs=3 * np.sqrt(0.95 * 0.05 / len(table)))
    expected = stats.spearmanr(true[0, :, 0], fitted[0, :, 0]).statistic
    assert table["rank_correlation"][0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("people", "verdicts"),
    [(3, ("unsettled",) * 2), (4, ("unsettled",) * 2), (30, ("recovered", "trade off"))],
)
def test_a_perfect_order_settles_nothing_in_a_few_people(people, verdicts):
    """Four people fall into the right order by chance once in 24 times."""
    true = np.outer(np.arange(people), np.ones(4))
    found = recovery_of(true, true * [1.1, 0.9, 1, 1])
    assert (parameter_table(found)["verdict"][0], trade_off_table(found)["verdict"][0]) == verdicts


@pytest.mark.parametrize(
    ("people", "lead"), [(3, "Not settled whether these are"), (12, "cannot reliably tell apart")]
)
def test_twins_are_called_confused_only_on_enough_people(people, lead, tmp_path):
    models = ["frl", replace(frl.model, name="twin")]
    result = cogtransfer.recover("feature-transfer", models, participants=people, out=tmp_path)
    low, high = stats.beta.ppf(
        [0.025, 0.975], people / 2 + np.array([0, 1]), people / 2 + np.array([1, 0])
    )
    assert result["model_pairs"]["correct", "low", "high"].row(0) == pytest.approx((0.5, low, high))
    assert lead in result.headlines[-1]
    assert f"frl and twin (50% [{low:.0%}, {high:.0%}] of frl" in result.path.read_text("utf-8")


def test_the_confusion_matrix_and_its_inverse_by_hand():
    evidence = [[1, 0], [1, 0], [1, 0], [0, 1]], [[1, 0], [0, 1], [0, 1], [1, 0]]
    models = frl.model, random.model
    found = [
        Recovery(model, None, None, np.array(scores), [], None)
        for model, scores in zip(models, evidence, strict=True)
    ]
    assert confusion_table(found).select("share", "inverse").to_numpy() == pytest.approx(
        np.array([[3 / 4, 3 / 5], [1 / 4, 1 / 3], [1 / 2, 2 / 5], [1 / 2, 2 / 3]])
    )
    assert pair_table(found)["correct"].to_list() == [3 / 4, 1 / 2]


def test_confusion_in_one_direction_is_not_averaged_away():
    evidence = [[1, 0]] * 30, [[1, 0]] * 17 + [[0, 1]] * 13
    found = [
        Recovery(model, None, None, np.array(scores), [], None)
        for model, scores in zip((frl.model, random.model), evidence, strict=True)
    ]
    tables = {"parameter_recovery": parameter_table([]), "trade_offs": trade_off_table([])}
    line = findings(tables | {"model_pairs": pair_table(found)}, 30)[0]
    assert line.endswith("apart: random and frl (57% [37%, 75%] of random's people go to frl).")


def test_people_for_whom_a_parameter_does_nothing_are_left_out_and_counted():
    design = {"family": "bandit", "options": 2, "blocks": 2}
    design["reward"] = {"kind": "binary", "base": 0.2, "bonus": 0.6}
    design["stages"] = [{"trials": 30, "outcomes_shown": "all"}]
    table = cogtransfer.simulate(design, "delta", participants=10).table
    is_told = pl.col("participant").rank("dense") <= 4
    table = table.with_columns(
        outcomes_shown=pl.when(is_told).then(pl.lit("all")).otherwise(pl.lit("chosen"))
    )
    fitted = cogtransfer.fit(table, "delta", method="map")
    result = cogtransfer.recover(table, parameters=fitted)
    rows = result["parameter_recovery"].filter(parameter="unchosen_rate")
    assert rows["participants", "no_effect", "verdict"].row(0) == (4, 6, "unsettled")
    assert "unchosen_rate in delta (6 left out, 4 kept)" in str(result)
    rates = str(fitted.contrast("learning_rate", "unchosen_rate"))
    assert "unchosen_rate rests on 4 of 10 people" in rates and "Take care" not in rates
    assert "differ in unit" in str(fitted.contrast("learning_rate", "inverse_temperature"))


@pytest.mark.parametrize(
    "stage", [{"trials": 50, "criterion": 4}, {"shows": [{"forced": 1, "times": 9}, {"times": 30}]}]
)
def test_recovery_fits_the_choices_that_fit_would(stage):
    """Those are the free ones, up to the criterion. Nothing is unchosen, so that rate is held."""
    payoffs = {"1": 0.9, "2": 0.1, "3": 0.5}
    design = {"family": "bandit", "blocks": 2, "payoffs": payoffs, "stages": [stage]}
    design["reward"] = {"kind": "binary"}  # so that both take the priors as they are declared
    people = cogtransfer.simulate(design, "delta", participants=5)
    fits = cogtransfer.fit(people, "delta", method="map")["fits"]
    names = ["learning_rate", "inverse_temperature"]
    table = cogtransfer.recover(design, "delta", participants=5)["parameter_recovery"]
    assert table["parameter"].to_list() == names
    bias = (fits[names] - people["parameters"][names]).mean().row(0)
    assert table["bias"].to_list() == pytest.approx(bias, abs=1e-4)
