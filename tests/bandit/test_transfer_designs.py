"""Designs with listed trials, payoffs, drift, shifts, criteria, orders and schedules."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import gymnasium
import numpy as np
import polars as pl
import pytest
from gymnasium.utils.env_checker import check_env

import cogtransfer
import cogtransfer.environments
from cogtransfer import InputError
from cogtransfer.bandit.models import random
from cogtransfer.bandit.screens.stored_studies import as_first_served
from cogtransfer.files.designs import built_in_designs, parse_design

ARMS = {"family": "bandit", "options": 2, "blocks": 1, "stages": [{"trials": 20}]}
SHAPES = ARMS | {"dimensions": {"shape": ["circle", "star", "moon"]}}
BINARY = {"kind": "binary"}
DRIFT = ARMS | {"reward": BINARY, "drift": {"sd": 0.05, "low": 0.25, "high": 0.75}}
WITHIN = SHAPES | {
    "blocks": 2,
    "within": True,
    "conditions": {
        "easy": {"reward": {"bonus": 4}},
        "usual": {},
        "hard": {"reward": {"bonus": 1}, "stages": {"1": {"trials": 30}}},
    },
    "contrasts": [{"name": "c", "plus": [{"condition": "easy"}], "minus": [{"condition": "hard"}]}],
}
LIMITED = ARMS | {
    "options": 3,
    "payoffs": {"1": 0, "2": 1, "3": 2},
    "stages": [
        {"shows": [{"forced": 1, "times": 3}, {"available": [1, 2], "times": 8}]},
        {"shows": [{"times": 5}, {"outcomes_shown": "all", "times": 5}], "outcomes_shown": "none"},
    ],
    "contrasts": [{"name": "c", "scale": "accuracy", "plus": [{}], "against": 0.4}],
}
SCHEDULE = """Condition;Stage;Trial;Option1_Card;Option2_Card;Outcome1;Outcome2;Forced_Choice
a;train;1;ace;king;1,5;0;2
a;train;2;king;ace;0;2;
a;test;1;ace;jack;3;4;
b;train;1;ace;king;5;6;
b;test;1;jack;king;7;8;
"""


def simulated(design, model="random", participants=20):
    return cogtransfer.simulate(design, model, participants=participants).table


def episodes(design, condition="", count=200):
    loaded = cogtransfer.load_design(design)
    return [loaded.draw(condition, seed) for seed in range(count)]


def test_pairs_pay_their_own_amounts_in_the_order_asked():
    table = simulated("range-adaptation", participants=30)
    symbols = pl.col("^option._symbol$")
    table = table.with_columns(pair=pl.min_horizontal(symbols) + pl.max_horizontal(symbols))
    counts = table.group_by("participant", "stage", "pair").len()
    assert set(counts["len"]) == {30}
    assert set(counts.filter(stage="transfer")["pair"]) == {"s1s5", "s2s6", "s3s8", "s4s7"}
    paid = table.group_by("option1_symbol").agg(pl.mean("outcome1")).sort("option1_symbol")[:, 1]
    assert paid.to_list() == pytest.approx([7.5, 2.5] * 2 + [0.75, 0.25] * 2, rel=0.08)
    runs = table.group_by("condition", "participant").agg(pl.col("pair").rle().len())
    is_blocked = runs["condition"] >= "experiment-5"
    assert (
        set(runs.filter(is_blocked)["pair"]) == {8} and runs.filter(~is_blocked)["pair"].min() > 100
    )
    assert table.filter(condition="experiment-5", trial=1)["pair"].n_unique() == 4
    both = table.filter(outcomes_shown="all", option1_symbol="s1", option2_symbol="s2")
    assert abs(np.corrcoef(both["outcome1"], both["outcome2"])[0, 1]) < 0.1


def test_cues_decide_the_key():
    table = simulated("task-sets").filter(reward=1)
    keys = table.group_by("cue_color", "cue_shape").agg(pl.col("choice").unique())
    assert set(keys["choice"].list.len()) == {1}
    assert keys.filter(cue_color="blue", cue_shape="triangle")["choice"].to_list() == [[4]]


@pytest.mark.parametrize(("condition", "stays"), [("intra", True), ("extra", False)])
def test_a_shift_keeps_or_changes_the_dimension(condition, stays):
    dimensions = Counter()
    for episode in episodes("dimension-shift", f"{condition}dimensional"):
        (first, second), (before, after) = episode.targets[0].argmax(axis=1), episode.targets[0]
        assert (first == second) == stays and (after >= 0).sum() == 1
        assert not set(episode.features[0].ravel()) & set(episode.features[-1].ravel())
        for trial, targets in ((0, before), (-1, after)):
            has_target = (episode.features[trial] == targets).any(axis=1)
            assert episode.expected[trial].tolist() == has_target.tolist() != [0, 0]
        dimensions[first] += 1
    assert min(dimensions[0], dimensions[1]) > 70


def test_a_reversal_never_returns_the_target_to_itself():
    targets = np.concatenate([each.targets[:, :, 0] for each in episodes("reversal", "silent")])
    moves = Counter(move for own in targets.tolist() for move in pairwise(own))
    assert set(moves) == {(a, b) for a in range(3) for b in range(3) if a != b}


def stage_told(state, parameters, trial, out):
    out[0] = trial.stage


@pytest.mark.slow
def test_a_model_is_told_of_a_stage_only_with_notice():
    table = simulated("reversal", participants=1)
    spy = replace(random.model, hidden={"told": "one"}, reveal=stage_told)
    told = cogtransfer.replay(table, spy).table.group_by("condition").agg(pl.max("told"))
    assert dict(told.rows()) == {"announced": 2, "silent": 0}


def test_a_stage_ends_at_its_criterion_or_its_cap():
    table = simulated("dimension-shift", "frl", 40)
    runs = table.group_by("condition", "participant", "stage").agg(pl.col("correct").str.join())
    for correct in runs["correct"]:
        assert correct.find("111111") == len(correct) - 6 or (
            len(correct) == 50 and "111111" not in correct
        )
    lengths = runs.filter(stage="shift").with_columns(pl.col("correct").str.len_chars())
    assert 50 in lengths["correct"] and lengths["correct"].min() < 10
    means = dict(lengths.group_by("condition").agg(pl.mean("correct")).rows())
    effects = cogtransfer.analyze(table, design="dimension-shift")["effects"]
    assert effects["mean"][0] == pytest.approx(
        means["extradimensional"] - means["intradimensional"]
    )


def test_a_choice_among_equal_options_does_not_count_toward_a_criterion():
    table = simulated(staged({"trials": 200, "criterion": 3}))  # a third do not offer the target
    assert table["correct"].has_nulls()
    for correct in table.group_by("participant").agg(pl.col("correct").str.join())["correct"]:
        assert correct.find("111") == len(correct) - 3


def test_someone_who_leaves_a_criterion_stage_has_not_met_it():
    table = simulated("dimension-shift", participants=6)
    slow = table.filter(pl.len().over("participant", "stage") == 50, stage="shift")
    name, last = slow["participant", "trial"].row(20)
    cut = table.remove(pl.col("trial") > last, participant=name)
    result = cogtransfer.analyze(cut, design="dimension-shift")
    assert result["exclusions"]["participant"].to_list() == [name]
    assert result["effects"]["participants"][0] == 11


def test_someone_who_leaves_without_an_error_has_not_met_the_criterion():
    design = staged({"trials": 50}, {"trials": 50, "criterion": 6}, options=3)
    table = simulated(design, participants=1).head(55).with_columns(correct=1)
    reasons = cogtransfer.analyze(table, design=design)["exclusions"]["reason"]
    assert reasons.to_list() == ["unfinished: 55 of 56 trials"]
    table = simulated(design, participants=1).head(58).with_columns(correct=0)
    reasons = cogtransfer.analyze(table, design=design)["exclusions"]["reason"]
    assert reasons.to_list() == ["unfinished: stopped after 58 trials"]


@pytest.mark.parametrize(
    "stage", [{"trials": [8, 20]}, {"trials": 40, "shows": [{"times": 3}, {"forced": 2}]}]
)
def test_a_drawn_cap_or_a_forced_error_makes_nobody_a_dropout(stage):
    contrast = {"name": "c", "scale": "trials_to_criterion", "plus": [{}], "against": 0}
    design = ARMS | {"stages": [stage | {"criterion": 5}], "contrasts": [contrast]}
    table = simulated(design)
    result = cogtransfer.analyze(table, design=design)
    assert result["exclusions"].is_empty()
    assert result["effects"]["mean"][0] == pytest.approx(len(table) / 20)


def test_a_model_that_plays_a_persons_criterion_stages_is_no_dropout():
    table = simulated("dimension-shift", "frl", 10)
    fits = table.select(pl.col("participant").unique(), learning_rate=0.01)
    again = cogtransfer.simulate(table, "frl", parameters=fits).table
    assert cogtransfer.analyze(again, design="dimension-shift")["exclusions"].is_empty()


def test_payoffs_drift_within_their_bounds():
    chances = np.array([each.expected for each in episodes(DRIFT | {"stages": [{"trials": 100}]})])
    assert 0.25 < chances.min() < 0.251 and 0.749 < chances.max() < 0.75
    far_from_bounds = np.abs(chances[:, :-1] - 0.5) < 0.05
    assert np.diff(chances, axis=1)[far_from_bounds].std() == pytest.approx(0.05, rel=0.03)
    assert abs(np.corrcoef(np.diff(chances, axis=1).reshape(-1, 2).T)[0, 1]) < 0.03
    started = episodes(DRIFT | {"payoffs": {"1": 0.3, "2": 0.7}}, count=1)[0]
    assert started.expected[0].tolist() == [0.3, 0.7]


def test_gain_takes_the_tables_own_level_of_chance():
    contrasts = [{"name": "c", "plus": [{}], "against": 0}]
    table = simulated(DRIFT).drop("expected_reward")
    effects = cogtransfer.analyze(table, design=DRIFT | {"contrasts": contrasts})["effects"]
    assert effects["mean"][0] == pytest.approx((table["reward"] - table["chance_reward"]).mean())


@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_orders_are_counterbalanced(count):
    fields = ARMS | {"within": True, "conditions": {f"c{index}": {} for index in range(count)}}
    orders = [name.split(" > ") for name in cogtransfer.load_design(fields).condition_names]
    places = Counter(each for order in orders for each in enumerate(order))
    neighbours = Counter(each for order in orders for each in pairwise(order))
    assert (len(places), len(neighbours)) == (count**2, count * (count - 1))
    assert len({*places.values()}) == len({*neighbours.values()}) == 1


def paired_differences(table):
    gain = (pl.col("expected_reward") - pl.col("chance_reward")).mean()
    means = table.group_by("participant", "condition").agg(gain=gain)
    wide = means.pivot("condition", index="participant")
    return (wide["easy"] - wide["hard"]).drop_nulls().to_numpy()


def test_contrasts_within_people_are_paired():
    table = simulated(WITHIN, "frl", 5)
    trials = table.group_by("participant", "condition").len()
    assert set(trials.drop("participant").rows()) == {("easy", 40), ("usual", 40), ("hard", 60)}
    result, differences = cogtransfer.analyze(table, design=WITHIN), paired_differences(table)
    assert result["effects"]["mean", "participants"].row(0) == pytest.approx(
        (differences.mean(), 30)
    )
    assert "too few" not in str(result)
    pair = result["tests"].filter(scale="gain", metric="episodic", condition="easy − hard")
    t = differences.mean() / differences.std(ddof=1) * np.sqrt(30)
    assert pair["t", "df"].row(0) == pytest.approx((t, 29))
    power = cogtransfer.power(WITHIN, "frl", pool=5 * 6)["sample_sizes"]
    larger = paired_differences(simulated(WITHIN, "frl", 30))
    assert power["effect"][0] == pytest.approx(larger.mean())


def test_orders_with_few_people_are_pooled_and_a_dropout_is_left_out():
    table = simulated(WITHIN, "frl", 1)
    table = table.remove(pl.col("block") > 2, participant=table["participant"][0])
    effects = cogtransfer.analyze(table, design=WITHIN)["effects"]
    assert effects["mean", "df"].row(0) == pytest.approx((paired_differences(table).mean(), 4))


def test_orders_that_are_not_counterbalanced_are_warned_of():
    design = ARMS | {"within": True, "conditions": {"a": {}, "b": {}}}
    table = simulated(design | {"orders": [["a", "b"]]})
    assert "Nobody had the order b > a" in str(cogtransfer.analyze(table, design=design))
    result = cogtransfer.analyze(simulated(design), design=design | {"orders": [["a", "b"]]})
    assert "Some people had the order b > a" in str(result)
    with pytest.raises(InputError, match=r"column.*condition"):
        cogtransfer.analyze(table.drop("condition"), design=design)


def test_forced_and_unavailable_options_are_played_and_scored_as_such():
    table = simulated(LIMITED, "delta")
    assert set(table.filter(forced=1)["choice"]) == {1}
    limited = table.filter(available="1 2")
    assert set(limited["choice"]) == {1, 2} and set(limited["chance_reward"]) == {0.5}
    best = pl.when(pl.col("stage") == "1").then(2).otherwise(3)
    by_stage = table.filter(forced=0).group_by("stage").agg((pl.col("choice") == best).mean())
    for data in (table, table.drop("correct"), table.drop("^correct.*$", "^.*_reward$")):
        effects = cogtransfer.analyze(data, design=LIMITED)["effects"]
        assert effects["mean"][0] == pytest.approx(by_stage["choice"].mean())
    power = cogtransfer.power(LIMITED, "delta", pool=30)["sample_sizes"]
    larger = cogtransfer.analyze(simulated(LIMITED, "delta", 30), design=LIMITED)["effects"]
    assert power["effect"][0] == pytest.approx(larger["mean"][0] - 0.4)


def test_the_jumpstart_of_a_pair_is_the_first_third_of_its_own_trials():
    cell = {"stages": ["transfer"], "options": ["s7", "s4"]}
    contrast = {
        "name": "c",
        "scale": "accuracy",
        "metric": "jumpstart",
        "plus": [cell],
        "against": 0,
    }
    design = {"based_on": "range-adaptation", "contrasts": [contrast]}
    table = simulated(design, "range", 3)
    own = table.filter(pl.min_horizontal("^option._symbol$") == "s4", stage="transfer")
    expected = own.group_by("participant").head(10)["correct"].mean()
    assert cogtransfer.analyze(table, design=design)["effects"]["mean"][0] == pytest.approx(
        expected
    )


@pytest.mark.slow
def test_a_schedule_is_played_as_it_is_written(tmp_path):
    (tmp_path / "trials.csv").write_text(SCHEDULE)
    (design := tmp_path / "cards.toml").write_text('family = "bandit"\nschedule = "trials.csv"\n')
    table = simulated(design, participants=1)
    columns = "condition", "stage", "option1_card", "outcome1", "outcome2", "forced"
    assert table[columns].rows() == [
        ("a", "train", "ace", 1.5, 0, 1),
        ("a", "train", "king", 0, 2, 0),
        ("a", "test", "ace", 3, 4, 0),
        ("b", "train", "ace", 5, 6, 0),
        ("b", "test", "jack", 7, 8, 0),
    ]
    assert table["choice"][0] == 2
    assert not cogtransfer.analyze(table, design=design)["exclusions"].height
    with pytest.raises(InputError, match="would overwrite the input"):
        cogtransfer.simulate(design, "random", out=tmp_path / "trials.csv")


def test_a_schedule_with_misleading_outcomes_has_its_gain_in_their_unit(tmp_path):
    (path := tmp_path / "s.csv").write_text("outcome1,outcome2,correct_choice\n1,0,1\n0,1,1\n")
    fields = {"family": "bandit", "schedule": str(path)}
    with pytest.raises(InputError, match="on average"):
        cogtransfer.load_design(fields)
    table = simulated(fields | {"reward": {"base": 0.25, "bonus": 0.5}})
    rows = table["choice", "correct", "expected_reward", "chance_reward"].rows()
    assert set(rows) == {(1, 1, 0.75, 0.5), (2, 0, 0.25, 0.5)}


def test_a_base_and_bonus_count_as_given_even_if_they_are_the_defaults():
    shows = [{"correct": 1, "outcomes": [5, 7]}]
    (episode,) = episodes(
        ARMS | {"stages": [{"shows": shows}], "reward": {"base": 4, "bonus": 2}}, count=1
    )
    assert (episode.expected.tolist(), episode.outcomes.tolist()) == ([[6, 4]], [[5, 7]])


def test_a_stage_pays_what_it_lists_and_otherwise_its_features_payoffs():
    stages = [{"trials": 1}, {"shows": [{"expected": [7, 8]}], "payoffs": {"2": 5}}, {"trials": 1}]
    (episode,) = episodes(ARMS | {"payoffs": {"1": 1, "2": 2}, "stages": stages}, count=1)
    assert episode.expected.tolist() == [[1, 2], [7, 8], [1, 5]]


def test_a_stage_has_the_length_that_is_listed_for_its_own_block():
    design = staged(
        {"trials": None, "shows": [{"times": 6, "block": 1}, {"times": 30, "block": 2}]}
    )
    design |= {"blocks": 2}
    table = simulated(design, participants=1).with_columns(expected_reward="trial", chance_reward=0)
    left = cogtransfer.analyze(table.head(6 + 15), design=design)
    assert len(left["exclusions"]) == 1 and set(left["metrics"]["block"]) == {1}
    missed_last = cogtransfer.analyze(table.head(6 + 29), design=design)["metrics"]
    assert missed_last.filter(block=2, metric="jumpstart")["gain"][0] == 5.5  # trials 1 to 10


def test_each_condition_may_have_a_schedule_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("block,cue_tone,correct_choice\n1,high,1\n2,low,3\n2,high,2\n")
    (tmp_path / "b.csv").write_text("block,cue_tone,correct_choice\n2,low,1\n1,mid,3\n")
    conditions = {name: {"schedule": f"{name}.csv"} for name in "ab"}
    table = simulated({"family": "bandit", "conditions": conditions}, participants=1)
    best = table.select("^outcome.$").to_numpy().argmax(axis=1) + 1
    assert table["block"].to_list() == [1, 2, 2, 1, 2]
    assert table["cue_tone"].to_list() == ["high", "low", "high", "mid", "low"]
    assert best.tolist() == [1, 3, 2, 3, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("reward1,reward2\n1,0\n", "cannot have a column 'reward1'"),
        ("block,outcome1,outcome2\n", "a header but no rows"),
        ("stage,outcome1,outcome2\nab,1,0\nab.,1,0\n", "also spelled"),
        pytest.param(
            "condition,correct_choice\n" + "".join(f"{n},1\n" for n in range(101)),
            r"s.csv.*101 conditions",
            id="many",
        ),
        ("trial,cue_tone\n1,high\n", "say what each trial pays"),
        ("outcome1,outcome2\n1,0\n1,\n", "row 3: give outcome1 to outcome2"),
        ("trial,outcome1,outcome2\n2,1,0\n1,1,0\n", "row 3: list a block's trials in the order"),
        ("stage,outcome1,outcome2\na,1,0\nb,1,0\na,1,0\n", "row 4: .* each stage once"),
        (
            "block,stage,outcome1,outcome2\n1,a,1,0\n2,b,1,0\n",
            "'a' has no trials of its own in block 2",
        ),
        ("outcome1,outcome2,forced_choice\n1,0,0\n", "row 2.*count from 1 to 2"),
    ],
)
def test_a_schedule_that_cannot_work_is_refused(text, message, tmp_path):
    (path := tmp_path / "trials.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        cogtransfer.load_design({"family": "bandit", "schedule": str(path)})


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"schedule": "s.csv", "conditions": {"a": {"stages": 3}}}, "conditions.a.stages"),
        ({"schedule": "s.csv", "conditions": {"a": {"stages": {"1": 3}}}}, "conditions.a.stages"),
        ({"schedule": "s.csv", "conditions": {"c": {}}}, "'c' has no schedule, unlike a, b"),
        ({"conditions": {"a": {"schedule": "s.csv"}}}, "has several conditions"),
    ],
)
def test_conditions_must_match_their_schedules(fields, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.csv").write_text("condition,outcome1,outcome2\na,1,0\nb,0,1\n")
    with pytest.raises(InputError, match=message):
        cogtransfer.load_design({"family": "bandit"} | fields)


@pytest.mark.parametrize("design", ["range-adaptation", "dimension-shift", DRIFT, WITHIN, LIMITED])
def test_a_design_that_is_written_out_in_full_reads_back_as_the_same_task(design):
    written = cogtransfer.load_design(design).model_dump(mode="json")
    assert simulated(written, participants=1).equals(simulated(design, participants=1))


def staged(*stages, **fields):
    return SHAPES | {"stages": [{"trials": 9} | stage for stage in stages]} | fields


def narrowed(cell, **fields):
    contrast = {"name": "c", "plus": [cell], "against": 0} | fields
    return {"based_on": "range-adaptation", "contrasts": [contrast]}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (staged({"trials": None}), "needs trials"),
        (staged({"criterion": 10}), "criterion is above trials"),
        (staged({"shift": "same dimension"}), "exactly one target"),
        (staged({}, {"shift": "other dimension"}), "nowhere to go"),
        (staged({}, {"features": {"shape": ["star", "moon"]}}), "out of play"),
        (staged({"features": {"shape": ["star"]}}), "too few to deal"),
        (staged({"features": {"shape": ["star", "mon"]}}), "Unknown feature"),
        (staged({"notice": False}), "first stage"),
        (staged({"shows": [{"options": ["star"]}]}), "an entry for each of 2"),
        (staged({"shows": [{"options": ["star", ["moon", "circle"]]}]}), "one feature a dimension"),
        (staged({"shows": [{"correct": 1}, {}]}), "only some of its shows"),
        (staged({"shows": [{"correct": 0}]}), "count options from 1 to 2"),
        (staged({"shows": [{"correct": 1, "outcomes": [0, 1]}]}), "pay on average. Give expected"),
        (staged({"shows": [{"correct": 1, "expected": [0, 1]}]}), "another option pays more"),
        (staged({"shows": [{"correct": "star", "expected": [0, 1]}]}), "correct as a number"),
        (staged({"shows": [{"options": ["star", "moon"], "correct": "circle"}]}), "no option has"),
        (staged({"shows": [{"forced": 1, "available": [2]}]}), "among those available"),
        (staged({"shows": [{"cues": ["red"]}]}), "Unknown cue 'red'"),
        (staged({}, cues={"color": ["red"]}), "no stage shows any"),
        (staged({}, payoffs={"star": 1, "moon": 2}), "give 'circle' one too"),
        (staged({}, payoffs={"star": {"chance": 0.5}}), 'kind = "binary"'),
        (ARMS | {"payoffs": {"1": 1, "2": 2}, "reward": BINARY}, "give 1 to 2"),
        (
            ARMS | {"payoffs": {"1": 1, "2": 2}, "reward": {"base": 1}},
            "take the place of reward.base",
        ),
        (DRIFT | {"payoffs": {"1": 0.9}}, "every payoff between"),
        (
            DRIFT | {"stages": [{"trials": 5}, {"trials": 5, "shift": "same dimension"}]},
            "none pays",
        ),
        (DRIFT | {"stages": [{"trials": 9, "criterion": 2}, {"trials": 9}]}, "would jump"),
        (staged({"shows": [{"options": ["star", "moon"]}]}), "target may be 'circle'"),
        (
            staged({"features": {"shape": ["star", "moon"]}, "shows": [{"correct": "circle"}]}),
            "'circle', which it does not deal",
        ),
        (staged({"shows": [{"times": 1000}]}, blocks=1000), "lists 1,000,000 trials"),
        (
            staged(
                {"payoffs": {"circle": 1, "star": 2, "moon": 3}},
                conditions={"a": {"payoffs": {"star": 9}}, "b": {}},
            ),
            "first stage replaces that of 'star'",
        ),
        (
            staged(
                {"adds": ["shape"]},
                {"adds": ["color"]},
                dimensions={"shape": ["star", "moon"], "color": ["red", "blue"]},
                payoffs={"star": -0.1, "moon": 0.5, "red": 0.2, "blue": 0.3},
                reward=BINARY,
            ),
            "give -0.1 to 0.8",
        ),
        (ARMS | {"within": True}, "two or more"),
        (WITHIN | {"orders": [["easy", "hard"]]}, "each must list easy, usual, hard"),
        (ARMS | {"conditions": {"a": {"stages": {"test": {}}}}}, "Condition 'a': stages: Unknown"),
        (narrowed({"options": ["s4", "s7"]}), "stage 'learning' has no free choice"),
        (narrowed({}, scale="trials_to_criterion"), "has no criterion"),
    ],
)
def test_a_design_that_cannot_work_is_refused(fields, message):
    with pytest.raises(InputError, match=message):
        cogtransfer.load_design(fields)


def test_power_refuses_a_cell_that_someone_never_meets():
    contrast = {"name": "c", "plus": [{"options": ["star", "moon"]}], "against": 0}
    with pytest.raises(InputError, match="Contrast 'c' has a cell"):
        cogtransfer.power(staged({"trials": 2}, contrasts=[contrast]), "random", pool=50)


@pytest.mark.parametrize("design", [DRIFT, WITHIN])
def test_gymnasium_accepts_them(design):
    check_env(
        gymnasium.make("cogtransfer/design-v0", design=design).unwrapped, skip_render_check=True
    )


def test_an_outside_agent_sees_only_what_a_person_would():
    env = cogtransfer.environments.Recorder(gymnasium.make("cogtransfer/design-v0", design=LIMITED))
    observation, steps, is_over = env.reset(seed=0)[0], [], False
    while not is_over:
        if observation["action_mask"].tolist() == [1, 1, 0]:
            with pytest.raises(ValueError, match="not available"):
                env.step(2)
        observation, reward, is_over, _, _ = env.step(1)
        steps.append((reward, observation["last_shown"].sum(), observation["last_outcomes"].sum()))
    for row, step in zip(env.table().to_dicts(), steps, strict=True):
        assert row["choice"] == (1 if row["forced"] else 2)
        own, total = row["reward"], sum(row[f"outcome{k}"] or 0 for k in (1, 2, 3))
        shown = {"none": (0, 0, 0), "chosen": (own, 1, own), "all": (own, 3, total)}
        assert step == pytest.approx(shown[row["outcomes_shown"]])


REVERSAL = ARMS | {
    "payoffs": {"1": 1, "2": 0},
    "stages": [{"trials": 1}, {"name": "late", "trials": 1, "payoffs": {"1": 0, "2": 1}}],
    "conditions": {
        "usual": {},
        "rich": {"stages": {"late": {"payoffs": {"2": 3}}}},
        "control": {"stages": {"late": {"payoffs": {}}}},
    },
}


def late_payoffs(design):
    return [design.draw(name, 0).expected[-1].tolist() for name in design.condition_names]


def test_a_condition_changes_only_the_payoffs_of_a_stage_that_it_names():
    assert late_payoffs(cogtransfer.load_design(REVERSAL)) == [[0, 1], [0, 3], [1, 0]]


def test_a_study_that_began_when_they_replaced_the_others_keeps_its_payoffs():
    stored = cogtransfer.load_design(REVERSAL).model_dump(mode="json")
    assert late_payoffs(as_first_served(parse_design(stored, "stored")))[1] == [0, 3]
    del stored["experiment"]["began_with_written_symbols"]
    served = as_first_served(parse_design(stored, "stored"))
    assert late_payoffs(served) == [[0, 1], [1, 3], [1, 0]]


def test_a_condition_changes_only_the_features_of_a_stage_that_it_names():
    design = ARMS | {
        "dimensions": {"shape": ["a", "b", "c"], "color": ["d", "e", "f"]},
        "stages": [{"trials": 30, "features": {"shape": ["a", "b"], "color": ["d", "e"]}}],
        "conditions": {"other": {"stages": {"1": {"features": {"color": ["e", "f"]}}}}},
    }
    episode = cogtransfer.load_design(design).draw("other", 0)
    assert np.unique(episode.features).tolist() == [0, 1, 4, 5]


LISTED = {"shows": [{"expected": [1, 2]}]}
PAYOFFS = {"payoffs": {"1": 0.8, "2": 0.2}}
WALK = {"sd": 1, "low": 0, "high": 9}


@pytest.mark.parametrize(
    ("fields", "ignored"),
    [
        ({"conditions": {"a": {"carry": 0}, "b": {}}}, "conditions.a.carry"),
        ({"conditions": {"a": {"carry": 0}}, "stages": [LISTED]}, "conditions.a.carry"),
        (PAYOFFS | {"stages": [LISTED]}, "payoffs"),
        ({"stages": [LISTED | PAYOFFS]}, "stages.1.payoffs"),
        (PAYOFFS | {"stages": [{"trials": 1}, LISTED | PAYOFFS]}, "stages.2.payoffs"),
        ({"drift": WALK, "stages": [LISTED]}, "drift"),
        ({"conditions": {"a": {"drift": WALK}}, "stages": [LISTED]}, "conditions.a.drift"),
        (PAYOFFS | {"reward": {"base": 4}}, "reward.base"),
        (PAYOFFS | {"reward": {"base": 50}, "stages": [{"trials": 1}, LISTED]}, "reward.base"),
        (PAYOFFS | {"reward": BINARY | {"noise_sd": 5}}, "reward.noise_sd"),
        (
            {"reward": {"noise_sd": 5}, "stages": [{"shows": [{"outcomes": [1, 2]}]}]},
            "reward.noise_sd",
        ),
        (PAYOFFS | {"draw_targets": "once"}, "draw_targets"),
        ({"stages": [{"trials": 2, "order": "blocked"}]}, "stages.1.order"),
    ],
)
def test_a_field_that_changes_no_trial_is_warned_of(fields, ignored):
    with pytest.warns(UserWarning, match=f": {ignored} has no effect") as caught:
        cogtransfer.load_design(ARMS | fields)
    assert len(caught) == 1


def test_commands_warn_of_such_a_field():
    result = cogtransfer.simulate(
        ARMS | {"stages": [LISTED], "drift": WALK}, "random", participants=1
    )
    assert any("drift has no effect" in warning for warning in result.warnings)


def test_fields_that_some_trial_uses_are_not_warned_of():
    later = {"stages": [LISTED | PAYOFFS, {"trials": 1}]}
    one_noisy = {"reward": {"noise_sd": 2}, "conditions": {"a": {}, "b": {"reward": BINARY}}}
    for design in (ARMS | later, ARMS | PAYOFFS | one_noisy, *built_in_designs()):
        assert cogtransfer.load_design(design).warnings == []
