"""Cues, shown outcomes, forced and unavailable options, and the models that read them."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import cogtransfer
from cogtransfer import InputError, Model, Parameter
from cogtransfer.bandit import Task, Trial
from cogtransfer.bandit.family import FAMILY

OPTIONS, N_FIELDS = 3, len(Trial._fields)
OUTCOMES = [f"outcome{option + 1}" for option in range(OPTIONS)]


def mixed_table(seed, trials=60):
    """Made-up choices on trials of every kind, with all outcomes written down, shown or not."""
    random, rows = np.random.default_rng(seed), []
    for trial in range(trials):
        offered = np.sort(random.permutation(OPTIONS)[: random.integers(2, OPTIONS + 1)])
        choice, outcomes = random.choice(offered), random.integers(0, 3, OPTIONS).astype(float)
        symbols = random.permutation(["a", "b", "c", "d"])[:OPTIONS]
        rows.append(
            {
                "participant": "p",
                "block": 1 + 2 * trial // trials,
                "stage": 1 + 4 * trial // trials % 2,
                "trial": trial + 1,
                "cue_room": random.choice(["hall", "attic", "shed"]),
                "cue_tone": random.choice(["high", "low"]),
                **{f"option{k + 1}_symbol": symbol for k, symbol in enumerate(symbols)},
                "available": " ".join(map(str, offered + 1)),
                "forced": int(random.random() < 0.2),
                "outcomes_shown": random.choice(["chosen", "all", "none"]),
                "choice": choice + 1,
                "reward": outcomes[choice],
                **dict(zip(OUTCOMES, outcomes, strict=True)),
            }
        )
    return pl.DataFrame(rows)


def seen(row):
    """The outcomes that a row's person saw, by option."""
    options = {"none": [], "chosen": [row["choice"]], "all": row["available"].split()}
    return {int(k) - 1: row[f"outcome{k}"] for k in options[row["outcomes_shown"]]}


def with_other_hidden_outcomes(table, seed):
    random, rows = np.random.default_rng(seed), table.to_dicts()
    for row in rows:
        for option in set(range(OPTIONS)) - set(seen(row)):
            row[OUTCOMES[option]] = 1000 * random.normal()
        row["reward"] = row[f"outcome{row['choice']}"]
    return pl.DataFrame(rows)


def p_choice(table, model, **settings):
    return cogtransfer.replay(table, model, set=settings).table["p_choice"].to_numpy()


@pytest.mark.slow
@pytest.mark.parametrize("model", FAMILY.named_models)
def test_an_outcome_that_was_not_shown_changes_nothing(model):
    for seed in range(4):
        table = mixed_table(seed)
        own = p_choice(table, model)
        assert np.isnan(own).tolist() == (table["forced"] == 1).to_list()
        np.testing.assert_array_equal(own, p_choice(with_other_hidden_outcomes(table, seed), model))


@pytest.mark.parametrize("model", FAMILY.named_models)
def test_a_forced_choice_is_learned_from_and_not_scored(model):
    table = mixed_table(5)
    is_free = (table["forced"] == 0).to_numpy()
    forced, all_free = p_choice(table, model), p_choice(table.drop("forced"), model)
    np.testing.assert_array_equal(forced[is_free], all_free[is_free])


def test_a_fit_counts_only_free_choices_and_ignores_hidden_outcomes():
    table = mixed_table(6)
    fits = cogtransfer.fit(table, ["random", "delta"], method="map")["fits"]
    free = table.filter(forced=0)["available"].str.split(" ").list.len()
    assert fits["n_choices"].to_list() == [len(free)] * 2
    assert fits["log_likelihood"][0] == pytest.approx(-free.log().sum())
    replayed = cogtransfer.replay(table, "delta", parameters=fits).table
    assert replayed["p_choice"].log().sum() == pytest.approx(fits["log_likelihood"][1])
    other = cogtransfer.fit(with_other_hidden_outcomes(table, 0), ["random", "delta"], method="map")
    assert other["fits"].equals(fits)


def chance_of(row, values, inverse_temperature):
    offered = [int(k) - 1 for k in row["available"].split()]
    weights = {option: math.exp(inverse_temperature * values[option]) for option in offered}
    return weights[row["choice"] - 1] / sum(weights.values())


def slow_range(table, range_rate):
    """With a rate of 0, it is the delta rule."""
    for block in table.partition_by("block"):
        value, top, low = (defaultdict(float) for _ in range(3))
        for row in block.to_dicts():
            cues = row["cue_room"], row["cue_tone"]
            keys = [(cues, row[f"option{k + 1}_symbol"]) for k in range(OPTIONS)]
            pair = frozenset(keys[int(k) - 1] for k in row["available"].split())
            p, chosen_error = chance_of(row, [value[key] for key in keys], 2), math.nan
            top[pair] += range_rate * (max([top[pair], *seen(row).values()]) - top[pair])
            low[pair] += range_rate * (min([low[pair], *seen(row).values()]) - low[pair])
            for option, outcome in seen(row).items():
                error = (outcome - low[pair]) / (1 + top[pair] - low[pair]) - value[keys[option]]
                value[keys[option]] += error * (0.4 if option + 1 == row["choice"] else 0.2)
                chosen_error = error if option + 1 == row["choice"] else chosen_error
            yield p, chosen_error


@pytest.mark.parametrize(("model", "extra"), [("delta", {}), ("range", {"range_rate": 0.6})])
@pytest.mark.parametrize("shift", [0, -1, -10], ids=["gains", "gains and losses", "losses"])
def test_delta_and_range_follow_their_rules(model, extra, shift):
    table = mixed_table(7, 200).drop("forced").with_columns(pl.col("^(reward|outcome.)$") + shift)
    settings = {"learning_rate": 0.4, "unchosen_rate": 0.2, "inverse_temperature": 2} | extra
    ours = cogtransfer.replay(table, model, set=settings).table["p_choice", "prediction_error"]
    np.testing.assert_allclose(ours.to_numpy(), [*slow_range(table, extra.get("range_rate", 0))])


def likeliest(belief):
    return max(belief, key=lambda own: round(belief[own], 10))


def slow_task_sets(table, rate, inverse_temperature, concentration):
    experts = {"cue_room": "cue_tone", "cue_tone": "cue_room"}  # the context, and the stimulus
    evidence = dict.fromkeys(experts, 1.0)
    for block in table.partition_by("block"):
        beliefs, chance = {name: {} for name in experts}, defaultdict(lambda: 1 / OPTIONS)
        for row in block.to_dicts():
            p, total = 0.0, sum(evidence.values())
            for name, stimulus in experts.items():
                met, context = beliefs[name], row[name]
                if context not in met:
                    prior = {own: sum(each.get(own, 0) for each in met.values()) for own in met}
                    prior[context] = concentration
                    met[context] = {own: prior[own] / sum(prior.values()) for own in prior}
                belief, weight = met[context], evidence[name] / total
                symbols = [row[f"option{k + 1}_symbol"] for k in range(OPTIONS)]
                keys = {
                    own: [(name, own, row[stimulus], each) for each in symbols] for own in belief
                }
                values = [chance[key] for key in keys[likeliest(belief)]]
                p += weight * chance_of(row, values, inverse_temperature)
                if seen(row):
                    won, key = (
                        row["reward"] > 0,
                        {own: keys[own][row["choice"] - 1] for own in belief},
                    )
                    for own in belief:
                        belief[own] *= (chance[key[own]] if won else 1 - chance[key[own]]) + 1e-6
                    likelihood = sum(belief.values())
                    evidence[name] *= likelihood
                    for own in belief:
                        belief[own] /= likelihood
                    learner = key[likeliest(belief)]
                    chance[learner] += rate * (won - chance[learner])
            yield p


def test_task_sets_follows_its_rule():
    table = mixed_table(8, 200).drop("forced")
    ours = p_choice(table, "task-sets", learning_rate=0.4, inverse_temperature=5, concentration=0.7)
    np.testing.assert_allclose(ours, [*slow_task_sets(table, 0.4, 5, 0.7)])


@pytest.mark.slow
def test_task_sets_transfer_both_ways_and_the_delta_rule_neither():
    sizes = cogtransfer.power("task-sets", ["task-sets", "delta"])["sample_sizes"]
    assert sizes["contrast"].to_list() == ["positive-transfer", "negative-transfer"] * 2
    assert sizes["direction"].to_list() == ["as named"] * 2 + ["unresolved"] * 2


def start(parameters, task):
    return np.zeros(task.n_stages)


def even_policy(state, parameters, trial, probabilities):
    probabilities[:] = 1 / len(trial.wholes)


def timed_policy(state, parameters, trial, probabilities):
    probabilities[0] = 1 / (1 + trial.inputs[0] / 1000)
    probabilities[1] = 1 - probabilities[0]


def learn(state, parameters, trial, choice, reward):
    pass


PLAIN = Model("plain", "bandit", [Parameter("unused", 0.5, (0, 1))], start, even_policy, learn)
SIMPLE = pl.DataFrame(
    {
        "participant": "p",
        "block": 1,
        "trial": [3, 1, 2],
        "choice": [1, 1, None],
        "reward": [1, 0, None],
    }
).with_columns(rt_ms=pl.Series([3000, 1000, None]))


def peeking_policy(state, parameters, trial, probabilities):
    probabilities[0] = 0.9 if trial.ends_stage or trial.ends_block else 0.5
    probabilities[1] = (1 - probabilities[0]) * len(trial) / N_FIELDS


def counting_learn(state, parameters, trial, choice, reward):
    return 1.0 * trial.ends_stage + 2.0 * trial.ends_block


@pytest.mark.slow
def test_only_learn_is_told_that_a_stage_ends_and_there_is_one_trial_type():
    table = pl.DataFrame(
        {"participant": "p", "block": 1, "trial": [1, 2, 3, 4], "stage": [1, 1, 2, 2]}
    ).with_columns(choice=pl.Series([1, 2, 2, 1]), reward=pl.Series([1, 0, 0, 1]))
    model = replace(PLAIN, policy=peeking_policy, learn=counting_learn, returns_error=True)
    replayed = cogtransfer.replay(table, model).table
    assert replayed["p_choice"].to_list() == [0.5] * 4
    assert replayed["prediction_error"].to_list() == [0, 1, 0, 3]


def test_a_models_own_test_needs_only_the_first_fields():
    state, probabilities = start(None, Task(10, 2, 1, 2, 2, 3)), np.zeros(2)
    even_policy(
        state, None, Trial(np.array([[0], [1]]), np.arange(2), 0, False, False), probabilities
    )
    assert (len(state), probabilities.tolist()) == (3, [0.5, 0.5])


@pytest.mark.parametrize(("kind", "remedy"), [("all", "trial.outcomes"), ("none", "NaN")])
def test_a_model_that_does_not_say_how_it_treats_such_trials_is_refused(kind, remedy):
    table = mixed_table(0).with_columns(outcomes_shown=pl.lit(kind))
    for command in (cogtransfer.fit, cogtransfer.replay):
        with pytest.raises(InputError, match=rf"{remedy}.*outcomes_shown=\['chosen', '{kind}'\]"):
            command(table, PLAIN)
    with pytest.raises(InputError, match="does not say"):
        cogtransfer.simulate("range-adaptation", PLAIN)


@pytest.mark.slow
def test_a_model_reads_the_columns_that_it_names():
    model = replace(FAMILY.named_models["random"], policy=timed_policy, inputs=["rt_ms"])
    replayed = cogtransfer.replay(SIMPLE, model).table.sort("trial")
    assert replayed["p_choice"].to_list() == [0.5, None, 0.25]
    with pytest.raises(InputError, match="missing column 'rt_ms'"):
        cogtransfer.fit(SIMPLE.drop("rt_ms"), model)
    with pytest.raises(InputError, match="cannot have outcome2"):
        cogtransfer.fit(mixed_table(0).drop("outcomes_shown"), replace(model, inputs=["outcome2"]))
    with pytest.raises(InputError, match="rt_ms"):
        cogtransfer.simulate("dimensions", model)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"available": "2 3", "choice": 1}, "was not available"),
        ({"available": "left"}, "list the available"),
        ({"available": "1 4"}, "count from 1 to 3"),
        ({"outcomes_shown": "both"}, "chosen, all or none"),
        ({"forced": 2}, "1, 0 or empty"),
        ({"outcomes_shown": "chosen", "reward": None}, "a choice with no reward"),
        ({"outcomes_shown": "all", "reward": 77.0}, "differs from the chosen"),
        (
            {
                "outcomes_shown": "all",
                "available": None,
                "choice": 1,
                "reward": 1.0,
                "outcome1": 1.0,
                "outcome2": None,
            },
            "outcome is missing",
        ),
    ],
)
def test_a_row_that_contradicts_itself_is_named(cells, message):
    rows = mixed_table(0).to_dicts()
    rows[4] |= cells
    with pytest.raises(InputError, match=f"row 5.*{message}"):
        cogtransfer.replay(pl.DataFrame(rows), "delta")


def test_cells_as_people_type_them():
    table = mixed_table(1)
    typed = table.with_columns(
        pl.col("available").str.replace_all(" ", ", "),
        pl.col("outcomes_shown").str.to_titlecase().replace("Chosen", ""),
        pl.col("forced").replace_strict({0: None, 1: "TRUE"}),
        reward=pl.when(pl.col("outcomes_shown") != "none").then("reward"),
    )
    np.testing.assert_array_equal(p_choice(typed, "delta"), p_choice(table, "delta"))


def test_held_out_pairs_put_a_models_predictions_beside_the_choices():
    table = cogtransfer.simulate("range-adaptation", "range", participants=2).table
    result = cogtransfer.fit(table, "range", holdout="stage")
    fits = result["heldout"].filter(fold="learning").select("participant", "^.*(rate|ture)$")
    trials = cogtransfer.replay(table, "range", parameters=fits).table.filter(
        pl.min_horizontal("^option._symbol$") == "s4", stage="transfer"
    )
    took_s4 = trials.select((pl.col("option1_symbol") == "s4") == (pl.col("choice") == 1))[:, 0]
    predicted = np.where(took_s4, trials["p_choice"], 1 - trials["p_choice"])
    pairs = result["pairs"].filter(fold="learning", condition="(all)", pair="s4 over s7")
    assert pairs["source"].to_list() == ["participants", "range"]
    assert pairs["mean"].to_list() == pytest.approx([took_s4.mean(), predicted.mean()])
    assert pairs["participants"].to_list() == [16, 16]


def test_an_arm_that_nobody_chose_is_known_by_its_outcomes():
    table = SIMPLE.with_columns(outcome1="reward", outcome2=0, outcome3=0)
    assert set(cogtransfer.replay(table, "random").table["p_choice"].drop_nulls()) == {1 / 3}


def test_a_draft_maps_these_columns_and_asks_before_it_drops_a_test(tmp_path):
    table = mixed_table(2).with_columns(
        reward=pl.when(pl.col("outcomes_shown") != "none").then("reward")
    )
    table.rename({"participant": "subject"}).write_csv(raw := tmp_path / "raw.csv")
    cogtransfer.import_(raw, out=tmp_path / "draft.toml")
    imported = cogtransfer.import_(raw, mapping=tmp_path / "draft.toml").table
    np.testing.assert_array_equal(p_choice(imported, "delta"), p_choice(table, "delta"))
    table.with_columns(phase="outcomes_shown").write_csv(raw)
    drafted = cogtransfer.import_(raw, out=tmp_path / "other.toml")
    assert f"{table['reward'].null_count()} responses in 'choice' would be lost" in str(drafted)
