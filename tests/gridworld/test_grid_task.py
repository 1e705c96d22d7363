"""Trials are drawn as the rules say, and the built-in designs are the paper's."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

import cogtransfer
from cogtransfer.files.designs import parse_design
from cogtransfer.files.tables.reading import read_data
from cogtransfer.gridworld.analysis.curves import rebuild
from cogtransfer.gridworld.analysis.scoring import normalised_mutual_information

DESIGN = cogtransfer.load_design("independent-structure")


def changed(design, **fields):
    return parse_design(design.model_dump(exclude_unset=True) | fields, "a changed design")


def test_goals_take_a_quadrant_each_and_the_start_is_far_from_all():
    episode = DESIGN.draw("", 3)
    (y, x), (start_y, start_x) = (
        np.divmod(episode.goal_cells, 6),
        np.divmod(episode.start[:, None], 6),
    )
    assert (np.sort(x // 3 * 2 + y // 3) == np.arange(4)).all()
    assert (abs(x - start_x) + abs(y - start_y)).min() == 3
    assert len(set(episode.goal_cells[:, 0])) > 30


def test_each_part_has_its_trials_and_contexts_repeat_as_often_as_stated():
    episode = DESIGN.draw("", 3)
    labels = episode.label[episode.context]
    assert np.bincount(labels[:48]).tolist() == [6, 3, 3, 6, 6, 12, 12]
    assert np.bincount(labels).tolist() == [20, 10, 10, 20, 20, 40, 40, 6, 6, 6, 6]
    parts = [{"stage": "train", "repeat": 0.3, "trials": dict.fromkeys(DESIGN.contexts, 500)}]
    context = changed(DESIGN, parts=parts).draw("", 0).context[:4000]
    assert (np.diff(context) == 0).mean() == pytest.approx(0.3 + 0.7 / 11, abs=0.025)


def test_hands_and_patterns_are_shuffled_for_each_person():
    episodes = [DESIGN.draw("", seed) for seed in range(200)]
    first = Counter(tuple(each.mapping[each.label == 0][0]) for each in episodes)
    assert len(first) == 4
    assert min(first.values()) > 30
    assert all(len({tuple(row) for row in each.mapping}) == 2 for each in episodes)


def test_a_context_can_keep_its_walls():
    episode = changed(DESIGN, walls={"share": 1, "count": 6, "by_context": True}).draw("", 1)
    layouts = {
        (context, blocked.tobytes())
        for context, blocked in zip(episode.context, episode.blocked, strict=True)
    }
    assert len(layouts) == len({blocked for _, blocked in layouts}) == 11
    assert (episode.distance[np.arange(184), :, episode.start] < 36).all()


def test_a_trial_that_times_out_is_counted():
    result = cogtransfer.simulate(changed(DESIGN, max_presses=2), "flat", participants=1)
    assert result.warnings == ["184 trials timed out, and count as errors."]
    assert (len(result.table), result.table["goal"].count()) == (368, 0)


@pytest.mark.parametrize(
    ("name", "value"), [("joint", 1.0), ("independent", 0.163), ("ambiguous", 0.3)]
)
def test_normalised_mutual_information(name, value):
    design = cogtransfer.load_design(f"{name}-structure")
    assert normalised_mutual_information(design) == pytest.approx(value, abs=5e-4)


def test_contrasts_weigh_the_four_cells_of_experiment_1_equally():
    design = cogtransfer.load_design("joint-structure")
    table = cogtransfer.simulate(design, "joint", participants=30).table
    ends = table.drop_nulls("goal").filter(
        pl.int_range(pl.len()).over("participant", "context") < 4
    )
    cells = (
        ends.filter(stage="test")
        .group_by("condition", b=pl.col("context") == "test-3")
        .agg(pl.mean("reward"))
    )
    repeat_a, repeat_b, switch_a, switch_b = cells.sort("condition", "b")["reward"]
    ours = cogtransfer.power(design, "joint", pool=30)["sample_sizes"]["effect"].to_numpy()
    expected = repeat_a + repeat_b - switch_a - switch_b, repeat_a - repeat_b + switch_a - switch_b
    assert ours == pytest.approx(np.divide(expected, 2))


def test_a_persons_task_is_rebuilt_from_their_presses():
    data = read_data(cogtransfer.simulate(DESIGN, "flat", participants=1).table)
    (episode,), _ = rebuild(data, 0)
    goals = [
        DESIGN.contexts[data.labels["context"][label]].goal
        for label in episode.label[episode.context]
    ]
    assert ["ABCD"[goal] for goal in episode.rewarded] == goals
    assert len({tuple(row) for row in episode.mapping}) == 2


@pytest.mark.parametrize(
    ("name", "share"), [("joint", 0.8), ("independent", 1), ("ambiguous", 0.8)]
)
def test_the_designs_for_people_differ_only_in_their_walls(name, share):
    design, plain = (cogtransfer.load_design(f"{name}-{kind}") for kind in ("walls", "structure"))
    differing = {"name", "description", "walls"}
    assert design.model_dump(exclude=differing) == plain.model_dump(exclude=differing)
    table = cogtransfer.simulate(design, "flat", participants=3, jobs=1).table
    trials = table.unique(["participant", "trial"])
    assert trials["walls"].count() / len(trials) == pytest.approx(share, abs=0.07)
    layouts = trials.group_by("participant", "context").agg(pl.n_unique("walls"))["walls"]
    assert (layouts.max() == 1) == (name == "independent")  # where each room keeps its walls
