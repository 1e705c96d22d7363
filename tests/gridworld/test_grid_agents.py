"""The agents against slow, obvious twins, and against the reference traces."""

import math
from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

import cogtransfer
from cogtransfer.files.designs import parse_design
from cogtransfer.gridworld.family import FAMILY
from cogtransfer.gridworld.parts.planning import move_value
from cogtransfer.gridworld.task import Press

EPSILON = 1e-10
MOVES = {"north": (0, 1), "south": (0, -1), "east": (1, 0), "west": (-1, 0)}
KEYS = "asdfjkl;"


def small_design(seed, contexts=4, visits=3):
    """Walls on every trial, and mappings that partly agree."""
    random = np.random.default_rng(seed)
    mappings = {
        name: dict(zip(keys, random.permutation(list(MOVES)).tolist(), strict=True))
        for name, keys in (("left", "asdf"), ("middle", "dfjk"), ("right", "jkl;"))
    }
    names = [f"c{index}" for index in range(contexts)]
    fields = {
        "family": "gridworld",
        "width": 5,
        "height": 4,
        "start_distance": 2,
        "goals": ["A", "B", "C"],
        "mappings": mappings,
        "contexts": {
            name: {"goal": str(random.choice([*"ABC"])), "mapping": str(random.choice([*mappings]))}
            for name in names
        },
        "parts": [{"stage": "train", "trials": dict.fromkeys(names, visits), "repeat": 0.2}],
        "walls": {"share": 1, "count": 5},
    }
    return parse_design(fields, "a small design")


def value_iteration(width, height, walls, rewards):
    """Q[cell][move], where `rewards` are the goals' and `walls` are pairs of cells."""
    cells = [(x, y) for x in range(width) for y in range(height)]

    def after(cell, move):
        beyond = cell[0] + MOVES[move][0], cell[1] + MOVES[move][1]
        stays = cell in rewards or beyond not in cells or frozenset([cell, beyond]) in walls
        return cell if stays else beyond

    following = np.array([[cells.index(after(cell, move)) for move in MOVES] for cell in cells])
    reward, q = np.array([rewards.get(cell, 0) for cell in cells]), np.zeros(following.shape)
    for _ in range(150):
        q = (reward + 0.8 * q.max(axis=1))[following]
    return dict(zip(cells, q, strict=True))


def walls_of(row):
    parts = (word.split(":") for word in (row["walls"] or "").split())
    return {
        frozenset([(int(x), int(y)), (int(x) + MOVES[move][0], int(y) + MOVES[move][1])])
        for x, y, move in parts
    }


def plan(row, p_goal):
    goals = [(row[f"goal_{goal}_x"], row[f"goal_{goal}_y"]) for goal in "ABC"]
    return value_iteration(
        5, 4, walls_of(row), dict(zip(goals, p_goal - 0.1 * (1 - p_goal), strict=True))
    )


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_the_planner_equals_value_iteration(seed):
    design, p_goal = small_design(seed), np.random.default_rng(seed).dirichlet([0.4] * 3)
    episode = design.draw("", seed)
    played = episode._replace(presses=episode.presses * 0 + 1, key=episode.key[:12] * 0)
    played = played._replace(move=played.key, cell=episode.start)
    for trial, row in enumerate(FAMILY.tabulate(design, ["p"], "", [played]).iter_rows(named=True)):
        for (x, y), expected in plan(row, p_goal).items():
            if (episode.distance[trial, :, 5 * y + x] == 0).any():
                continue
            if (episode.distance[trial, :, 5 * y + x] < 100).all():  # where an agent can be
                press = Press(
                    0, True, 5 * y + x, 5, episode.blocked[trial], episode.distance[trial]
                )
                ours = [move_value(p_goal, press, move) for move in range(4)]
                assert ours == pytest.approx(expected, abs=1e-9)


class Enumeration:
    """Every partition, scored afresh from every observation, just as the rules state it."""

    def __init__(self, concentration, by_mapping, by_goal, average):
        self.concentration, self.average = concentration, average
        self.by_mapping, self.by_goal = by_mapping, by_goal
        self.partitions, self.rows = [[]], []

    def begin(self, context):
        scores = self.scores()
        kept = [
            p
            for p, s in zip(self.partitions, scores, strict=True)
            if s > max(scores) - math.log(500)
        ]
        if not any(context in cluster for cluster in kept[0]):
            kept = [
                [*old[:place], [*[*old, []][place], context], *old[place + 1 :]]
                for old in kept
                for place in range(len(old) + 1)
            ]
        self.partitions = kept

    def presses(self, cluster):
        return Counter((row["key"], row["move"]) for row in self.rows if row["context"] in cluster)

    def p_goal(self, cluster):
        ends = [row for row in self.rows if row["context"] in cluster and row["goal"]]
        counts = np.zeros(3)
        for row in ends:
            chosen = np.array([*"ABC"]) == row["goal"]
            counts += chosen if row["reward"] else ~chosen / 2
        return (counts + EPSILON) / (len(ends) + 3 * EPSILON)

    def p_key(self, cluster):
        presses = self.presses(cluster)
        counts = np.array([[presses[key, move] for key in KEYS] for move in MOVES])
        return (counts + EPSILON) / (counts.sum(axis=1, keepdims=True) + 8 * EPSILON)

    def score(self, cluster):
        total = math.log(self.concentration) + math.lgamma(len(cluster))
        presses, p_goal = self.presses(cluster), self.p_goal(cluster)
        for (key, move), count in presses.items():
            if self.by_mapping and move != "none":
                total += count * math.log(count / sum(presses[key, m] for m in [*MOVES, "none"]))
        for row in self.rows:
            if self.by_goal and row["context"] in cluster and row["goal"]:
                p = p_goal["ABC".index(row["goal"])]
                total += math.log(p if row["reward"] else 1 - p)
        return total

    def scores(self):
        clusters = {tuple(cluster) for partition in self.partitions for cluster in partition}
        known = {cluster: self.score(cluster) for cluster in clusters}
        return [sum(known[tuple(cluster)] for cluster in each) for each in self.partitions]

    def best(self):
        scores = np.array(self.scores())
        return int(np.argmax(scores >= scores.max() - 1e-6))

    def expect(self, context, belief):
        weights = (
            softmax(self.scores()) if self.average else np.eye(len(self.partitions))[self.best()]
        )
        return sum(
            weight * belief(next(cluster for cluster in partition if context in cluster))
            for weight, partition in zip(weights, self.partitions, strict=True)
            if weight
        )

    def spelled(self):
        return " | ".join(" + ".join(cluster) for cluster in self.partitions[self.best()])


@pytest.mark.slow
@pytest.mark.parametrize("average", [0, 1])
@pytest.mark.parametrize("seed", range(3))
def test_beliefs_and_choices_equal_full_enumeration(seed, average):
    concentration, beta, lapse = [0.3, 1.0, 4.0][seed], 3.0, 0.05
    fixed = {"concentration": concentration, "inverse_temperature": beta, "lapse": lapse}
    table = cogtransfer.simulate(small_design(seed), "flat", participants=1, seed=seed).table
    fixed["average_partitions"] = average
    ours = {
        name: cogtransfer.replay(table, name, set=fixed).table
        for name in ("joint", "independent", "meta")
    }
    joint, goals, mappings = every = [
        Enumeration(concentration, *by, average) for by in ((1, 1), (0, 1), (1, 0))
    ]
    weights = np.array([0.5, 0.5])
    for index, row in enumerate(table.iter_rows(named=True)):
        context = row["context"]
        if row["press"] == 1:
            acting = weights / weights.sum()
            for each in every:
                each.begin(context)
        chances = []
        for name, goal_side, key_side in (
            ("joint", joint, joint),
            ("independent", goals, mappings),
        ):
            q = plan(row, goal_side.expect(context, goal_side.p_goal))[row["x"], row["y"]]
            p_key = softmax(beta * q) @ key_side.expect(context, key_side.p_key)
            chances.append((1 - lapse) * p_key[KEYS.index(row["key"])] + lapse / 8)
            assert ours[name]["p_choice"][index] == pytest.approx(chances[-1], abs=1e-7)
        assert ours["meta"]["p_choice"][index] == pytest.approx(acting @ chances, abs=1e-7)
        acting = acting * chances / (acting @ chances)
        for each in every:
            each.rows.append(row | {"goal": None})
        if row["goal"]:
            p = np.array(
                [each.expect(context, each.p_goal)["ABC".index(row["goal"])] for each in every[:2]]
            )
            p = np.maximum(0.999 * p, 0.001)
            weights = weights * (p if row["reward"] else 1 - p)
            for each in every:
                each.rows[-1] = row
        assert ours["meta"]["p_joint"][index] == pytest.approx(weights[0] / weights.sum(), abs=1e-6)
        assert ours["joint"]["partition"][index] == joint.spelled()
        assert ours["independent"]["goal_partition"][index] == goals.spelled()
        assert ours["independent"]["mapping_partition"][index] == mappings.spelled()


@pytest.mark.slow
@pytest.mark.parametrize("average", [0, 1])
@pytest.mark.parametrize("name", ["joint", "independent", "meta"])
def test_infinite_concentration_is_the_flat_agent(name, average):
    table = cogtransfer.simulate("ambiguous-structure", "flat", participants=2).table
    flat = cogtransfer.replay(table, "flat").table["p_choice"]
    limit = {"concentration": math.inf, "average_partitions": average}
    assert (cogtransfer.replay(table, name, set=limit).table["p_choice"] - flat).abs().max() < 1e-12


@pytest.mark.slow
def test_controls_by_hand():
    table = cogtransfer.simulate(
        "joint-structure", "flat", participants=1, condition="repeat"
    ).table
    first = table["goal"].is_not_null().arg_max()
    goal, reward = table.select("goal", "reward").row(first)
    fixed = {"inverse_temperature": 2, "learning_rate": 0.4}
    result = cogtransfer.replay(table, "q-learning", set=fixed).table
    assert result[f"p_goal_{goal}"][first] == pytest.approx(
        softmax([2 * 0.4 * (reward - 0.5), 0])[0]
    )
    fixed = {
        "inverse_temperature": 2,
        "drift_variance": 0.25,
        "noise_variance": 0.5,
        "exploration_bonus": 0.8,
    }
    result = cogtransfer.replay(table, "kalman-ucb", set=fixed).table
    chosen, other = (
        0.5 + 0.75 * (reward - 0.5) + 0.8 * 0.375,
        0.5 + 0.8 * 1.25,
    )  # u = 1.5, gain 0.75
    assert result[f"p_goal_{goal}"][first] == pytest.approx(softmax([2 * chosen, 2 * other])[0])


@pytest.mark.slow
def test_thirty_contexts_run_under_the_cap_and_say_so():
    design = small_design(0, contexts=30, visits=4)
    result = cogtransfer.simulate(design, "meta", participants=2, set={"max_partitions": 200})
    assert "2 runs reached the cap" in result.warnings[0]
    assert result.table["reward"].mean() > 1 / 3
    assert not cogtransfer.simulate(small_design(0), "meta", participants=2).warnings


@pytest.mark.slow
def test_a_beam_of_one_keeps_the_best_partition():
    table = cogtransfer.simulate(small_design(1, contexts=6), "flat", participants=1).table
    result = cogtransfer.replay(table, "independent", set={"max_partitions": 1}).table
    spelled = [
        [set(c.split(" + ")) for c in text.split(" | ")] for text in result["goal_partition"]
    ]
    for row in table["context"].is_first_distinct().arg_true()[1:]:
        without = [cluster - {table["context"][row]} for cluster in spelled[row]]
        assert [cluster for cluster in without if cluster] == spelled[row - 1]


@pytest.mark.slow
@pytest.mark.parametrize("name", FAMILY.named_models)
def test_the_contract_holds(name):
    assert cogtransfer.check(name).findings == [f"{name} keeps the contract."]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["joint", "independent", "ambiguous"])
def test_reference_traces(shared_data, name):
    stem = shared_data / "gridworld-traces" / f"{name}-structure"
    table = cogtransfer.replay(f"{stem}.csv", parameters=f"{stem}-parameters.csv").table
    keys, weights = (
        (pl.col(ours) - pl.col(theirs).cast(float)).abs() <= 0.001
        for ours, theirs in (("p_choice", "expected_p_key"), ("p_joint", "expected_p_joint"))
    )
    shares = table.group_by("participant").agg(keys=keys.mean(), weights=weights.mean())
    assert (shares["keys"].count(), shares["weights"].count()) == (9, 3)
    assert shares["keys"].min() >= 0.97
    # One tie between partitions shifts the weight for good, and one agent meets one near its end.
    assert shares["weights"].min() > 0.9
    assert (shares["weights"] == 1).sum() >= 2
