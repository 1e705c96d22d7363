import arviz
import jax
import numpy as np
import polars as pl
import pytest
from analysis.planting import QUICK, by_name, covers, plant
from jax.flatten_util import ravel_pytree
from numpyro import handlers
from scipy import stats
from scipy.special import expit

import cogtransfer
from cogtransfer.core.running.runner import Runner
from cogtransfer.files.tables.reading import read_data
from cogtransfer.gridworld.analysis.contrasts import regress_contrasts
from cogtransfer.gridworld.analysis.trials import trial_table
from cogtransfer.inference.regression import nuts
from cogtransfer.inference.regression.mixed_effects import (
    Sampling,
    collapse,
    find_patterns,
    precondition,
)
from cogtransfer.inference.regression.summary import Posterior

pytestmark = pytest.mark.slow

# Every sample here has 32 people in each condition, so that one compiled sampler serves all.
DESIGN, COUNT = cogtransfer.load_design("joint-structure"), 32
REPEAT_EFFECT, GOAL_EFFECT = 0.6, -0.4


def planted_log_odds(row):
    if row["stage"] == "train":
        return 0.1 * (row["visit"] - 1)
    repeat, popular = (1 if row["condition"] == "repeat" else -1), (1 if row["pays"] == "A" else -1)
    return REPEAT_EFFECT * repeat + GOAL_EFFECT * popular + 0.3 * (row["visit"] - 1)


@pytest.fixture(scope="module")
def table():
    return plant(
        DESIGN,
        COUNT,
        planted_log_odds,
        speed=lambda row: 1.5 + 0.02 * (row["visit"] - 1),
        extra=lambda row: 2 * np.exp(-0.05 * (row["visit"] - 1)),
    )


@pytest.fixture(scope="module")
def planted(table, tmp_path_factory):
    return cogtransfer.analyze(table, DESIGN, out=tmp_path_factory.mktemp("planted"), **QUICK)


def near(row, value):
    """Within about three and a half posterior standard deviations."""
    return abs(row["mean"] - value) < 0.9 * (row["high"] - row["low"])


def test_planted_contrasts_are_found_at_their_size(planted):
    effects = by_name(planted["effects"])
    assert list(effects) == DESIGN.contrast_names
    for name, size in ("repeat>switch", REPEAT_EFFECT), ("A>B", GOAL_EFFECT):
        assert near(effects[name], size)
        assert not covers(effects[name], 0)


@pytest.mark.parametrize(
    ("measure", "intercept", "slope"),
    [("accuracy", 0, 0.1), ("speed", 1.5, 0.02), ("extra steps", np.log(2), -0.05)],
)
def test_planted_learning_is_found_at_its_size(planted, measure, intercept, slope):
    terms = by_name(planted["regressions"].filter(regression=measure), "term")
    assert near(terms["intercept"], intercept)
    assert near(terms["visit"], slope)
    assert not covers(terms["visit"], 0)
    assert near(terms["after_correct"], 0)


def test_the_saved_posterior_and_the_report_match_the_tables(planted):
    saved = arviz.from_netcdf(planted.path.parent / "posterior-contrasts.nc")
    draws = saved.posterior["terms"].sel(term="A>B")
    assert draws.shape == (QUICK["chains"], QUICK["draws"])
    assert float(draws.mean()) == pytest.approx(by_name(planted["effects"])["A>B"]["mean"])
    page = planted.path.read_text()
    assert all(word in page for word in ["r hat", "ess", "divergences", "taken to be people"])


def test_results_do_not_depend_on_jobs(table, planted):
    again = cogtransfer.analyze(table, DESIGN, learning=False, **QUICK | {"jobs": 2})
    for name in "effects", "first_goals", "participants":
        assert again[name].equals(planted[name])


def test_a_design_may_have_overlapping_and_derived_contrasts(table):
    cell = {"contexts": ["test-3"]}
    simple = {
        "name": "repeat>switch for B",
        "plus": [cell | {"condition": "repeat"}],
        "minus": [cell | {"condition": "switch"}],
    }
    fields = DESIGN.model_dump()
    fields["contrasts"].append(simple)
    fields["derived"] = {"sum": {"repeat>switch": 1, "A>B": -2}}
    result = cogtransfer.analyze(table, type(DESIGN)(**fields), learning=False, **QUICK)
    effects = by_name(result["effects"])
    assert near(effects["repeat>switch for B"], REPEAT_EFFECT)
    summed = effects["repeat>switch"]["mean"] - 2 * effects["A>B"]["mean"]
    assert effects["sum"]["mean"] == pytest.approx(summed)


def test_joint_agents_show_repeat_over_switch_and_resemble_their_model():
    agents = cogtransfer.simulate(DESIGN, "joint", participants=COUNT)
    options = QUICK | {"similarity": True, "learning": False, "model": ["joint", "flat"]}
    result = cogtransfer.analyze(agents, DESIGN, **options)
    assert by_name(result["effects"])["repeat>switch"]["low"] > 0
    assert "look simulated, by joint" in result.findings[0]
    models = by_name(result["similarity"], "model")
    assert models["joint"]["mean"] > 0.9
    assert 0.163 < models["joint"]["predicted repeat>switch"] < 0.230  # the published interval
    assert models["flat"]["mean"] is None


def test_flat_agents_show_effects_no_more_than_chance_allows():
    """A quick version of benchmarks/calibration.py."""
    rows = []
    for seed in range(10):
        agents = cogtransfer.simulate(DESIGN, "flat", participants=COUNT, seed=seed).table
        trials, _ = trial_table(DESIGN, read_data(agents))
        sampling = Sampling(QUICK["draws"], QUICK["warmup"], 1, seed, slopes=True)
        terms = regress_contrasts(DESIGN, trials, sampling, Runner())[0].terms
        rows.append([terms[name].mean() / terms[name].std() for name in DESIGN.contrast_names])
    scores = np.array(rows)
    assert (np.abs(scores) > 1.96).sum() <= stats.binom.ppf(0.99, scores.size, 0.05)
    assert 0.001 < stats.chi2.cdf(np.square(scores).sum(), scores.size) < 0.999


def test_a_perfect_cell_is_estimated_with_a_warning():
    table = plant(DESIGN, COUNT, lambda row: 50 * (row["condition"] == "repeat"))
    result = cogtransfer.analyze(table, DESIGN, learning=False, **QUICK)
    effect = by_name(result["effects"])["repeat>switch"]
    assert effect["low"] > 0
    assert "the prior sets its size" in effect["note"]


@pytest.mark.parametrize(("likelihood", "n_own"), [("logistic", 3), ("normal", 2), ("poisson", 1)])
def test_the_sampled_density_is_that_of_the_plain_model(likelihood, n_own):
    """Collapsing, padding and changing variables leave it as SciPy gives it trial by trial."""
    random = np.random.default_rng(0)
    person, visit = np.repeat(np.arange(5), 12), random.integers(3, size=60)
    outcome = random.integers(2 if likelihood == "logistic" else 5, size=60)
    trials = pl.DataFrame({"participant": person, "visit": visit, "outcome": outcome})
    powers = np.vander(np.arange(3.0), increasing=True)
    patterns = find_patterns(trials, ["visit"])
    data = collapse(trials.with_columns(group=0), patterns, powers[None], powers[:, :n_own])
    tuning, n_scales = precondition(likelihood, data), data.n_scales(likelihood)

    def values_at(data, point):
        """The coefficients, scales and effects, with those of the rows of padding."""
        sites = nuts._sites(data, tuning, point)
        traced = handlers.trace(
            handlers.substitute(nuts.model, sites | {"scales": jax.numpy.exp(sites["scales"])})
        )
        found = traced.get_trace(likelihood, data, tuning.centring)
        return [found[name]["value"] for name in ("coefficients", "scales", "effects")]

    @jax.jit
    def evaluate(data, point):
        change = jax.jacfwd(lambda at: ravel_pytree(values_at(data, at))[0])(point)
        return values_at(data, point), change, -nuts._potential(likelihood, data, tuning, point)

    gaps = []
    for point in random.normal(size=(3, 3 + n_scales + data.n_effects)):
        with jax.enable_x64():
            (coefficients, scales, effects), change, ours = jax.device_get(evaluate(data, point))
        linear = powers[visit] @ coefficients + (powers[visit, :n_own] * effects[person]).sum(1)
        fit = {
            "logistic": stats.bernoulli.logpmf(outcome, expit(linear)),
            "normal": stats.norm.logpdf(outcome, linear, scales[-1]),
            "poisson": stats.poisson.logpmf(outcome, np.exp(linear)),
        }[likelihood]
        parts = [
            fit,
            stats.norm.logpdf(coefficients, 0, 5),
            stats.halfnorm.logpdf(scales, 0, 2.5),
            stats.norm.logpdf(effects, 0, scales[[0, 1, 1][:n_own]]),
        ]
        gaps.append(sum(map(np.sum, parts)) + np.linalg.slogdet(change)[1] - ours)
    assert np.ptp(gaps) < 1e-8


@pytest.mark.parametrize(
    ("likelihood", "most"), [("logistic", 1), ("poisson", 1), ("poisson", 5000), ("normal", 3)]
)
@pytest.mark.parametrize("rule", [pl.col("visit") > 0, pl.col("visit") == 0, pl.col("index") == 39])
def test_tuning_stays_finite_when_outcomes_are_certain(likelihood, most, rule):
    visit = np.tile(np.arange(40), 3)
    trials = pl.DataFrame({"participant": np.repeat(np.arange(3), 40), "visit": visit})
    trials = trials.with_row_index().with_columns(group=0, outcome=most * rule.cast(pl.Int64))
    powers = np.vander(np.arange(40.0), 2, increasing=True)
    data = collapse(trials, find_patterns(trials, ["visit"]), powers[None], powers)
    tuning = precondition(likelihood, data)
    assert all(np.isfinite(each).all() for each in tuning)
    assert np.abs(tuning.coefficients).max() < 20


def test_poor_chains_are_warned_of():
    good = np.random.default_rng(0).normal(size=(4, 500))
    calm = np.zeros(good.shape, bool)
    assert not Posterior("x", {"a": good}, {"sd": good}, calm).warnings()
    stuck = good + np.arange(4)[:, None]
    (warning,) = Posterior("x", {"a": stuck}, {"sd": good}, good > 3).warnings()
    assert all(word in warning for word in ["R-hat", "effective sample size", "diverged"])
