"""The Gymnasium environments."""

import gymnasium
import numpy as np
import polars as pl
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import TimeLimit

import cogtransfer
from cogtransfer.environments import Recorder
from cogtransfer.files.designs import built_in_designs


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", built_in_designs())
def test_gymnasiums_checker_passes(name):
    check_env(gymnasium.make(f"cogtransfer/{name}-v0").unwrapped)


@pytest.mark.parametrize(
    ("name", "model"), [("feature-transfer", "random"), ("joint-structure", "flat")]
)
def test_recorded_play_is_what_the_agent_did_and_saw(name, model):
    env = Recorder(gymnasium.make("cogtransfer/design-v0", design=name))
    conditions, steps = cogtransfer.load_design(name).condition_names, []
    env.action_space.seed(0)
    for seed, condition in enumerate(conditions * 2):
        (seen, _), over = env.reset(seed=seed, options={"condition": condition}), False
        while not over:
            action, before = env.action_space.sample(), seen
            seen, reward, over, _, _ = env.step(action)
            steps.append((action, reward, before))
    table = env.table()
    actions, rewards, views = zip(*steps, strict=True)
    assert table["reward"].fill_null(0).to_list() == list(rewards)
    if model == "random":
        assert (table["choice"] - 1).to_list() == list(actions)
        shapes = [["square", "circle", "triangle"][view["features"][0, 0] - 1] for view in views]
        assert table["option1_shape"].to_list() == shapes
    else:
        assert table["key"].to_list() == ["asdfjkl;"[action] for action in actions]
        assert np.array_equal(table["x", "y"].to_numpy(), [view["position"] for view in views])
    assert cogtransfer.replay(table, model).table["p_choice"].count() == len(steps)
    assert env.contrasts().select(pl.col("mean").abs() < 6 * pl.col("se") + 0.1).to_series().all()
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped version")
@pytest.mark.parametrize("name", ["feature-transfer", "joint-structure"])
def test_the_checker_passes_with_a_recorder(name):
    env = Recorder(gymnasium.make(f"cogtransfer/{name}-v0"), name="mine")
    check_env(env)
    assert isinstance(gymnasium.make(env.spec), Recorder)


def test_no_rendering_may_be_asked_for():
    assert gymnasium.make("cogtransfer/dimensions-v0", render_mode=None).render_mode is None
    with pytest.raises(cogtransfer.InputError, match="draw nothing"):
        gymnasium.make("cogtransfer/dimensions-v0", render_mode="human")


def play(env, seed, past_truncation=False):
    """The actions of one episode."""
    env.reset(seed=seed)
    env.action_space.seed(seed)
    actions, terminated, truncated = [], False, False
    while not terminated and (past_truncation or not truncated):
        actions.append(int(env.action_space.sample()))
        _, _, terminated, truncated, _ = env.step(actions[-1])
    return actions


@pytest.mark.parametrize(("name", "model"), [("dimensions", "frl"), ("joint-structure", "flat")])
def test_a_truncated_episode_is_recorded_as_far_as_it_went(name, model):
    whole = Recorder(gymnasium.make(f"cogtransfer/{name}-v0"))
    cut = Recorder(gymnasium.make(f"cogtransfer/{name}-v0", max_episode_steps=50))
    for seed in (0, 1):
        assert play(cut, seed) == play(whole, seed)[:50]
    first_rows = whole.table().filter(pl.int_range(pl.len()).over("participant") < 50)
    assert cut.table().equals(first_rows)
    assert cogtransfer.replay(cut.table(), model).table["p_choice"].count() == 100


def test_contrasts_say_that_they_leave_out_truncated_episodes():
    whole = Recorder(gymnasium.make("cogtransfer/dimensions-v0"))
    mixed = Recorder(TimeLimit(gymnasium.make("cogtransfer/dimensions-v0"), 590))
    for seed in (0, 1):
        assert play(mixed, seed, past_truncation=True) == play(whole, seed)
    assert mixed.table().equals(whole.table())
    assert len(play(mixed, 3)) == 590
    with pytest.warns(UserWarning, match="leave out 1 of 3 episodes"):
        assert mixed.contrasts().equals(whole.contrasts())
