"""Every test is against what random choosers do in the design."""

import functools
import itertools
import re

import numpy as np
import polars as pl
import pytest
from analysis.planting import QUICK, by_name, covers, plant

import cogtransfer
from cogtransfer.bandit.analysis import results
from cogtransfer.core.choice_rules import guesser
from cogtransfer.core.family import find_family
from cogtransfer.core.running.runner import Runner
from cogtransfer.core.running.simulation import Cohort, guess, measure
from cogtransfer.gridworld.analysis.learning import regress_learning
from cogtransfer.inference.regression.mixed_effects import Sampling

BANDITS = [path.stem for path in find_family("bandit").designs]
GRIDS = [path.stem for path in find_family("gridworld").designs]
ARMS = {"family": "bandit", "options": 2, "blocks": 1}


def contrast(scale, plus, minus=None, **fields):
    return {"name": scale, "scale": scale, "plus": [plus], "minus": [minus] * bool(minus), **fields}


def between(design, first, second, *scales, **cell):
    cells = [{"condition": name, **cell} for name in (first, second)]
    return design | {"contrasts": [contrast(scale, *cells) for scale in scales]}


def printed_verdicts(result):
    """Whether each test in the findings is significant."""
    verdicts = []
    for line in result.findings:
        verdicts += [float(p) < 0.05 for p in re.findall(r"p [=<] (\d\.\d+)", line)]
        verdicts += [side != "which" for side in re.findall(r"\], (above|below|which)", line)]
        if line.startswith("Gain over chance"):
            ends = re.findall(r"\[(\S+), (\S+)\]", line)
            verdicts += [low.startswith("−") == high.startswith("−") for low, high in ends]
    return verdicts


@pytest.mark.slow
def test_one_test_in_twenty_is_significant_for_random_choosers(monkeypatch):
    printed, tabled = [], []
    for name in BANDITS:
        # Each sample of a design would work out the same level of chance.
        known = functools.cache(functools.partial(results.guess, cogtransfer.load_design(name)))
        with monkeypatch.context() as patch:
            patch.setattr(results, "guess", lambda _, *rest, known=known: known(*rest))
            for seed in range(8):
                table = cogtransfer.simulate(name, "random", participants=12, seed=seed, jobs=1)
                result = cogtransfer.analyze(table, name, jobs=1)
                printed += printed_verdicts(result)
                tabled += (result["tests"].remove(test="pair")["p"].drop_nulls() < 0.05).to_list()
    assert len(printed) > 300
    assert 0.02 < np.mean(printed) < 0.085
    assert 0.03 < np.mean(tabled) < 0.07


@pytest.mark.slow
@pytest.mark.parametrize("name", BANDITS + GRIDS)
def test_the_level_of_chance_is_the_mean_of_simulated_random_choosers(name):
    design = cogtransfer.load_design(name)
    cohort = Cohort(design, design.condition_names[0], 0, range(40 if name in GRIDS else 200))
    stated, played = guess(cohort), measure(cohort, [guesser(design.family)]).scores[0]
    assert (np.isnan(stated).all(axis=0) == np.isnan(played).all(axis=0)).all()
    stated, played = (scores[:, ~np.isnan(played).any(axis=0)] for scores in (stated, played))
    error = np.sqrt((stated.var(axis=0) + played.var(axis=0)) / len(played))
    assert (np.abs(stated.mean(axis=0) - played.mean(axis=0)) <= 4.5 * error + 1e-9).all()


def test_ties_and_amounts_are_subtracted_as_worked_by_hand():
    """With two targets that count, they are on different options two times in three, and tie."""
    design = between(
        {"based_on": "feature-transfer"},
        *("positive-transfer", "null-transfer", "accuracy", "reward", "gain"),
        stages=["2"],
    )
    table = cogtransfer.simulate(design, "random", participants=30).table
    effects = cogtransfer.analyze(table, design)["effects"]
    power = cogtransfer.power(design, "random", pool=200)["sample_sizes"]
    for found in (effects, power):
        assert found["chance"].to_list() == pytest.approx([5 / 9 - 1 / 3, 2 / 3, 0], abs=0.003)
    assert (effects["t"].abs() < 3).all() and set(power["direction"]) == {"unresolved"}
    raw = table.filter(stage="2").group_by("condition", maintain_order=True).agg(pl.mean("reward"))
    assert effects["mean"][1] == pytest.approx(raw["reward"][0] - raw["reward"][1] - 2 / 3)
    # correct_choice is empty where options tie, so those trials are not scored.
    assert cogtransfer.analyze(table.drop("correct"), design)["effects"]["chance"][0] == 0


def test_a_criterion_ends_on_a_lucky_run_as_enumeration_says():
    runs = []
    for choices in map("".join, itertools.product("01", repeat=6)):
        before, run, _ = choices.partition("11")
        runs.append([int(choice) for choice in before + run])
    accuracy, length = np.mean([np.mean(run) for run in runs]), np.mean([*map(len, runs)])
    design = ARMS | {"stages": [{"trials": 6, "criterion": 2}]}
    design["contrasts"] = [contrast(scale, {}) for scale in ("accuracy", "trials_to_criterion")]
    design["contrasts"].append(contrast("accuracy", {}, name="stated", against=0.5))
    table = cogtransfer.simulate(design, "random", participants=200).table
    result = cogtransfer.analyze(table, design)
    effects = result["effects"]
    assert effects["chance"].to_list() == pytest.approx([accuracy, length, accuracy], rel=0.025)
    assert (effects["t"].abs() > 3).to_list() == [False, False, True]
    assert "above 0.5. Random choosers show 0.6" in result.findings[3]
    assert (result["tests"].filter(test="over chance")["t"].abs() < 3).all()


def test_a_model_that_plays_others_criterion_stages_has_no_lucky_run():
    table = cogtransfer.simulate("dimension-shift", "frl", participants=60).table
    fits = table.select(pl.col("participant").unique().sort(), inverse_temperature=0)
    again = cogtransfer.simulate(table, "frl", parameters=fits)
    tests = cogtransfer.analyze(again, "dimension-shift")["tests"]
    assert (tests.filter(test="over chance")["t"].abs() < 3.5).all()


def test_gain_from_plain_rewards_is_measured_from_its_own_trials_chance():
    shows = [{"cues": "rich", "expected": [9, 7]}, {"cues": "poor", "expected": [2, 0]}]
    design = ARMS | {"cues": {"room": ["rich", "poor"]}, "stages": [{"shows": shows, "trials": 20}]}
    design["contrasts"] = [contrast("gain", {"cues": "rich"}, {"cues": "poor"})]
    table = cogtransfer.simulate(design, "random", participants=20).table.drop("^.*_reward$")
    (effect,) = cogtransfer.analyze(table, design)["effects"].to_dicts()
    assert effect["chance"] == pytest.approx(7) and abs(effect["t"]) < 3


@pytest.mark.slow
def test_a_plug_in_gets_its_chance_from_simulated_random_choosers(gonogo):
    fields = cogtransfer.load_design("go-to-win").model_dump(exclude_unset=True)
    fields["contrasts"].append({"name": "level", "plus": [{"cue": "go-to-win"}]})
    table = cogtransfer.power(fields, guesser("gonogo"), pool=200, jobs=1)["sample_sizes"]
    assert table["chance"].to_list() == pytest.approx([0, 0.5], abs=0.02)
    assert set(table["direction"]) == {"unresolved"}


@pytest.mark.slow
def test_long_wanders_do_not_pass_for_learning():
    random, visits = np.random.default_rng(0), [*range(1, 9), *range(1, 9), *range(1, 17)]
    trials = pl.DataFrame(
        {
            "participant": np.repeat(np.arange(150), len(visits)).astype(str),
            "visit": visits * 150,
            "extra_steps": random.gamma(0.2, 400, 150 * len(visits)).round(),
        }
    ).with_columns(stage=pl.lit("train"), after_correct=False)
    posterior = regress_learning("extra steps", trials, Sampling(250, 150, 1, 0, True), Runner())
    terms = by_name(posterior.table(), "term")
    assert covers(terms["visit"], 0) and covers(terms["intercept"], np.log(80))
    assert terms["sd of their slopes"]["high"] < 0.05  # everyone is alike


def test_a_grid_contrast_with_no_minus_cells_is_measured_from_its_level():
    cells = {"plus": ["test-1", "test-2", "test-3"]}
    contrasts = [{"name": "chance", **cells}, {"name": "half", "against": 0.5, **cells}]
    design = cogtransfer.load_design({"based_on": "joint-structure", "contrasts": contrasts})
    level = 1 / len(design.goals)
    table = plant(design, 30, lambda row: np.log(level / (1 - level)), spread=0)
    chance, half = cogtransfer.analyze(table, design, learning=False, **QUICK)["effects"].to_dicts()
    assert chance["low"] < 0 < chance["high"] and abs(chance["accuracy_difference"]) < 0.05
    assert chance["mean"] - half["mean"] == pytest.approx(-np.log(level / (1 - level)) / 2)
    assert chance["accuracy_difference"] - half["accuracy_difference"] == pytest.approx(0.5 - level)
