"""Models with `+ diffusion`, through the commands."""

import math
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import integrate, special, stats

import cogtransfer
from cogtransfer import InputError
from cogtransfer.bandit.models import delta, frl

MODEL = "delta + diffusion"
TRUE = {"threshold": 1.6, "non_decision_time": 0.35, "lapse": 0.04}
LEARNER = {"learning_rate": 0.3, "inverse_temperature": 4}
HDDM = {"initial_value": 0.5, "lapse": 0.05, "lapse_window": 5}


def simulate(count=3, design="reversal", model=MODEL, **settings):
    return cogtransfer.simulate(design, model, participants=count, set=settings, jobs=1).table


def with_deadline(milliseconds, name="reversal"):
    design = cogtransfer.load_design(name)
    return design.model_copy(update={"experiment": {"deadline_ms": milliseconds}})


def fit(table, model=MODEL, **options):
    return cogtransfer.fit(table, model, **{"method": "map", "report": False, "jobs": 1} | options)


def replay(table, model=MODEL, **settings):
    return cogtransfer.replay(table, model, set=settings, jobs=1)


@pytest.fixture(scope="module")
def people():
    return simulate(**TRUE, **LEARNER)


def density(seconds, p, options=3, window=5.0):
    """Of a choice and its time at TRUE, where the model without lapses gives that choice p."""
    threshold, lapse = TRUE["threshold"], TRUE["lapse"]
    drift, time = special.logit(p) / threshold, seconds - TRUE["non_decision_time"]
    levels, decision = threshold * (0.5 + 2 * np.arange(-30, 31)), 0.0
    if time > 0:
        decision = (levels * np.exp(-(levels**2) / (2 * time))).sum() / np.sqrt(2 * np.pi * time**3)
        decision *= np.exp(drift * threshold / 2 - drift**2 * time / 2)
    return (1 - lapse) * decision + lapse / options / window


def three_arms(**columns):
    trials = {"trial": [1, 2, 3, 4], "choice": [1, 1, 3, 1], "reward": [1, 0, 1, 1]}
    table = pl.DataFrame(trials).with_columns(participant=pl.lit("a"), block=1, n_options=3)
    return table.with_columns(pl.Series(name, cells, pl.Float64) for name, cells in columns.items())


def test_each_rows_likelihood_is_the_density_of_its_choice_and_time(people):
    plain = replay(people, "delta", **LEARNER).table
    result = replay(people, **TRUE, **LEARNER, lapse_window=5)
    expected = np.log([*map(density, people["rt_ms"] / 1000, plain["p_choice"])])
    np.testing.assert_allclose(result.table["log_likelihood"], expected, atol=1e-9)
    np.testing.assert_allclose(result.table["p_choice"], 0.96 * plain["p_choice"] + 0.04 / 3)
    np.testing.assert_allclose(plain["log_likelihood"], plain["p_choice"].log())
    assert f"{expected.sum():,.4f}" in result.findings[0]


def test_with_three_options_a_deadline_and_choices_that_have_no_time():
    table = three_arms(rt_ms=[500, 900, None, 1500])
    p = replay(table, "delta", **LEARNER).table["p_choice"]
    found = replay(table, **TRUE, **LEARNER, deadline=1.2).table

    def in_time(p):
        return integrate.quad(density, 0, 1.2, (p, 3, 1.2), points=[0.35, 0.4])[0]

    total = in_time(p[1]) + 2 * in_time((1 - p[1]) / 2)  # the other two arms are alike
    assert found["log_likelihood"][1] == pytest.approx(np.log(density(0.9, p[1], 3, 1.2) / total))
    np.testing.assert_allclose(found["log_likelihood"][2:], found["p_choice"][2:].log())


def test_a_very_short_time_keeps_its_logarithm():
    settings = {"threshold": 2, "non_decision_time": 0.3, "lapse": 0, "inverse_temperature": 0}
    table = three_arms(rt_ms=[300.1, 500, 600, 700]).with_columns(n_options=2, choice=1, intended=1)
    time = 1e-4
    expected = -1 / (2 * time) - math.log(2 * math.pi * time**3) / 2  # one bound, 1 away
    found = replay(table, **settings).table["log_likelihood"][0]
    assert found == pytest.approx(expected, abs=1e-7)


def test_simulated_times_follow_the_density_and_leave_the_choices_as_they_were():
    table = simulate(10, **TRUE | {"lapse": 0}, **LEARNER)
    assert table["choice"].equals(simulate(10, model="delta", **LEARNER)["choice"])
    p, grid = replay(table, "delta", **LEARNER).table["p_choice"], np.linspace(0, 1, 81)
    shares = []
    for chosen, seconds in zip(p[::3], table["rt_ms"][::3] / 1000, strict=True):
        times = 0.35 + (seconds - 0.35) * grid**2
        decided = [density(time, chosen, window=math.inf) / 0.96 for time in times]
        shares.append(np.trapezoid(decided, times) / chosen)
    assert stats.kstest(shares, "uniform").pvalue > 0.01


def test_lapses_are_uniform_in_time():
    seconds = simulate(lapse=1, lapse_window=2)["rt_ms"] / 1000
    assert stats.kstest(seconds, "uniform", (0, 2)).pvalue > 0.01


@pytest.mark.parametrize("misses", ["have rows", "leave gaps", "leave no trace"])
def test_a_deadline_makes_misses_and_biases_no_fit(misses):
    table = simulate(12, with_deadline(1200), **TRUE, **LEARNER)
    missed = table["choice"].is_null()
    assert 0.15 < missed.mean() < 0.35 and table["rt_ms"].max() <= 1200
    assert table.filter(missed)["reward", "rt_ms"].count().row(0) == (0, 0)
    table = table.drop("deadline_ms")
    if misses != "have rows":
        table = table.filter(~missed)
    if misses == "leave no trace":
        table = table.with_columns(trial=pl.int_range(pl.len()).over("participant") + 1)
    result = fit(table, set=LEARNER)
    assert result["fits"]["deadline"][0] == pytest.approx(1.2, abs=0.01)
    assert result["fits"]["threshold"].median() == pytest.approx(1.6, abs=0.12)
    assert "Deadlines were estimated from the data" in result.methods
    ignoring = fit(table, set=LEARNER | {"deadline": math.inf})["fits"]
    assert ignoring["threshold"].median() < 1.4


@pytest.mark.parametrize("is_stated", [True, False])
def test_conditions_with_different_deadlines_get_the_same_threshold(is_stated):
    parts = [
        simulate(8, with_deadline(limit), **TRUE, **LEARNER).with_columns(
            pl.col("participant") + f"-{limit}", condition=pl.lit(str(limit))
        )
        for limit in (1000, 3000)
    ]
    table = pl.concat(parts).drop([] if is_stated else ["deadline_ms"])
    result = fit(table, set=LEARNER)
    medians = result["fits"].group_by("condition").agg(pl.median("threshold"))["threshold"]
    np.testing.assert_allclose(medians, TRUE["threshold"], atol=0.2)
    assert ("were estimated" in result.methods) != is_stated
    assert not result["checks"].filter(measure="rt_ms")["misses"].any()
    own = cogtransfer.simulate(table, parameters=result, jobs=1).table
    assert (own["rt_ms"] <= own["deadline_ms"]).all() and own["deadline_ms"].min() <= 1000
    replayed = cogtransfer.replay(table, parameters=result, jobs=1).table["log_likelihood"]
    assert replayed.sum() == pytest.approx(result["fits"]["log_likelihood"].sum())


def test_the_rate_of_misses_is_the_chance_of_a_late_response():
    table = simulate(20, with_deadline(1000), **TRUE, inverse_temperature=0)
    in_time = 3 * integrate.quad(density, 0, 1, (1 / 3, 3, 1.0), points=[0.35, 0.4])[0]
    assert table["choice"].is_not_null().mean() == pytest.approx(in_time, abs=0.025)


def test_a_model_learns_nothing_from_the_trials_that_it_missed():
    greedy = {"learning_rate": 0.5, "inverse_temperature": 1000, "lapse": 0}
    table = simulate(3, with_deadline(1000), **greedy, threshold=20, non_decision_time=0.1)
    assert table["choice"].null_count() > 20
    assert replay(table, "delta + lapse", **greedy).table["p_choice"].min() > 1e-4


def test_the_deadline_comes_from_the_design_or_from_set(people):
    def limits(**options):
        return fit(people, **options)["fits"]["deadline", "lapse_window"].row(0)

    assert limits() == (math.inf, people["rt_ms"].max() / 1000)
    with pytest.raises(InputError, match="deadline is in seconds"):
        limits(set={"deadline": 2000})
    assert limits(design=with_deadline(3000)) == (3, 3)
    assert limits(set={"deadline": 2}) == (2, 2)
    assert limits(set={"deadline": 2, "lapse_window": 5}) == (2, 5)


def test_fits_replay_and_play_again(people, tmp_path):
    fits = fit(people, out=tmp_path, set={"lapse_window": 7})["fits"]
    replayed = cogtransfer.replay(people, parameters=tmp_path / "fits.csv", jobs=1)
    assert not replayed.warnings
    assert replayed.table["log_likelihood"].sum() == pytest.approx(fits["log_likelihood"].sum())
    of_choices = replayed.table["p_choice"].log().sum()
    assert of_choices == pytest.approx(fits["choice_log_likelihood"].sum())
    own = cogtransfer.simulate(people, parameters=fits, jobs=1).table["rt_ms"]
    assert own.median() == pytest.approx(people["rt_ms"].median(), rel=0.1)
    assert (own != people["rt_ms"]).all()
    hurried = cogtransfer.simulate(with_deadline(900), parameters=fits, jobs=1).table
    assert hurried["rt_ms"].max() <= 900 and hurried["choice"].has_nulls()


@pytest.mark.parametrize("method", ["ml", "map", "hierarchical"])
def test_one_stray_fast_response_does_not_decide_the_non_decision_time(people, method):
    stray = people.with_columns(rt_ms=pl.when(trial=20).then(40.0).otherwise("rt_ms"))
    times = fit(stray, method=method)["fits"]["non_decision_time"]
    np.testing.assert_allclose(times, TRUE["non_decision_time"], atol=0.04)


@pytest.mark.parametrize("method", ["ml", "map", "hierarchical"])
def test_nor_does_a_cluster_of_them(method):
    table = simulate(4, **TRUE | {"non_decision_time": 0.6}, **LEARNER)
    hasty = pl.when(pl.col("trial") % 25 == 0).then(150.0 + pl.col("trial")).otherwise("rt_ms")
    times = fit(table.with_columns(rt_ms=hasty), method=method)["fits"]["non_decision_time"]
    np.testing.assert_allclose(times, 0.6, atol=0.05)


def test_without_lapses_the_search_finds_its_way_under_the_fastest_time():
    table = simulate(threshold=1.2, non_decision_time=0.1, lapse=0)
    fits = fit(table, method="hierarchical", set={"lapse": 0})["fits"]
    np.testing.assert_allclose(fits["non_decision_time"], 0.1, atol=0.02)
    assert (fits["non_decision_time_sd"] > 0.001).all()


def test_times_that_cannot_be_used_are_named(people):
    time, first = pl.col("rt_ms"), pl.col("participant") == people["participant"][0]
    for table, cause in [
        (people.drop("rt_ms"), "needs response times.*missing column 'rt_ms'"),
        (people.with_columns(rt_ms=None), "rt_ms is empty for every choice"),
        (people.with_columns(rt_ms=0), "rt_ms is 0 or less for every choice"),
        (people.with_columns(time / 1000), "look like seconds"),
        (people.with_columns(pl.when(first).then(time / 1000).otherwise(time)), "like seconds"),
        (people.with_columns(time * 1000), "microseconds"),
    ]:
        for command in fit, replay:
            with pytest.raises(InputError, match=cause):
                command(table)
    with pytest.raises(InputError, match="predicts rt_ms"):
        fit(people, effect="learning_rate ~ rt_ms")
    result = replay(three_arms(rt_ms=[500, 0, -1, 800]))
    assert "rt_ms is 0 or less" in result.warnings[0]
    rows = result.table[1:3]
    np.testing.assert_allclose(rows["log_likelihood"], rows["p_choice"].log())


@pytest.mark.parametrize("holdout", [None, "stage"])
def test_models_with_times_and_without_are_compared_on_the_choices(people, holdout):
    result = fit(people, ["delta + lapse", MODEL], holdout=holdout)
    comparison = result["comparison"]
    assert comparison["log_likelihood", "bic", "log_evidence"].count().row(0) == (0, 0, 0)
    assert abs(comparison["difference"][1]) < 10  # the times would cost hundreds
    assert any("compared on held-out choices alone" in line for line in result.headlines)
    assert "compared on held-out choices alone" in result.methods
    fold = result["heldout"].filter(model=MODEL)[0]
    assert -fold["heldout_log_likelihood"][0] < fold["heldout_choices"][0] * math.log(3)


def test_models_that_all_have_times_are_not_set_against_the_chance_of_choices(people):
    result = fit(people, [MODEL, f"{MODEL} + side"], holdout="stage", baseline=MODEL)
    assert (
        result["comparison"]["log_likelihood"][0] < result["comparison"]["chance_log_likelihood"][0]
    )
    assert not any("beats chance" in line or "; chance" in line for line in result.findings)


def test_the_checks_find_slow_errors_and_the_report_draws_quantiles():
    table = simulate(12, **TRUE, **LEARNER)
    result = fit(table, report=True)
    assert not result["checks"].filter(pl.col("measure").str.ends_with("_ms"))["misses"].any()
    quantiles = result["quantiles"]
    assert set(quantiles["response"]) == {"correct", "wrong"}
    assert quantiles["people"].is_between(quantiles["low"], quantiles["high"]).mean() > 0.85
    assert "quantiles" in result.figures
    slow_errors = table.with_columns(pl.col("rt_ms") * (1.6 - 0.6 * pl.col("correct")))
    assert fit(slow_errors)["checks"].filter(measure="rt_wrong_ms")["misses"].any()


def test_recover_finds_the_threshold_and_the_non_decision_time():
    models = [MODEL, "delta + lapse"]
    result = cogtransfer.recover(with_deadline(3000), models, participants=20, report=False, jobs=1)
    verdicts = dict(result["parameter_recovery"].filter(model=MODEL)["parameter", "verdict"].rows())
    assert verdicts["threshold"] == verdicts["non_decision_time"] == "recovered"
    assert any("compared on the choices alone" in line for line in result.headlines)


def test_slow_simulated_people_are_not_recovered_as_lapsing():
    slow = {"threshold": 4, **LEARNER}
    result = cogtransfer.recover("reversal", MODEL, participants=10, set=slow, report=False, jobs=1)
    assert abs(result["parameter_recovery"].filter(parameter="lapse")["bias"][0]) < 0.05


def test_a_long_pause_changes_nobodys_estimates(people):
    pause = pl.when(pl.int_range(pl.len()) == 7).then(3e5).otherwise("rt_ms")
    before, after = (fit(table)["fits"] for table in (people, people.with_columns(rt_ms=pause)))
    for name in "threshold", "non_decision_time", "lapse":
        np.testing.assert_allclose(after[name], before[name], rtol=0.03)


def test_power_plays_under_a_deadline_and_tests_a_threshold():
    options = {"pool": 40, "report": False, "jobs": 1}
    result = cogtransfer.power(with_deadline(1500), MODEL, **options)
    assert result["power"]["power"].is_between(0, 1).all()
    result = cogtransfer.power("reversal", MODEL, difference="threshold=1,2", **options)
    assert result["power"]["power"].max() > 0.95


def test_a_table_of_several_models_has_times_only_for_those_with_diffusion():
    table = simulate(1, model=["delta", MODEL])
    assert table["rt_ms"].is_null().equals(table["model"] == "delta")


def test_lapse_is_not_added_twice():
    with pytest.raises(InputError, match="already has lapse"):
        frl.model + "diffusion + lapse"


@pytest.mark.slow
def test_a_models_own_lapse_is_taken_over(people):
    values = LEARNER | {"decay": 0.1}
    p = replay(people, "frl", **values, lapse=0).table["p_choice"]
    found = replay(people, "frl + diffusion", **values, **TRUE, lapse_window=5).table
    expected = np.log([*map(density, people["rt_ms"] / 1000, p)])
    np.testing.assert_allclose(found["log_likelihood"], expected, atol=1e-9)
    assert "keeps the contract" in str(cogtransfer.check("frl + habit + diffusion"))


@pytest.mark.slow
def test_a_threshold_can_vary_by_stage():
    slope = "threshold__stage__reversal_1"
    table = simulate(8, **TRUE, **{slope: 0.4})
    slopes = fit(table, effect="threshold ~ stage")["slopes"]
    assert slopes.filter(slope=slope)["mean"][0] == pytest.approx(0.4, abs=0.1)


@pytest.mark.slow
def test_a_grid_agent_has_a_time_for_each_press():
    model = "q-learning + diffusion"
    table = simulate(2, "joint-structure", model, **TRUE)
    assert not table["rt_ms"].has_nulls()
    result = fit(table, model)
    np.testing.assert_allclose(result["fits"]["threshold"], TRUE["threshold"], atol=0.1)
    assert "rt_ms" in result["checks"]["measure"]
    assert not cogtransfer.simulate(table, parameters=result).table["rt_ms"].has_nulls()


@pytest.mark.slow
def test_a_steps_non_decision_time_can_be_its_own():
    model, slope = "model-free + diffusion", "non_decision_time__step__2"
    table = simulate(6, "two-step", model, **TRUE, **{slope: 0.7})
    fastest = table.group_by("step").agg(pl.quantile("rt_ms", 0.1)).sort("step")["rt_ms"]
    assert fastest[1] - fastest[0] == pytest.approx(350, abs=60)
    result = fit(table, model, effect="non_decision_time ~ step")
    assert result["slopes"]["mean"].to_list() == pytest.approx([0.7], abs=0.1)
    assert not result["checks"].filter(measure="rt_ms")["misses"].any()
    assert not cogtransfer.replay(table, parameters=result).warnings


@pytest.mark.slow
def test_a_model_with_no_graded_probabilities_is_refused(people):
    def greedy(state, parameters, trial, probabilities):
        probabilities[np.argmax(state[0][trial.wholes])] = 1.0

    with pytest.raises(InputError, match="no log odds"):
        fit(people, replace(delta.model, name="greedy", policy=greedy, fast=False) + "diffusion")


def test_the_likelihood_of_hddms_tutorial(shared_data):
    folder = shared_data / "human"
    result = cogtransfer.replay(
        folder / "hddm-pst.csv", MODEL, parameters=folder / "hddm-pst-fits.csv", set=HDDM
    )
    assert result.table["log_likelihood"].sum() == pytest.approx(-4994.8345, abs=5e-5)
    assert "-4,994.8345 over 5,196 choices" in result.findings[0]


@pytest.mark.slow
@pytest.mark.parametrize("method", ["hierarchical", "bayes"])
def test_the_group_of_hddms_tutorial_lies_inside_its_published_intervals(shared_data, method):
    result = fit(shared_data / "human/hddm-pst.csv", set=HDDM, method=method)
    if method == "bayes":
        group = dict(result["effects"].filter(term="mean")["parameter", "own_mean"].rows())
    else:
        group = dict(result["groups"]["parameter", "median"].rows())
    assert group["threshold"] == pytest.approx(1.751, abs=1.96 * 0.084)
    assert group["non_decision_time"] == pytest.approx(0.435, abs=1.96 * 0.045)
    assert special.logit(group["learning_rate"]) == pytest.approx(-2.475, abs=1.96 * 0.387)
