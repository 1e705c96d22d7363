"""`fit --method bayes`, against exact integration and through what users call."""

import math
from pathlib import Path

import arviz
import numpy as np
import polars as pl
import pytest
from scipy import special, stats

import cogtransfer
from cogtransfer import InputError, Model, Normal, Parameter
from cogtransfer.inference.bayes import run
from cogtransfer.inference.bayes.sampler import modes, tuning

SMOOTH, TWO_MODES, JUMPS, BROKEN = range(4)


def log_odds(bias, shape):
    if shape == TWO_MODES:
        return 2 * (bias * bias - 1)
    if shape == BROKEN and 0.5 < bias < 0.9:
        return math.nan
    return 1.5 * math.floor(bias) if shape == JUMPS else bias


def start(parameters, task):
    return 0


def policy(state, parameters, trial, probabilities):
    probabilities[0] = 1 / (1 + math.exp(-log_odds(parameters.bias, parameters.shape)))
    probabilities[1] = 1 - probabilities[0]


def learn(state, parameters, trial, choice, reward):
    pass


PARAMETERS = [Parameter("bias", 0, prior=Normal(0.3, 1)), Parameter("shape", 0, fixed=True)]
COIN = Model("coin", "bandit", PARAMETERS, start, policy, learn, fast=True)


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    monkeypatch.setattr(run, "LONGEST_STRETCH", 500)


def tosses(heads, trials):
    """`heads` is [person, session]: how often they chose option 1."""
    rows = [
        (f"p{person + 1}", session + 1, 1, trial + 1, 1 if trial < count else 2, 0, 2)
        for person, counts in enumerate(np.reshape(heads, (len(heads), -1)).tolist())
        for session, count in enumerate(counts)
        for trial in range(trials)
    ]
    columns = ["participant", "session", "block", "trial", "choice", "reward", "n_options"]
    return pl.DataFrame(rows, columns, orient="row").with_columns(intended=1)  # nothing is paid


BIASES = np.arange(-8, 8, 0.02) + 0.01
MEANS, SDS = np.arange(-4, 4, 0.05), np.arange(0.02, 4, 0.04)


def likelihoods(heads, trials, shape=SMOOTH):
    """[…, bias]"""
    odds, heads = np.array([log_odds(bias, shape) for bias in BIASES]), np.array(heads)[..., None]
    return np.exp(heads * special.log_expit(odds) + (trials - heads) * special.log_expit(-odds))


def spread(centres, sds):
    """[centre, sd, bias]: a normal distribution on the grid."""
    return 0.02 * stats.norm.pdf(BIASES, centres[:, None, None], sds[:, None])


def assert_matches(effects, term, values, posterior):
    """Within four Monte Carlo errors, and a little for the grid."""
    (row,) = effects.filter(term=term).to_dicts()
    mean = (values * posterior).sum() / posterior.sum()
    sd = np.sqrt(((values - mean) ** 2 * posterior).sum() / posterior.sum())
    assert row["mean"] == pytest.approx(mean, abs=4 * sd / row["ess"] ** 0.5 + 0.003)
    assert row["sd"] == pytest.approx(sd, rel=0.12)
    assert row["r_hat"] < 1.01 and min(row["ess"], row["ess_tail"]) > 400


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "heads"),
    [
        (SMOOTH, [3, 9, 12, 15, 19, 20]),
        (SMOOTH, [12, 12, 11, 12, 13, 12, 12, 12]),  # a spread near 0
        (TWO_MODES, [4, 9, 12, 15, 18]),
        (JUMPS, [3, 9, 12, 15, 19]),
    ],
)
def test_the_posterior_and_the_evidence_are_those_of_exact_integration(shape, heads):
    # With two modes, a wide prior would let the whole group be in either.
    centre, sd = (0.1, 0.2) if shape == TWO_MODES else (0.3, 1)
    given = {"set": {"shape": shape}, "prior": f"bias ~ normal({centre}, {sd})"}
    result = cogtransfer.fit(tosses(heads, 20), COIN, method="bayes", **given)
    by_bias, group = likelihoods(heads, 20, shape), spread(MEANS, SDS)
    prior = np.outer(0.05 * stats.norm.pdf(MEANS, centre, sd), 0.04 * stats.halfnorm.pdf(SDS))
    by_person = group @ by_bias.T
    posterior = prior * by_person.prod(axis=2)
    assert_matches(result["effects"], "mean", MEANS[:, None], posterior)
    assert_matches(result["effects"], "sd", SDS, posterior)
    evidence, error = result["comparison"]["log_evidence", "log_evidence_error"].row(0)
    assert evidence == pytest.approx(np.log(posterior.sum()), abs=4 * error)
    assert error < 0.2
    first = by_bias[0] * np.tensordot(prior * by_person[:, :, 1:].prod(axis=2), group)
    mean = BIASES @ first / first.sum()
    sd = np.sqrt((BIASES - mean) ** 2 @ first / first.sum())
    assert result["fits"]["bias", "bias_sd"].row(0) == pytest.approx((mean, sd), abs=0.15 * sd)


@pytest.mark.slow
def test_reliability_is_that_of_exact_integration():
    heads = [[3, 6], [9, 8], [12, 16], [15, 14], [19, 16], [10, 13]]
    table = tosses(heads, 20).remove(participant="p6", session=2)
    result = cogtransfer.fit(table, COIN, method="bayes")
    by_bias, sds, means = likelihoods(heads, 20), SDS[:80], MEANS[::2]
    by_bias[5, 1] = 1
    given_own_part = (
        (spread(BIASES, sds) @ by_bias.reshape(12, -1).T).reshape(-1, len(sds), 6, 2).prod(3)
    )
    posterior = np.tensordot(spread(means, sds), given_own_part, 1).prod(axis=3)
    halves = stats.halfnorm.pdf(sds)
    posterior *= stats.norm.pdf(means, 0.3)[:, None, None] * np.outer(halves, halves)
    between = sds[:, None]
    exact = {"sd": between, "session_sd": sds, "reliability": between**2 / (between**2 + sds**2)}
    for term, values in exact.items():
        assert_matches(result["effects"], term, values, posterior)
    assert len(result["sessions"]) == 11 and len(result["fits"]) == 6


HEADS = [5, 7, 6, 9, 15, 13, 17, 16]
PEOPLE = pl.DataFrame(
    {
        "participant": [f"p{number}" for number in range(1, 9)],
        "Group": ["control"] * 4 + ["patient"] * 4,
        "age": [20, 31, 45, 28, 52, 33, 24, 60],
    }
)


@pytest.mark.slow
def test_an_effect_is_that_of_exact_integration(tmp_path):
    people = PEOPLE.reverse()  # the order of its rows must not matter
    priors = ["sd(bias) ~ halfnormal(0.5)", "effects(bias) ~ normal(2)", "bias ~ normal(0, 3)"]
    result = cogtransfer.fit(
        tosses(HEADS, 20), COIN, people=people, effect="bias ~ Group", prior=priors, out=tmp_path
    )
    by_person = spread(MEANS, SDS) @ likelihoods(HEADS, 20).T
    control, patient = (
        by_person[:, None, :, :4].prod(axis=3),
        by_person[None, :, :, 4:].prod(axis=3),
    )
    effect, mean = (MEANS - MEANS[:, None])[..., None], (MEANS + MEANS[:, None])[..., None] / 2
    prior = (
        stats.norm.pdf(mean, 0, 3) * stats.norm.pdf(effect, 0, 2) * stats.halfnorm.pdf(SDS, 0, 0.5)
    )
    for term, values in {"mean": mean, "Group[T.patient]": effect, "sd": SDS}.items():
        assert_matches(result["effects"], term, values, prior * control * patient)
    assert "bias by Group[T.patient]" in str(result) and "above 0" in str(result)
    saved = arviz.from_netcdf(tmp_path / "posterior-coin.nc")
    drawn = saved.unconstrained_posterior["bias"].sel(bias_term="Group[T.patient]")
    assert float(drawn.mean()) == pytest.approx(result["effects"]["mean"][1])
    assert saved.people["bias"].sel(participant="p1").mean() == pytest.approx(
        result["fits"]["bias"][0], abs=1e-4
    )
    assert {"effects-coin.svg", "shrinkage-coin.svg"} < {
        path.name for path in tmp_path.glob("figures/*")
    }


def quick(table=None, **given):
    table = tosses(HEADS, 20) if table is None else table
    return cogtransfer.fit(table, COIN, **{"method": "bayes", "draws": 100, "chains": 2} | given)


def test_a_run_that_stops_short_says_so_first():
    result = quick()
    assert result.findings[0].startswith("Do not trust the results for coin")
    assert "cap of 100 draws" in result.findings[0] and result.findings[0] in result.warnings


def test_a_posterior_that_a_broken_model_cuts_off_is_kept_and_distrusted(tmp_path):
    result = quick(tosses([10, 30, 268, 268, 268], 400), set={"shape": BROKEN}, out=tmp_path)
    assert "invalid probabilities at values that the chains tried" in result.findings[0]
    warnings = result["fits"]["warnings"].fill_null("")
    assert warnings[2:].str.contains("invalid probabilities").all()
    assert warnings.str.starts_with("failed").any()  # their mean is between their two modes
    assert "invalid" not in str(quick())


@pytest.mark.slow
@pytest.mark.parametrize("settled", [0, math.inf])
def test_fast_and_slow_chains_are_shown_both_modes_of_every_session(monkeypatch, settled):
    found = []
    monkeypatch.setattr(run, "SETTLED", settled)
    monkeypatch.setattr(
        tuning, "find_modes", lambda *given: found.append(modes.find_modes(*given)) or found[-1]
    )
    heads = np.array([[100, 150], [60, 180], [140, 100], [170, 50]])
    table = tosses(heads, 200).remove(participant="p4", session=2)
    quick(table, set={"shape": TWO_MODES}, prior="bias ~ normal(0, 0.1)", draws=400)
    (centres,) = [mixture.centres for mixture in found]  # [person, start, session]
    bias = np.sqrt(1 + special.logit(heads / 200) / 2)
    assert centres[:3, 1] == pytest.approx(bias[:3], abs=0.02)
    assert centres[:3, 0] == pytest.approx(-bias[:3], abs=0.02)
    assert centres[3, :, 0] == pytest.approx([-bias[3, 0], bias[3, 0]], abs=0.02)
    assert centres[3, :, 1] == pytest.approx([0, 0], abs=0.2)  # the group's, for a missing session


@pytest.mark.slow
def test_cores_and_an_interruption_change_nothing(monkeypatch):
    whole, checks = quick(jobs=1)["effects"], run.diagnose
    monkeypatch.setattr(run, "diagnose", lambda draws: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        quick(jobs=2)
    monkeypatch.setattr(run, "diagnose", checks)
    monkeypatch.setattr(
        "cogtransfer.inference.bayes.sampler.chain.Chain", None
    )  # so it cannot sample anew
    assert quick(jobs=2)["effects"].equals(whole)


def test_effects_are_given_on_the_parameters_own_scale_too():
    table = tosses(HEADS, 20).join(PEOPLE, "participant")  # as columns of the choices
    effects = quick(table, effect="bias ~ group + age", prior="bias ~ log(0, 1)")["effects"]
    mean, group, age, sd = effects.to_dicts()
    assert mean["own_low"] == pytest.approx(math.exp(mean["low"]), rel=0.01)
    assert np.sign(group["own_low"]) == np.sign(group["low"])
    assert age["term"] == "age" and 0 < age["sd"] < group["sd"] / 5 and sd["own_mean"] > 0


@pytest.mark.slow
def test_held_out_choices_do_not_count_in_a_fit():
    result = quick(holdout="block", folds=2)
    first, second = (result["heldout"].filter(fold=fold)["bias"] for fold in "12")
    assert (first < second).all()  # the first half of everyone's choices has more of option 1


@pytest.mark.parametrize(
    ("people", "effect", "message"),
    [
        (
            PEOPLE.with_columns(pl.col("age").replace(45, None)),
            "bias ~ age",
            r"1 have no age \(p3\)",
        ),
        (
            PEOPLE.with_columns(pl.col("participant").replace("p2", "P02")),
            "bias ~ age",
            r"no age \(p2\)",
        ),
        (
            PEOPLE.with_columns(months=12 * pl.col("age")),
            "bias ~ age + months",
            "months follows from age",
        ),
        (PEOPLE.with_columns(site=pl.lit("a")), "bias ~ site", "everyone has the same site"),
        (
            PEOPLE.with_columns(pl.col("age").cast(str).replace("45", "4S")),
            "bias ~ age",
            "row 3.*finite number",
        ),
        (
            PEOPLE.with_columns(pl.col("Group").replace("patient", "Control")),
            "bias ~ group",
            "spelling",
        ),
        (pl.concat([PEOPLE, PEOPLE.head(1)]), "bias ~ age", "two rows"),
        (PEOPLE, "bias ~ agee", "Did you mean 'age'"),
        (PEOPLE, "bais ~ age", "Did you mean 'bias'"),
        (PEOPLE, "bias", "should read like"),
        (PEOPLE, "bias ~ age +* 2", "cannot be worked out"),
        (PEOPLE, "bias ~ 0 + group", "keep the intercept"),
        (PEOPLE, "bias ~ log(age - 20)", "no number for p1"),
        (PEOPLE, "bias ~ choice", "gives away the trial's choice"),
    ],
)
def test_covariates_that_cannot_work_are_named(people, effect, message):
    with pytest.raises(InputError, match=message):
        quick(people=people, effect=effect)


def test_people_are_left_out_only_on_request_and_by_name():
    people = PEOPLE.with_columns(pl.col("participant").replace("p2", "P02"))
    result = quick(people=people, effect="bias ~ age", complete_cases=True)
    assert "1 have no age (p2)" in str(result) and "who have no choices: P02" in str(result)
    without = quick(tosses(HEADS, 20).remove(participant="p2"), people=PEOPLE, effect="bias ~ age")
    assert result["effects"].equals(without["effects"])


def test_a_covariate_may_change_between_sessions():
    table = tosses([[4, 16], [17, 5], [3, 15], [16, 6]], 20)
    people = table.select("participant", "session").unique()
    people = people.with_columns(
        drug=(pl.col("participant").str.slice(1).cast(int) + pl.col("session") + 1) % 2
    )
    drug = quick(table, people=people, effect="bias ~ drug + session")["effects"].to_dicts()[1:3]
    assert drug[0]["term"] == "drug" and drug[0]["high"] < 0
    assert drug[1]["term"] == "session[T.2]" and drug[1]["low"] < 0 < drug[1]["high"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"prior": "bias ~ cauchy(0, 1)"}, "Unknown link"),
        ({"prior": "bias ~ logit(0, 1)"}, "unbounded"),
        ({"prior": "sd(bias) ~ halfnormal(0)"}, "above 0"),
        ({"prior": "sd(bias) = 1"}, "is not in a form"),
        ({"method": "map", "people": PEOPLE, "effect": "bias ~ age"}, "need --method bayes"),
        ({"people": PEOPLE}, "needs an --effect"),
        ({"chains": 1}, "--chains must be"),
        ({"table": tosses([3, 4], 20)}, "needs 3 people"),
    ],
)
def test_arguments_that_cannot_work_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        quick(**given)


@pytest.mark.slow
def test_a_grid_world_model_is_sampled_too(tmp_path):
    agents = cogtransfer.simulate("joint-structure", "q-learning", participants=3)
    result = cogtransfer.fit(
        agents, "q-learning", method="bayes", draws=100, chains=2, out=tmp_path
    )
    truth = agents["parameters"]["inverse_temperature"].log().mean()
    (row,) = result["effects"].filter(parameter="inverse_temperature", term="mean").to_dicts()
    assert row["low"] < truth < row["high"]
    assert "each at another posterior draw" in Path(result.path).read_text()


@pytest.mark.slow
def test_the_power_for_a_difference_is_what_theory_gives_for_a_coin():
    design = {"family": "bandit", "options": 2, "blocks": 1, "stages": [{"trials": 20}]}
    found = cogtransfer.power(design, COIN, difference="bias=0.5,-0.5", participants=40, pool=800)
    # The number of heads is sufficient, so the best test is close to a t test of that.
    p = special.expit(BIASES)
    weights = [0.02 * stats.norm.pdf(BIASES, centre) for centre in (-0.5, 0.5)]
    means = [20 * p @ weight for weight in weights]
    variance = (20 * p * (1 - p) + (20 * p - means[0]) ** 2) @ weights[0]
    shift = (means[1] - means[0]) / np.sqrt(2 * variance / 20)
    expected = stats.nct.sf(stats.t.ppf(0.975, 38), 38, shift)
    low, high = found["power"]["low", "high"].row(0)
    assert low < expected < high and high - low < 0.2
    with pytest.raises(InputError, match="medians of two groups"):
        cogtransfer.power(design, COIN, difference="bias=0.5")
