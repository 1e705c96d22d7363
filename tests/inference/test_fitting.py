"""Fits against SciPy, real data and known truths."""

import math
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import integrate, optimize, special, stats

import cogtransfer
from cogtransfer import LogitNormal, Model, Parameter, Uniform
from cogtransfer.bandit.models import frl
from cogtransfer.core.engine.agent import run
from cogtransfer.core.engine.record import scoring
from cogtransfer.core.running.runner import Runner
from cogtransfer.files.tables.reading import read_data
from cogtransfer.gridworld.models import joint
from cogtransfer.inference.fitting import Fitter, Request, whole_case
from cogtransfer.inference.optimise.space import make_space


def people(model="frl", count=4, design="feature-transfer", **settings):
    return cogtransfer.simulate(design, model, participants=count, set=settings)


def _start(parameters, task):
    return 0


def _policy(state, parameters, trial, probabilities):
    probabilities[0], probabilities[1] = parameters.heads, 1 - parameters.heads


def _learn(state, parameters, trial, choice, reward):
    if reward < 0:
        raise RuntimeError("a negative reward")
    if reward > 9:
        raise KeyError(2)


COIN = Model(
    "coin",
    "bandit",
    [Parameter("heads", 0.5, (0, 1), LogitNormal(0.5, 1))],
    _start,
    _policy,
    _learn,
)


def tosses(*counts, trials=100):
    rows = [
        (f"p{p}", 1, t, 1 + (t >= heads), 0)
        for p, heads in enumerate(counts)
        for t in range(trials)
    ]
    table = pl.DataFrame(rows, ["participant", "block", "trial", "choice", "reward"], orient="row")
    return table.with_columns(intended=1)  # although nothing is ever paid


@pytest.mark.slow
def test_maximum_likelihood_has_its_closed_form_and_flags():
    fits = cogtransfer.fit(tosses(80, 100, 52), COIN, method="ml")["fits"]
    assert fits["heads"].to_list() == pytest.approx([0.8, 1, 0.52], abs=2e-3)
    assert fits["warnings"].to_list() == ["", "heads at its upper bound", "no better than chance"]
    assert fits["bic"][0] == pytest.approx(
        math.log(100) - 200 * -stats.entropy([0.8, 0.2]), abs=1e-3
    )


@pytest.mark.slow
def test_map_and_its_evidence_agree_with_integration():
    def posterior(log_odds):
        p = special.expit(log_odds)
        return p**80 * (1 - p) ** 20 * stats.norm.pdf(log_odds, 0.5, 1) * 1e20

    fit = cogtransfer.fit(tosses(80), COIN, method="map")["fits"].row(0, named=True)
    mode = optimize.minimize_scalar(lambda x: -posterior(x), bounds=(0, 3)).x
    area = integrate.quad(posterior, -1, 4)[0]
    mean, square = (
        integrate.quad(lambda x, k=k: special.expit(x) ** k * posterior(x), -1, 4)[0] / area
        for k in (1, 2)
    )
    assert fit["heads"] == pytest.approx(special.expit(mode), abs=1e-3)
    assert fit["log_evidence"] == pytest.approx(math.log(area / 1e20), abs=0.02)
    assert fit["heads_sd"] == pytest.approx(math.sqrt(square - mean**2), rel=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("heads", [6, 80])
def test_map_intervals_are_the_quantiles_of_the_exact_posterior(heads):
    """With a uniform prior the posterior is a beta distribution, which is skewed near an end."""
    coin = replace(COIN, parameters=[Parameter("heads", 0.5, (0, 1), Uniform(0, 1))])
    fits = cogtransfer.fit(tosses(0, heads), coin, method="map")["fits"]
    for count, row in zip((0, heads), fits.iter_rows(named=True), strict=True):
        exact = stats.beta(1 + count, 101 - count)
        # The standard error of 1,000 independent draws is 0.005 here, and ours are evenly spread.
        tails = exact.cdf([row["heads_low"], row["heads_high"]])
        assert tails == pytest.approx([0.025, 0.975], abs=0.005)
        assert row["heads_sd"] == pytest.approx(exact.std(), rel=1 / math.sqrt(1024))


@pytest.mark.slow
def test_one_failure_does_not_lose_the_others():
    who = pl.col("participant")
    table = tosses(80, 70, 60, 90).with_columns(
        reward=pl.when(who == "p1").then(-1).when(who != "p2").then(0),
        choice=pl.when(who != "p2").then("choice"),
    )
    result = cogtransfer.fit(table, [COIN, "random"])
    fits = result["fits"].filter(model="coin")
    assert fits["heads"].is_null().to_list() == [False, True, True, False]
    assert fits["warnings"][1:3].to_list() == [
        "failed: a negative reward",
        "failed: no choices to fit",
    ]
    assert result["comparison"]["n_choices"].to_list() == [200, 200]
    assert "leaves out 2 participants" in str(result)
    with pytest.raises(cogtransfer.InputError, match="'coin' failed while running: a negative"):
        cogtransfer.replay(table, COIN)
    with pytest.raises(cogtransfer.InputError, match=r"coin failed: KeyError\(2\)"):
        cogtransfer.fit(tosses(80).with_columns(reward=10), COIN)


def test_the_optimum_is_no_worse_than_scipys():
    table, random = people().table, np.random.default_rng(0)
    fits = cogtransfer.fit(table, "frl", method="ml", set={"neutral_reward": 0})["fits"]
    for person, ours in zip(read_data(table).people, fits["log_likelihood"], strict=True):

        def cost(x, episode=person.episode):
            return -run(frl.model, np.append(x, [0, 0, 0]), episode, scoring())

        bounds = [(0, 1), (0, 1), (0, 50), (0, 1)]
        starts = random.uniform(0, [1, 1, 10, 0.2], (5, 4))
        assert ours > -min(optimize.minimize(cost, x, bounds=bounds).fun for x in starts) - 0.01


def test_replaying_the_fits_gives_their_likelihoods(tmp_path):
    data = people(count=1)
    result = cogtransfer.fit(
        data, ["frl", "random"], set={"lapse": 0.1}, out=tmp_path, report=False
    )
    table = cogtransfer.replay(data, parameters=tmp_path / "fits.csv").table
    totals = table.group_by("model", "participant", maintain_order=True).agg(
        pl.col("p_choice").log().sum()
    )
    assert totals["p_choice"].to_list() == pytest.approx(result["fits"]["log_likelihood"].to_list())


def test_niv_by_maximum_likelihood(shared_data):
    data = shared_data / "human/niv2015.csv"
    fits = cogtransfer.fit(data, "frl", method="ml", set={"lapse": 0})["fits"]
    assert fits["log_likelihood"].sum() == pytest.approx(-11266.30, abs=0.1)
    means = fits.select("learning_rate", "decay", "inverse_temperature").mean().row(0)
    assert means == pytest.approx((0.124, 0.442, 10.42), rel=0.01)
    fits = cogtransfer.fit(data, "frl", method="ml", set={"lapse": 0, "decay": 0})["fits"]
    assert math.exp(fits["log_likelihood"].sum() / 17_258) == pytest.approx(0.47, abs=0.01)


@pytest.mark.slow
def test_hierarchical_estimates_beat_maximum_likelihood():
    simulated = people(count=60, lapse=0)
    errors = {}
    for method in ("ml", "hierarchical"):
        fits = cogtransfer.fit(simulated, "frl", method=method, set={"lapse": 0})["fits"]
        both = fits.join(simulated["parameters"], "participant")
        names = ("learning_rate", "decay", "inverse_temperature")
        errors[method] = np.array([((both[n] - both[f"{n}_right"]) ** 2).mean() for n in names])
    assert (errors["hierarchical"] < errors["ml"]).all()
    covered = both["decay_right"].is_between(both["decay_low"], both["decay_high"])
    assert covered.sum() >= stats.binom.ppf(0.001, len(covered), 0.95)


def test_a_group_has_no_distribution_of_a_parameter_that_does_nothing_in_it():
    table = people("delta", 3, "range-adaptation").table
    table = table.filter(pl.col("condition").is_in(["experiment-1", "experiment-3"]))
    groups = cogtransfer.fit(table, "delta", by_condition=True)["groups"]
    assert groups.filter(parameter="unchosen_rate")["condition"].to_list() == ["experiment-3"]
    assert len(groups.filter(parameter="learning_rate")) == 2


@pytest.mark.parametrize(("design", "twins"), [("reversal", True), ("dimensions", False)])
def test_no_two_of_the_usual_models_are_the_same_model(design, twins):
    """Twins would tie for best, and each get half of the people who follow their rule."""
    table = people("frl", 1, design).table
    replayed = cogtransfer.replay(table, set={"lapse": 0.1}).table
    usual = replayed.group_by("model").agg(pl.col("p_choice").log().sum())
    assert usual["p_choice"].round(6).is_unique().all()
    assert ("c-ibl" in usual["model"]) != twins
    assert set(cogtransfer.simulate(design, participants=1).table["model"]) == set(usual["model"])


@pytest.mark.slow
def test_the_group_distribution_is_found_and_can_differ_by_condition():
    random = np.random.default_rng(0)
    log_odds = np.concatenate([random.normal(-1, 0.5, 100), random.normal(1.5, 0.5, 100)])
    table = tosses(*random.binomial(100, special.expit(log_odds)))
    table = table.with_columns(
        condition=pl.when(pl.int_range(pl.len()) < 10_000).then(pl.lit("a")).otherwise(pl.lit("b"))
    )
    groups = cogtransfer.fit(table, COIN, method="hierarchical", by_condition=True)["groups"]
    # The standard error of a group's mean, from the spread of people and of their 100 tosses.
    error = math.sqrt((0.5**2 + 1 / (100 * special.expit(1.5) * special.expit(-1.5))) / 100)
    assert special.logit(groups["median"]).to_list() == pytest.approx([-1, 1.5], abs=3 * error)
    spread = (special.logit(groups["high"]) - special.logit(groups["low"])) / 3.92
    assert spread.to_list() == pytest.approx([0.5, 0.5], abs=3 * error / math.sqrt(2))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["ml", "hierarchical"])
def test_held_out_choices_of_the_last_block_do_not_touch_the_fit(method):
    table = people(count=2).table
    last = pl.col("block") == 6
    changed = table.with_columns(
        choice=pl.when(last).then(pl.col("choice") % 3 + 1).otherwise("choice")
    )
    before, after = (
        cogtransfer.fit(each, "frl", method=method, holdout="block", folds=6)["heldout"]
        for each in (table, changed)
    )
    names = frl.model.names
    assert before.filter(fold="6")[names].equals(after.filter(fold="6")[names])
    assert not before.filter(fold="5")[names].equals(after.filter(fold="5")[names])
    assert (
        after.filter(fold="6")["heldout_log_likelihood"]
        != before.filter(fold="6")["heldout_log_likelihood"]
    ).all()


def test_held_out_stages_are_scored_beside_chance():
    table = people(count=2).table
    result = cogtransfer.fit(table, ["frl", "random"], holdout="stage", method="map")
    chance = result["comparison"].filter(model="random").row(0, named=True)
    assert chance["heldout_log_likelihood"] == pytest.approx(6 * 270 * math.log(1 / 3))
    assert chance["heldout_accuracy"] == pytest.approx(1 / 3)
    fold = result["heldout"].filter(model="frl", fold="2")
    replayed = cogtransfer.replay(table, parameters=fold).table
    for stages, column in ((["2"], "log_likelihood"), (["1", "3"], "heldout_log_likelihood")):
        total = replayed.filter(pl.col("stage").is_in(stages))["p_choice"].log().sum()
        assert fold[column].sum() == pytest.approx(total)
    assert result["anova"].filter(effect="model")["p"][0] < 0.01
    assert result["anova"].filter(effect="condition").select("df", "df_error").row(0) == (2, 3)


@pytest.mark.parametrize("name", ["frl", "cucb"])
def test_model_selection_finds_the_generating_model(name):
    comparison = cogtransfer.fit(people(name), ["random", "frl", "cucb"], method="map")[
        "comparison"
    ]
    assert comparison["model"][0] == name
    assert comparison["protected_exceedance"][0] > 0.95
    assert (comparison["difference"] < -2 * comparison["difference_se"])[1:].all()


@pytest.mark.slow
def test_grid_world_people_are_fitted_with_a_lapse():
    simulated = people(
        "joint", 3, "joint-structure", lapse=0.2, inverse_temperature=6, average_partitions=1
    )
    result = cogtransfer.fit(simulated, ["joint", "flat"], set={"average_partitions": 1})
    assert result["comparison"]["model"][0] == "joint"
    fits = result["fits"].filter(model="joint")
    assert fits["lapse"].mean() == pytest.approx(0.2, abs=0.03)
    assert fits["inverse_temperature"].median() == pytest.approx(6, rel=0.25)


def test_the_scan_finds_the_best_step_of_a_jumping_likelihood():
    table = people("joint", 2, "joint-structure", lapse=0.05).table
    model = joint.model.fix(lapse=0.05, inverse_temperature=7)
    fits = cogtransfer.fit(table, model, method="ml")["fits"]
    for person, ours in zip(read_data(table).people, fits["log_likelihood"], strict=True):
        grid = [model.fix(concentration=each).defaults() for each in np.geomspace(0.01, 100, 60)]
        assert ours >= max(run(model, values, person.episode, scoring()) for values in grid) - 1e-6


@pytest.mark.slow
def test_holdout_avoids_overconfident_fits_unless_asked_and_then_warns():
    data, models = people(count=5), ["frl", "random"]
    assert cogtransfer.fit(data, models, holdout="stage")["comparison"]["model"][0] == "frl"
    assert "below 1e-06" in str(cogtransfer.fit(data, models, holdout="stage", method="ml"))


def test_a_lone_block_is_held_out_by_runs_of_trials():
    table = cogtransfer.simulate("dimensions", "frl", participants=1).table.head(100)
    table = table.with_columns(block=1, trial=pl.int_range(1, 101))
    fixed = {"learning_rate": 0.2, "decay": 0.3, "inverse_temperature": 5, "lapse": 0.1}
    heldout = cogtransfer.fit(table, "frl", holdout="block", folds=4, set=fixed)["heldout"]
    by_trial = cogtransfer.replay(table, "frl", set=fixed).table["p_choice"].log().to_numpy()
    assert heldout["heldout_log_likelihood"].to_numpy() == pytest.approx(
        by_trial.reshape(4, 25).sum(axis=1)
    )
    with pytest.raises(cogtransfer.InputError, match="one choice for each participant"):
        cogtransfer.fit(table.head(1), "frl", holdout="block")


def test_an_optimum_at_the_far_end_of_an_axis_is_found():
    """With no adaptation, `range` needs another inverse temperature, so no hop leads there."""
    short = {"based_on": "feature-transfer", "blocks": 2}
    table = cogtransfer.simulate(short, "frl", participants=10, seed=1)
    free, nested = (
        cogtransfer.fit(table, "range", method="ml", set=held)["fits"]["log_likelihood"]
        for held in ({}, {"range_rate": 0})
    )
    assert (free > nested - 0.05).all()


def _two_ways(state, parameters, trial, probabilities):
    """At 0.2 and 0.8 it comes closest to always choosing the first option, but not equally."""
    heads = parameters.heads
    first, second = math.exp(-50 * (heads - 0.2) ** 2), math.exp(-50 * (heads - 0.8) ** 2)
    probabilities[0] = 0.5 + 0.3 * first + 0.28 * second
    probabilities[1] = 1 - probabilities[0]


@pytest.mark.slow
def test_a_fit_is_flagged_if_another_optimum_is_nearly_as_good():
    model = replace(COIN, policy=_two_ways)
    # The two optima differ by ln(0.8 / 0.78) = 0.025 log units for each choice.
    few, many = (
        cogtransfer.fit(tosses(n, trials=n), model, method="ml")["fits"] for n in (40, 400)
    )
    assert few["heads"][0] == pytest.approx(0.2, abs=0.01)
    assert "another optimum nearly as good" in few["warnings"][0]
    assert "another optimum" not in (many["warnings"][0] or "")


def _after_a_win(state, parameters, trial, probabilities):
    heads = parameters.again if state[0] else parameters.heads
    probabilities[0], probabilities[1] = heads, 1 - heads


def _start_without_a_win(parameters, task):
    return np.zeros(1)


def _note_a_win(state, parameters, trial, choice, reward):
    state[0] = reward


@pytest.mark.slow
def test_a_parameter_that_does_nothing_for_a_person_is_not_passed_off_as_an_estimate():
    parameters = [Parameter("again", 0.5, (0, 1), LogitNormal(-1, 1)), *COIN.parameters]
    model = Model("wins", "bandit", parameters, _start_without_a_win, _after_a_win, _note_a_win)
    # The second person wins from trial 70, so 9 of the 29 choices after a win are heads.
    wins = (pl.col("participant") == "p1") & (pl.col("trial") >= 70)
    table = tosses(80, 80).with_columns(reward=wins.cast(int))
    for seed in range(3):
        fits = cogtransfer.fit(table, model, method="ml", seed=seed)["fits"]
        assert fits["again"].to_list() == pytest.approx([special.expit(-1), 9 / 29], abs=2e-3)
        assert fits["heads"].to_list() == pytest.approx([0.8, 1], abs=2e-3)
        assert fits["warnings"].to_list() == ["again has no effect", "heads at its upper bound"]
        counted = (fits["bic"] + 2 * fits["log_likelihood"]) / math.log(100)
        assert counted.to_list() == pytest.approx([1, 2])
    by_default = cogtransfer.fit(table, model)["fits"]["warnings"]
    assert ["again has no effect" in each for each in by_default] == [True, False]
    alone = cogtransfer.fit(table, model, method="ml", set={"heads": 0.8})["fits"].row(
        0, named=True
    )
    assert alone["again"] == pytest.approx(special.expit(-1))
    assert alone["warnings"] == "again has no effect"


def _past_a_threshold(state, parameters, trial, probabilities):
    probabilities[0] = parameters.heads if parameters.threshold < 1 else 0.6
    probabilities[1] = 1 - probabilities[0]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_parameters_that_matter_in_only_a_corner_are_not_called_idle(seed):
    threshold = Parameter("threshold", 30, (0, 100), cogtransfer.Normal(30, 3))
    parameters = [*COIN.parameters, threshold, Parameter("unused", 0.5, (0, 1), LogitNormal(-1, 1))]
    model = replace(COIN, parameters=parameters, policy=_past_a_threshold)
    fit = cogtransfer.fit(tosses(80), model, method="ml", seed=seed)["fits"].row(0, named=True)
    assert [each for each in fit["warnings"].split("; ") if "effect" in each] == [
        "unused has no effect"
    ]
    assert fit["unused"] == pytest.approx(special.expit(-1))


@pytest.mark.slow
def test_the_same_start_again_does_not_count_as_a_repeat():
    case = whole_case("bandit", read_data(tosses(80)).people[0].episode)
    with Runner() as runner:
        request = Request(case, make_space(COIN, use_priors=True), np.zeros((5, 1)))
        [fit] = Fitter(runner).solve(COIN, [request])
    assert fit.starts == 1
    assert "unrepeated" in [each.kind for each in fit.warnings]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_short_study_gives_no_wrong_winner_and_no_wild_estimates(seed):
    design = {"based_on": "reversal", "blocks": 1}
    people = cogtransfer.simulate(design, "frl", participants=15, seed=seed)
    result = cogtransfer.fit(people, ["random", "delta", "frl"])
    assert result.findings[0].startswith(("frl is best", "These data do not settle"))
    both = result["fits"].filter(model="frl").join(people["parameters"], "participant")
    fitted, true = both["inverse_temperature"], both["inverse_temperature_right"]
    assert fitted.median() == pytest.approx(true.median(), rel=0.5)
    assert stats.spearmanr(fitted, true).statistic > 0.6


@pytest.mark.slow
def test_the_groups_evidence_agrees_with_integration_over_its_mean_and_sd():
    heads = np.random.default_rng(1).binomial(100, special.expit(np.linspace(0.5, 2.5, 20)))
    log_odds = np.linspace(-3, 6, 400)
    likelihood = np.exp(
        np.outer(heads, special.log_expit(log_odds))
        + np.outer(100 - heads, special.log_expit(-log_odds))
    )
    means, log_sds = np.meshgrid(np.linspace(0, 3, 60), np.linspace(-2.5, 1, 60))
    group = stats.norm.pdf(log_odds, means[..., None], np.exp(log_sds)[..., None])
    joint = np.log(group @ likelihood.T * (9 / 399)).sum(axis=2)
    joint += stats.norm.logpdf(means, 0.5, 1) + stats.norm.logpdf(log_sds, 0, 1)
    exact = special.logsumexp(joint) + math.log(3 / 59 * 3.5 / 59)
    ours = cogtransfer.fit(tosses(*heads), COIN)["comparison"]["log_evidence"][0]
    assert ours == pytest.approx(exact, abs=0.7)


def test_the_report_says_what_was_held_out():
    table = people(count=1).table
    sessions = table.filter(pl.col("block") <= 2).with_columns(session="block")
    lone = table.filter(block=1)
    for data, parts in (table, "whole blocks"), (sessions, "whole sessions"), (lone, "runs of"):
        assert f"They are made of {parts}" in str(cogtransfer.fit(data, "random", holdout="block"))


def test_the_group_does_not_collapse_where_the_likelihood_jumps():
    simulated = people("joint", 10, "joint-structure")
    result = cogtransfer.fit(simulated, "joint")
    both = result["fits"].join(simulated["parameters"], "participant")
    covered = both["concentration_right"].is_between(
        both["concentration_low"], both["concentration_high"]
    )
    assert covered.sum() >= stats.binom.ppf(0.001, len(covered), 0.95)
    assert "concentration" not in result["groups"]["parameter"]


@pytest.mark.slow
def test_intervals_allow_for_how_little_a_small_group_tells():
    """Six people who toss alike, and whose group's SD could well be larger than it looks."""
    result = cogtransfer.fit(tosses(*[12] * 6, trials=20), COIN)
    group, person = result["groups"].row(0, named=True), result["fits"].row(0, named=True)
    group_sd = (special.logit(group["high"]) - special.logit(group["low"])) / 3.92
    if_known = (group_sd**-2 + 20 * 0.6 * 0.4) ** -0.5
    width = special.logit(person["heads_high"]) - special.logit(person["heads_low"])
    assert 1.05 * if_known < width / 3.92 < (20 * 0.6 * 0.4) ** -0.5
