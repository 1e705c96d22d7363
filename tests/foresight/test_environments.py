"""The Gymnasium environments."""

import gymnasium
import numpy as np
import polars as pl
import pytest
from gymnasium.utils.env_checker import check_env

import cogtransfer
from cogtransfer.environments import Recorder
from cogtransfer.papers.catalog import DESIGNS


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", DESIGNS)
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
