"""CC-RL's readings and structure-rl against slow twins, and what every model owes to rewards."""

from collections import defaultdict
from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy.special import softmax

import cogtransfer
from cogtransfer.bandit.family import FAMILY

DIMENSIONS = ("shape", "color", "texture")


@pytest.fixture(scope="module")
def table():
    """One person of the negative condition, who explores enough to reach every branch."""
    played = cogtransfer.simulate("feature-transfer", "cucb", participants=1, set={"lapse": 0.3})
    return played.table.filter(condition="negative-transfer")


def steps(table):
    """Each row, with each option's features by dimension, and whether it ends a stage or block."""
    rows = table.to_dicts()
    for row, after in zip(rows, [*rows[1:], {}], strict=True):
        cells = [{name: row[f"option{k}_{name}"] for name in DIMENSIONS} for k in "123"]
        options = [{name: cell for name, cell in each.items() if cell} for each in cells]
        yield row, options, after.get("stage") != row["stage"], after.get("block") != row["block"]


def advantage(paid, dimension, feature):
    own = [reward for d, f, reward in paid if (d, f) == (dimension, feature)]
    others = [reward for d, f, reward in paid if d == dimension and f != feature]
    fewer = min(len(own), len(others))
    return fewer and (np.mean(own) - np.mean(others)) * fewer / (fewer + 1)


def slow_cc_rl(table, name, by_dimension, centre, alpha=0.4, decay=0.2, omega=0.6):
    phi, pruned, q = defaultdict(lambda: 1.0), set(), defaultdict(float)
    outcomes, in_stage, by_feature, paid, added_in = [], [], defaultdict(list), [], {}
    for row, options, ends_stage, ends_block in steps(table):
        links = [
            {f: (row["stage"], d) if by_dimension else f for d, f in each.items()}
            for each in options
        ]
        yield [np.mean([phi[link] * q[f] for f, link in own.items()]) for own in links]
        chosen, link, reward = options[row["choice"] - 1], links[row["choice"] - 1], row["reward"]
        for seen in (outcomes, in_stage, *(by_feature[f] for f in link)):
            seen.append(reward)
        c = reward - np.mean(in_stage)
        m = {f: advantage(paid, d, f) for d, f in chosen.items() if link[f] not in pruned}
        unit = 1 if name == "cc-rl-centred" else np.ptp(outcomes)
        error = c - sum(phi[link[f]] * m[f] for f in m)
        for f in m:
            mean = np.mean(by_feature[f])
            if name == "cc-rl-signs":
                phi[link[f]] = mean + omega * (reward - mean)
            elif name == "cc-rl-step":
                phi[link[f]] += omega * (reward - mean)
            elif m[f]:
                change = omega * m[f] * error / (unit**2 + sum(each**2 for each in m.values()))
                phi[link[f]] = np.clip(phi[link[f]] + change, -1, 1)
        for d, f in chosen.items():
            if added_in.setdefault(d, row["stage"]) == row["stage"]:
                paid.append((d, f, reward))
        for f in q:
            q[f] += (
                alpha * (phi[link[f]] * (c if centre else reward) - q[f])
                if f in link
                else -decay * q[f]
            )
        if ends_stage:
            in_stage.clear()
        if ends_block:
            pruned |= {each for each in phi if phi[each] < 1e-6}
            phi.update(dict.fromkeys(pruned, 0.0))
            q, paid, added_in = defaultdict(float), [], {}


@pytest.mark.parametrize("name", ["cc-rl", "cc-rl-step", "cc-rl-signs", "cc-rl-centred"])
def test_each_reading_matches_its_twin(table, name):
    for by_dimension, centre in product((0, 1), repeat=2):
        settings = {"learning_rate": 0.4, "decay": 0.2, "causal_rate": 0.6}
        settings |= {"link_dimensions": by_dimension, "centre_outcome": centre}
        ours = cogtransfer.replay(table, name, set=settings).table.select("^value_.$").to_numpy()
        assert ours == pytest.approx(np.array(list(slow_cc_rl(table, name, by_dimension, centre))))


STRUCTURE = {
    "learning_rate": 0.4,
    "decay": 0.2,
    "sensitivity": 3,
    "lapse": 0.1,
    "focus": 2,
    "contrast": 0.5,
    "contentment": 0.7,
    "stickiness": 0.8,
    "kept_prior": 0.6,
}


def slow_structure_rl(table, p):
    """The chance of each choice, and the beliefs before it."""
    log_belief, paid = np.log([0.6, 0.2, 0.2]), defaultdict(list)
    learners, trace = [defaultdict(float) for _ in range(3)], defaultdict(float)
    for row, options, ends_stage, ends_block in steps(table):
        shown = {d: [each[d] for each in options] for d in options[0]}
        choice, belief, chance = row["choice"] - 1, softmax(log_belief), 0
        chosen, seen = options[choice], paid[row["stage"]]
        seen.append(row["reward"])
        outcome = (row["reward"] - np.mean(seen)) / (np.std(seen) or 1) + p["contentment"]
        for index, (value, carry) in enumerate(zip(learners, (1, 0, -1), strict=True)):
            spreads = [np.ptp([value[f] for f in features]) for features in shown.values()]
            attention = dict(zip(shown, softmax(p["focus"] * np.array(spreads)), strict=True))
            for d, features in shown.items():
                appeal = [
                    p["sensitivity"] * value[f] + p["stickiness"] * trace[f] for f in features
                ]
                chance += belief[index] * attention[d] * softmax(appeal)[choice]
            log_belief[index] -= (
                outcome - sum(attention[d] * value[chosen[d]] for d in shown)
            ) ** 2 / 2
            for d, features in shown.items():
                step = p["learning_rate"] * (outcome - value[chosen[d]])
                against = p["contrast"] * attention[d] * step
                for f in features:
                    value[f] += step if f == chosen[d] else -p["decay"] * value[f] - against
            if ends_stage:
                newest = list(shown.values())[-1]
                mean = np.mean([value[f] for f in newest])
                value.update({f: mean + carry * (value[f] - mean) for f in newest})
        yield (1 - p["lapse"]) * chance + p["lapse"] / 3, *belief
        for f in trace:
            trace[f] += p["decay"] * ((f in chosen.values()) - trace[f])
        if ends_block:
            learners, trace = [defaultdict(float) for _ in range(3)], defaultdict(float)


def test_structure_rl_matches_its_twin(table):
    ours = cogtransfer.replay(table, "structure-rl", set=STRUCTURE).table
    ours = ours["p_choice", "p_kept", "p_ignored", "p_reversed"].to_numpy()
    assert ours == pytest.approx(np.array(list(slow_structure_rl(table, STRUCTURE))))
    assert len(FAMILY.named_models["structure-rl"].free) == 9


@pytest.mark.slow
def test_structure_rl_improves_and_comes_to_believe_its_condition():
    played = cogtransfer.simulate("feature-transfer", "structure-rl", participants=300)
    table = cogtransfer.replay(played.table, parameters=played).table
    gain, block = pl.col("expected_reward") - pl.col("chance_reward"), pl.col("block")
    people = (
        table.filter(pl.col("stage") != "1")
        .group_by("condition", "participant")
        .agg(
            pl.col("^p_(kept|ignored|reversed)$").last(),
            rise=gain.filter(block == 6).mean() - gain.filter(block == 1).mean(),
        )
    )
    for condition, truth in {"positive": "kept", "null": "ignored", "negative": "reversed"}.items():
        own = people.filter(condition=f"{condition}-transfer")
        assert own["rise"].mean() > 2 * own["rise"].std() / len(own) ** 0.5
        assert max(own.select("^p_.*$"), key=pl.Series.mean).name == f"p_{truth}"


def test_fits_from_another_rule_are_not_replayed_in_silence(table):
    fits = cogtransfer.fit(table, "cc-rl-centred")["fits"]
    assert not cogtransfer.replay(table, parameters=fits).warnings
    older = fits.drop("link_dimensions", "centre_outcome").with_columns(model=pl.lit("cc-rl"))
    assert "before the model's rule was changed" in str(cogtransfer.replay(table, parameters=older))
