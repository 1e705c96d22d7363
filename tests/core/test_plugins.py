"""A task family from another package works with no change to ours, and is held to a contract."""

import math
from dataclasses import replace
from importlib.metadata import EntryPoint
from pathlib import Path

import gymnasium
import numpy as np
import polars as pl
import pytest
from gymnasium.utils.env_checker import check_env

import cogtransfer
from cogtransfer import InputError
from cogtransfer.core.checks.check_family import check_family
from cogtransfer.core.discovery import installed_families
from cogtransfer.core.family import all_families, find_family
from cogtransfer.environments import Recorder
from cogtransfer.files.models import find_model

pytestmark = pytest.mark.usefixtures("gonogo")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bandit", "gridworld", "multistep", "gonogo"])
def test_every_family_keeps_the_contract(name):
    family = find_family(name)
    found = cogtransfer.check(family.models[0], family=name).findings
    assert found[0] == f"The task family {name} keeps the contract."
    assert family in all_families()


def test_its_table_is_replayed_as_worked_by_hand():
    table = pl.DataFrame({"participant": "a", "trial": [1, 2], "cue": "x", "go": 1, "reward": 1})
    # After one reward, Q and V are both 0.2.
    expected = [1 / (1 + math.exp(-4 * lead)) for lead in (0.1, 0.2 + 0.1 + 0.3 * 0.2)]
    assert cogtransfer.replay(table).table["p_choice"].to_list() == pytest.approx(expected)


def test_it_is_simulated_fitted_and_recovered(cli):
    assert cli("simulate", "go-to-win", "--participants", 3, "--out", "people.csv")[0] == 0
    status, printed = cli("fit", "people.csv", "--method", "map")
    assert (status, "pavlovian, fitted by MAP" in printed) == (0, True)
    recovered = cogtransfer.recover("go-to-win", participants=40, out="recovered")
    assert (recovered["parameter_recovery"]["low"] > 0).all()


@pytest.mark.slow
def test_power_finds_the_pavlovian_effect_only_where_there_is_one():
    def needed(bias):
        found = cogtransfer.power("go-to-win", pool=300, set={"pavlovian_bias": bias, "go_bias": 0})
        return found["sample_sizes"]["direction"].item()

    assert needed(0) == "unresolved" != needed(1)


def test_it_is_an_environment_whose_right_actions_pay_as_designed():
    env = Recorder(gymnasium.make("cogtransfer/design-v0", design="go-to-win"))
    check_env(env.unwrapped, skip_render_check=True)
    for seed in range(10):
        (seen, _), is_over = env.reset(seed=seed), False
        while not is_over:
            seen, _, is_over, _, _ = env.step(int(seen["cue"] < 2))
    means = env.table().group_by("cue").agg(pl.mean("reward")).sort("cue")["reward"]
    assert means.to_list() == pytest.approx([-0.2, 0.8] * 2, abs=3 * 0.4 / math.sqrt(400))


@pytest.mark.parametrize(
    "line",
    [
        "search go-to-win --model pavlovian",
        "new model mine --family gonogo",
    ],
)
def test_a_command_that_it_does_not_support_says_so_in_one_line(cli, line):
    cogtransfer.simulate("go-to-win", participants=1, out="people.csv")
    status, printed = cli(*line.split())
    assert (status, printed.count("\n")) == (2, 1)
    assert "The task family 'gonogo' does not support" in printed
    assert [path.name for path in Path().glob("[!.]*")] == ["people.csv"]


def test_a_table_that_two_families_claim_is_refused():
    table = cogtransfer.simulate("go-to-win", participants=1).table
    with pytest.raises(InputError, match="families bandit and gonogo"):
        cogtransfer.fit(table.with_columns(block=1, choice=1))


def test_its_models_start_each_session_afresh():
    table = pl.DataFrame({"participant": "a", "session": [1, 2], "cue": "x", "go": 1, "reward": 1})
    replayed = cogtransfer.replay(table.with_columns(trial=1)).table
    assert replayed["p_choice"].to_list() == pytest.approx([1 / (1 + math.exp(-0.4))] * 2)


def test_a_rule_with_steps_must_count_its_choices():
    family = find_family("gonogo")
    with pytest.raises(ValueError, match="needs count_choices"):
        replace(family, rule=family.rule._replace(has_steps=True))


def test_a_model_with_capitals_in_its_name_is_found():
    family = find_family("gonogo")
    family = replace(family, models=[replace(family.models[0], name="MF")])
    assert find_model("MF", family).name == "MF"


def test_a_broken_package_stops_only_its_own_family(monkeypatch):
    point = EntryPoint("broken", "no_such_module:FAMILY", "cogtransfer.families")
    monkeypatch.setitem(installed_families(), "broken", point)
    with pytest.warns(UserWarning, match="'broken' cannot be loaded"):
        assert len(cogtransfer.simulate("go-to-win", participants=1).table) == 160
    with pytest.raises(InputError, match="'broken' cannot be loaded"):
        cogtransfer.load_design({"family": "broken"})


def forgetful(family):
    return {"tabulate": lambda *given: family.tabulate(*given).with_columns(reward=0.0)}


def remembering(family):
    def act(episode, place, action):
        family.rule.act(episode, place, action)
        episode.reward[place.trial] += episode.action[place.trial - 1] * (place.trial > 0)

    return {"rule": family.rule._replace(act=act)}


def mistyped(family):
    return {"blank_episode": family.blank_episode._replace(cue=np.empty(0, np.int32))}


def miscounting(family):
    return {"count_choices": lambda episode: 1}


def accumulating(family):
    def act(episode, place, action):
        episode.action[place.trial] = action
        episode.reward[place.trial] += episode.outcomes[place.trial, action]

    return {"rule": family.rule._replace(act=act)}


def deaf(family):
    def act(episode, place, action):
        family.rule.act(episode, place, 0)

    return {"rule": family.rule._replace(act=act)}


def cloning(family):
    def tabulate(design, names, condition, episodes):
        return family.tabulate(design, names, condition, episodes[:1] * len(names))

    return {"tabulate": tabulate}


def sharing(family):
    return {"episodes": family.episodes._replace(finish=lambda episode: episode)}


def misnamed(family):
    return {"read": lambda table: replace(family.read(table), family_name="bandit")}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "breach"),
    [
        (forgetful, "reads back other trials than it wrote"),
        (remembering, "remembers more than the place"),
        (mistyped, "other types than its blank one"),
        (miscounting, "count_choices that differs"),
        (accumulating, "sees earlier plays"),
        (deaf, "another action than was taken"),
        (cloning, "reads back other trials than it wrote"),
        (sharing, "finish that does not copy"),
        (misnamed, "another family's name"),
    ],
)
def test_the_checker_names_a_breach(fault, breach):
    family = find_family("gonogo")
    with pytest.raises(InputError, match=breach):
        check_family(replace(family, **fault(family)), cogtransfer.load_design("go-to-win"))
