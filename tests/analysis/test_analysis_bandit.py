import subprocess
import sys
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from analysis.planting import by_name, covers
from scipy import stats

import cogtransfer
from cogtransfer.bandit.analysis.condition_tests import ALL
from cogtransfer.inference.means import by_condition, observed_contrasts

DESIGN = cogtransfer.load_design("feature-transfer")
POSITIVE, NULL, NEGATIVE = DESIGN.condition_names


@pytest.fixture(scope="module")
def guesses():
    return cogtransfer.simulate(DESIGN, "random", participants=12).table


def overall(result, scale, test):
    tests = result["tests"].filter(scale=scale, metric="episodic", stage=ALL, test=test)
    return by_name(tests, "condition")


def test_planted_effects_shift_the_estimates_by_their_size(guesses):
    lift = 1.5 * (pl.col("condition") == POSITIVE) + 0.25 * pl.col("block")
    planted = guesses.with_columns(pl.col("reward", "expected_reward") + lift)
    before, after = (cogtransfer.analyze(table, DESIGN) for table in (guesses, planted))
    shifts = after["effects"]["mean"] - before["effects"]["mean"]
    assert shifts.to_list() == pytest.approx([1.5, 0, 0.25 * 4])
    assert (after["effects"]["low"] > 0).to_list() == [True, False, True]
    slopes = [overall(each, "gain", "block")[ALL] for each in (before, after)]
    assert slopes[1]["mean"] - slopes[0]["mean"] == pytest.approx(0.25)
    assert overall(after, "gain", "condition")[None]["p"] < 1e-6


def test_tests_of_reward_over_chance_are_as_scipy_says(guesses):
    result = cogtransfer.analyze(guesses, DESIGN)
    over_chance = (pl.col("reward") - pl.col("chance_reward")).mean()
    people = guesses.group_by("participant", "condition").agg(over_chance)
    groups = [people.filter(condition=name)["reward"] for name in DESIGN.condition_names]
    expected, found = (
        stats.f_oneway(*groups, equal_var=False),
        overall(result, "reward", "condition"),
    )
    assert found[None]["f"] == pytest.approx(expected.statistic)
    welch = stats.ttest_ind(groups[0], groups[2], equal_var=False)
    pair = overall(result, "reward", "pair")[f"{POSITIVE} − {NEGATIVE}"]
    assert (pair["low"], pair["high"]) == pytest.approx(tuple(welch.confidence_interval()))
    plain = [stats.ttest_ind(*two, equal_var=False).pvalue for two in combinations(groups, 2)]
    smallest = min(row["p"] for row in overall(result, "reward", "pair").values())
    assert smallest == pytest.approx(min(3 * min(plain), 1))  # Holm's correction


def test_absent_contrasts_are_found_at_the_nominal_rate():
    random, conditions = np.random.default_rng(0), [POSITIVE] * 5 + [NULL] * 20 + [NEGATIVE] * 8
    spreads = np.repeat([3, 1, 2], [5, 20, 8])[:, None]
    found = []
    for _ in range(400):
        noise = random.normal(size=(33, np.prod(DESIGN.score_shape))) + random.normal(size=(33, 1))
        scores = by_condition(DESIGN, conditions, spreads * noise)
        effects = observed_contrasts(DESIGN, scores, dict.fromkeys(scores, 0 * noise))
        found += [not covers(row, 0) for row in effects.iter_rows(named=True)]
    assert 0.03 < np.mean(found) < 0.07


def test_a_missing_condition_and_an_unfinished_run_are_noted(guesses):
    quitter = f"random-{NULL}-1"
    stopped = (pl.col("block") > 2) | ((pl.col("block") == 2) & (pl.int_range(pl.len()) % 45 >= 20))
    table = guesses.remove(condition=NEGATIVE).remove(stopped, participant=quitter)
    result = cogtransfer.analyze(table, DESIGN)
    effects = by_name(result["effects"])
    assert effects["null>negative"]["mean"] is None
    assert effects["positive>null"]["participants"] == effects["late>early"]["participants"] == 23
    assert result["exclusions"]["participant", "reason"].rows() == [
        (quitter, "unfinished: 65 of 270 trials")
    ]
    assert result["metrics"].filter(participant=quitter)["block", "stage"].rows()[-1] == (2, "1")
    assert quitter not in cogtransfer.analyze(table, DESIGN, exclude=True)["metrics"]["participant"]


@pytest.mark.parametrize("rows", [3, 270])
def test_one_participant_gets_a_report_without_intervals(guesses, rows, tmp_path):
    result = cogtransfer.analyze(guesses.head(rows), DESIGN, out=tmp_path)
    assert result["effects"]["low"].count() == result["tests"]["p"].count() == 0
    assert "look simulated, by random" in result.path.read_text()


def test_constant_scores_are_not_tested(guesses):
    constant = guesses.with_columns(expected_reward=4, chance_reward=4, correct=1)
    result = cogtransfer.analyze(constant, DESIGN)
    assert result["effects"]["mean", "p"].rows() == [(0, None)] * 3
    assert result["tests"].filter(scale="gain")["p"].count() == 0


def test_people_with_more_blocks_than_the_design(shared_data):
    path = shared_data / "human" / "niv2015.csv"
    result = cogtransfer.analyze(path, "dimensions")
    blocks = pl.read_csv(path).group_by("participant", "block").agg(pl.mean("reward"), pl.len())
    block, reward = pl.col("block"), pl.col("reward")
    people = blocks.group_by("participant").agg(
        change=reward.filter(block.is_between(31, 40)).mean() - reward.filter(block <= 10).mean(),
        finished=(block > 40).any() | ((block == 40) & (pl.col("len") >= 15 - 3)).any(),
    )
    (effect,) = result["effects"].rows(named=True)
    assert effect["mean"] == pytest.approx(people.filter("finished")["change"].mean())
    assert "19 participants have more than the design's 40 blocks (up to 49)" in str(result)
    assert overall(result, "gain", "over chance")[ALL]["low"] > 0


@pytest.mark.slow
def test_bandits_need_no_bayes_extra(guesses, tmp_path):
    guesses.head(540).write_csv(data := tmp_path / "two.csv")
    script = (
        "import sys; sys.modules.update(jax=None, numpyro=None, arviz_stats=None); "
        "import cogtransfer; cogtransfer.analyze(sys.argv[1], 'feature-transfer'); "
        "import cogtransfer.bandit.analysis.report"
    )
    subprocess.run([sys.executable, "-c", script, data], check=True)
