"""The multi-step models, against slow twins, real people, and what each design should show."""

import math
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import cogtransfer

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
VALUES = {
    "learning_rate": 0.4,
    "inverse_temperature": 0.7,
    "eligibility": 0.6,
    "transition_decay": 0.2,
    "model_based_weight": 0.3,
    "successor_rate": 0.25,
}
# Paths of two and three steps that merge, with one to three actions, and pay on the way.
MAZE = {
    "family": "multistep",
    "actions": {
        "hall": [{"left": 0.6, "right": 0.4}, {"right": 0.8, "x": 0.2}, "left"],
        "left": ["right", {"x": 0.5, "y": 0.5}],
        "right": [{"y": 0.3, "z": 0.7}],
    },
    "pays": {"left": -1, "x": {"chance": 0.5, "amount": -3}, "y": -2, "z": {"chance": 0.7}},
    "stages": [
        {"trials": 25, "starts": ["hall", "hall", "left"]},
        {"trials": 5, "outcomes_shown": "none"},
        {"trials": 15, "actions": {"left": ["z", "right"]}},
    ],
}
PRICED = MAZE | {
    "features": ["f", "g"],
    "pays": {"left": [1, 0], "x": [3, 3], "y": [0, 2], "z": [4, 1]},
    "stages": [
        {"trials": 30, "prices": [[1, -1], [-1, 2]]},
        {"trials": 3, "prices": [[2, 2]], "outcomes_shown": "none"},
        {"trials": 12, "prices": [[1, 1], [1, -1]], "pays": {"x": [0, 5]}},
    ],
}


class Twin:
    """All five models, straight from their equations, with states known only by name."""

    def __init__(self, has_features):
        self.has_features, self.actions, self.seen = has_features, {}, set()
        self.q, self.phi, self.policies = defaultdict(float), {}, {}
        self.latest = defaultdict(lambda: np.zeros(2 if has_features else 1))
        self.counts, self.visits = (defaultdict(lambda: defaultdict(float)) for _ in range(2))

    def reward(self, state, w):
        return self.phi.get(state, np.zeros(len(w))) @ w

    def planned(self, s, a, w):
        counts, value = self.counts[s, a], 0
        for after, count in counts.items():
            best = max((self.planned(after, b, w) for b in self.actions.get(after, ())), default=0)
            value += count / sum(counts.values()) * (self.reward(after, w) + best)
        return value

    def values(self, s, a, w):
        cached, planned, weight = self.q[w, s, a], self.planned(s, a, w), 0.3
        return {
            "model-free": cached,
            "model-based": planned,
            "hybrid": weight * planned + (1 - weight) * cached,
            "successor": sum(n * self.reward(x, w) for x, n in self.visits[s, a].items()),
            "successor-features": max((psi[s, a] @ w for psi in self.policies.values()), default=0),
        }

    def back_up(self, path, w, following):
        s, a, r = path[-1]
        error = r + following - self.q[w, s, a]
        for k, (s, a, _) in enumerate(reversed(path)):
            self.q[w, s, a] += 0.4 * 0.6**k * error

    def visit(self, s, a, reached, onward):
        visits = self.visits[s, a]
        for x in {*visits, *onward, reached}:
            visits[x] += 0.25 * ((x == reached) + onward.get(x, 0) - visits[x])

    def learn(self, path, n_options, after, found, w, is_end, is_shown):
        s, a, _ = path[-1]
        self.actions[s] = range(1, n_options + 1)
        for x in self.counts[s, a]:
            self.counts[s, a][x] *= 0.8
        self.counts[s, a][after] += 1
        if len(path) > 1:
            self.visit(*path[-2][:2], s, self.visits[s, a])
        if is_end:
            self.visit(s, a, after, {})
        if not is_shown:
            return
        if len(path) > 1:
            self.back_up(path[:-1], w, self.q[w, s, a])
        if is_end:
            self.back_up(path, w, 0)
        rate = 1 if self.has_features and after not in self.phi else 0.4
        self.phi[after] = (1 - rate) * self.phi.get(after, 0) + rate * found
        self.latest = self.policies.setdefault(w, self.latest.copy())
        for own, psi in self.policies.items():
            options = [psi[after, b] for b in self.actions.get(after, ())] or [0 * found]
            best = max(option @ own for option in options)
            onward = np.mean([one for one in options if math.isclose(one @ own, best)], axis=0)
            psi[s, a] = psi[s, a] + 0.4 * (found + onward - psi[s, a])


def slowly(table, model):
    has_features = "feature_f" in table
    twin, expected = Twin(has_features), []
    for trial in table.partition_by("trial"):
        path = []
        for row in trial.drop_nulls("choice").iter_rows(named=True):
            s, n, after = row["state"], row["n_options"], row["next_state"]
            w = (row["weight_f"], row["weight_g"]) if has_features else (1,)
            found = [row["feature_f"], row["feature_g"]] if has_features else [row["reward"]]
            odds = np.exp([0.7 * twin.values(s, a + 1, w)[model] for a in range(n)])
            expected += [odds[row["choice"] - 1] / odds.sum()] * (n > 1)
            path.append((s, row["choice"], row["reward"]))
            is_end, is_shown = after not in MAZE["actions"], row["outcomes_shown"] == "chosen"
            twin.learn(path, n, after, np.array(found), w, is_end, is_shown)
    return expected


@pytest.mark.parametrize("design", [MAZE, PRICED], ids=["rewards", "features"])
@pytest.mark.parametrize(
    "model", ["model-free", "model-based", "hybrid", "successor", "successor-features"]
)
def test_a_model_follows_its_equations(model, design):
    table = cogtransfer.simulate(design, "random", participants=1).table
    is_missed = (pl.col("trial") % 7 == 0) & (pl.col("step") == pl.max("step").over("trial"))
    table = table.with_columns(pl.when(~is_missed).then(pl.col("choice", "next_state", "reward")))
    parameters = pl.DataFrame([{"participant": "random-1", **VALUES}])
    replayed = cogtransfer.replay(table, model, parameters=parameters).table
    assert replayed["p_choice"].drop_nulls().to_list() == pytest.approx(slowly(table, model))


def test_old_policies_tell_a_small_loss_from_a_large_one_at_both_steps_of_new_prices():
    """Action 1 finds 1, and action 2 finds 3. The last trial's price makes both a loss."""
    trials = pl.DataFrame({"trial": [1, 2, 3], "weight_f": [1, 1, -1]})
    first = trials.with_columns(step=1, state=0, choice=1, next_state=1, feature_f=0)
    second = trials.with_columns(step=2, state=1, choice=pl.Series([1, 2, 1]))
    second = second.with_columns(next_state=pl.col("choice") + 1, feature_f=pl.Series([1, 3, 1]))
    table = pl.concat([first, second], how="vertical_relaxed").sort("trial", "step")
    table = table.with_columns(
        participant=1, block=1, reward=pl.col("feature_f") * pl.col("weight_f")
    )
    values = {"learning_rate": 1, "inverse_temperature": 1}
    replayed = cogtransfer.replay(table, "successor-features", set=values).table
    assert replayed["p_choice"][-1] == pytest.approx(1 / (1 + math.exp(-2)))


def test_the_manuals_model_gives_kool_et_als_197_likelihoods(shared_data):
    file = ROOT / "docs/examples/kool.py"
    assert file.read_text(encoding="utf-8") in (ROOT / "docs/multi-step.md").read_text("utf-8")
    table = pl.read_csv(shared_data / "human/kool2016.csv")
    whole = table.filter(pl.col("choice").is_not_null().all().over("participant", "trial"))
    fits = pl.read_csv(shared_data / "human/kool2016-fits.csv")
    replayed = cogtransfer.replay(whole, f"{file}:model", parameters=fits).table
    both = replayed.group_by("participant").agg(pl.col("p_choice").log().sum())
    both = both.join(fits, "participant")
    assert len(both) == 197
    assert both["p_choice"].to_list() == pytest.approx(both["log_likelihood"].to_list(), abs=1e-6)


def effects(design, model, people):
    table = cogtransfer.simulate(design, model, participants=people).table
    found = cogtransfer.analyze(table, design, report=False)["effects"]
    return {row["effect"]: row for row in found.to_dicts()}


def test_only_a_model_based_learner_stays_by_the_transition():
    free, based = (effects("two-step", model, 100) for model in ("model-free", "model-based"))
    assert free["reward"]["low"] > 0.05
    assert abs(free["reward-by-transition"]["mean"]) < 0.03 < based["reward-by-transition"]["low"]


@pytest.mark.parametrize(
    ("model", "follows"),
    [("model-free", []), ("successor", ["reward"]), ("model-based", ["reward", "transition"])],
)
def test_who_follows_a_revaluation(model, follows):
    table = cogtransfer.simulate("revaluation", model, participants=600).table
    test = table.filter(stage="test", step=1).group_by("condition")
    to_b = dict(test.agg((pl.col("next_state") == "b").mean()).rows())
    for change in ("reward", "transition"):
        gain = to_b[change] - to_b["control"]
        assert gain > 0.2 if change in follows else abs(gain) < 0.1


@pytest.mark.parametrize(("model", "end"), [("model-based", "s7"), ("successor-features", "s12")])
def test_where_a_model_goes_at_new_prices(model, end):
    table = cogtransfer.simulate("multi-task", model, participants=600).table
    assert table.filter(stage="test", step=2)["next_state"].mode().to_list() == [end]


def test_recover_tells_model_free_from_model_based():
    result = cogtransfer.recover("two-step", ["model-free", "model-based"], participants=60)
    assert result["model_pairs"]["correct"].min() > 0.75


def test_terms_go_by_state_and_position_and_carry_over_to_new_prices():
    rows = [
        (1, 1, "s", 1, 2, "t", 1),
        (1, 2, "t", 2, 2, "y", 1),
        (2, 1, "s", 1, 1, "t", -1),
        (2, 2, "t", 1, 2, "x", -1),
    ]
    names = ["trial", "step", "state", "choice", "position", "next_state", "weight_f"]
    table = pl.DataFrame(rows, names, orient="row").with_columns(
        participant=pl.lit("p"), block=1, n_options=2, feature_f=0, reward=0
    )
    terms = {"stickiness": 1, "habit": 2, "habit_rate": 0.25, "side_bias": 0.1}
    model, terms["side_stickiness"] = "random + stickiness + habit + side", 0.03
    found = cogtransfer.replay(table, model, set=terms).table["p_choice"]
    log_odds = [-0.1, -0.1 + 0.03, 1 + 0.5 + 0.1 - 0.03, -1 - 0.5 - 0.1 - 0.03]
    assert found.to_list() == pytest.approx([1 / (1 + math.exp(-x)) for x in log_odds])


def test_a_fit_does_not_depend_on_the_unit_of_reward():
    table = cogtransfer.simulate("multi-task", "successor-features", participants=2).table
    cents = table.with_columns(pl.col("^(reward|feature_.*)$") * 100)
    one, other = (
        cogtransfer.fit(given, "successor-features", method="map", report=False)["fits"]
        for given in (table, cents)
    )
    assert one["log_evidence"].to_list() == pytest.approx(other["log_evidence"].to_list())
    ratio = one["inverse_temperature"] / other["inverse_temperature"]
    assert ratio.to_list() == pytest.approx([100, 100])


def test_the_true_model_passes_its_checks_and_the_other_misses_staying():
    table = cogtransfer.simulate("two-step", "model-based", participants=150).table
    result = cogtransfer.fit(table, ["model-based", "model-free"], method="map", report=False)
    misses = result["checks"].filter("misses")
    assert misses["model"].unique().to_list() == ["model-free"]
    assert misses["measure"].str.contains("rare|common").any()


def test_the_starter_keeps_the_contract(tmp_path):
    cogtransfer.new("model", tmp_path / "mine", family="multistep")
    found = cogtransfer.check(f"{tmp_path / 'mine.py'}:model", design=MAZE).findings
    assert found == ["mine keeps the contract."]
