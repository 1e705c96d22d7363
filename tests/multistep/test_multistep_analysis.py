"""What `describe` and `analyze` find in multi-step tables, and people's own trials."""

import polars as pl
import pytest

import cogtransfer

CHOICE = pl.col("choice")


@pytest.fixture(scope="module")
def two_step():
    return cogtransfer.simulate("two-step", "random", participants=12).table


def staying_by_hand(table):
    """Action 1 commonly leads to a. The rates are in the order of staying.csv."""
    trials = table.group_by("participant", "trial", maintain_order=True).agg(
        pl.first("choice", "next_state"), pl.sum("reward"), is_whole=CHOICE.count() == 2
    )
    trials = trials.with_columns(
        is_rare=(CHOICE == 1) != (pl.col("next_state") == "a"),
        stays=(CHOICE.shift(-1) == CHOICE).over("participant"),
    ).filter("is_whole", pl.col("is_whole").shift(-1).over("participant"))
    people = trials.group_by("participant", "reward", "is_rare").agg(pl.mean("stays"))
    means = people.group_by("reward", "is_rare").agg(pl.mean("stays"))
    return means.sort(-pl.col("reward"), "is_rare")["stays"].to_list()


def rates(table):
    return cogtransfer.describe(table, report=False)["staying"]["mean"][:4].to_list()


def test_staying_is_over_successive_whole_trials(two_step):
    trial, step = pl.col("trial"), pl.col("step")
    is_missed = (trial % 9 == 0) | ((trial % 11 == 0) & (step == 2))
    table = two_step.with_columns(
        pl.when(~is_missed).then(pl.col("choice", "next_state", "reward"))
    )
    expected = pytest.approx(staying_by_hand(table))
    assert rates(table) == expected
    assert rates(table.drop_nulls("choice")) == expected


@pytest.mark.parametrize(
    "is_swapped",
    [
        pl.col("participant").str.contains("[13579]$"),
        pl.col("participant") == "random-1",
        pl.col("stage") == "late",
    ],
    ids=["half the people", "one person", "one stage"],
)
def test_common_transitions_are_found_where_the_actions_are_swapped(two_step, is_swapped):
    table = two_step.remove(trial=61).with_columns(
        stage=pl.when(pl.col("trial") > 60).then(pl.lit("late")).otherwise(pl.lit("early"))
    )
    swapped = table.with_columns(
        pl.when(is_swapped).then(3 - CHOICE).otherwise(CHOICE).alias("choice")
    )
    assert rates(swapped) == pytest.approx(rates(table))


def test_a_rarely_chosen_action_is_judged_by_everyones_transitions(two_step):
    """One person takes action 2 only where it led to a."""
    first = two_step.filter(participant="random-1", step=1, choice=2)
    dropped = pl.concat([first.filter(next_state="b"), first.filter(next_state="a")[4:]])
    is_dropped = (pl.col("participant") == "random-1") & pl.col("trial").is_in([*dropped["trial"]])
    table = two_step.with_columns(
        pl.when(~is_dropped).then(pl.col("choice", "next_state", "reward"))
    )
    assert rates(table) == pytest.approx(staying_by_hand(table))


@pytest.mark.slow
def test_contrasts_agree_with_describe_where_actions_are_counterbalanced(two_step, tmp_path):
    is_swapped = pl.col("participant").str.contains("[13579]$") & (pl.col("step") == 1)
    table = two_step.with_columns(choice=pl.when(is_swapped).then(3 - CHOICE).otherwise(CHOICE))
    result = cogtransfer.analyze(table, "two-step", out=tmp_path)
    common_win, rare_win, common_loss, rare_loss = staying_by_hand(two_step)
    interaction = (common_win - rare_win - common_loss + rare_loss) / 2
    assert result["effects"]["mean"][1] == pytest.approx(interaction)
    assert result["staying"]["mean"][-1] == pytest.approx(interaction)


def test_the_change_of_first_choices_is_from_what_paid_best():
    def person(name, choices):
        return pl.DataFrame({"choice": choices, "trial": range(1, 6)}).with_columns(
            participant=pl.lit(name), stage=pl.Series(["learn"] * 4 + ["test"]), reward=CHOICE
        )

    table = pl.concat([person("p", [1, 1, 1, 2, 1]), person("q", [1, 2, 2, 2, 1])])
    table = table.with_columns(block=1, step=1, state=pl.lit("s"), next_state=CHOICE)
    result = cogtransfer.describe(table, report=False)
    assert result["first_choices"]["mean"].to_list() == [0.75, 0, -0.75]
    assert result["end_states"]["measure", "n_trials"].rows() == [("1", 2), ("2", 0)]
    edge = 0.025**0.5  # the exact limit for two of two
    assert result["end_states"]["low", "high"].to_numpy().ravel() == pytest.approx(
        [edge, 1, 0, 1 - edge]
    )


def test_the_published_rates_and_counts(shared_data):
    assert rates(shared_data / "human/kool2016.csv") == pytest.approx(
        [0.746, 0.701, 0.628, 0.684], abs=5e-4
    )
    data, people = (shared_data / f"human/tomov2021{end}.csv" for end in ("", "-people"))
    result = cogtransfer.describe(data, people=people, by=["condition", "included"], report=False)
    assert result["end_states"].filter(included="1")["n_trials"].to_list() == [
        *(3, 14, 33, 15, 18, 11, 6, 26, 6),
        *(5, 17, 8, 13, 9, 17, 9, 32, 3),
    ]


def play_again(table):
    people = table.select("participant", model=pl.lit("random")).unique()
    return cogtransfer.simulate(table, "random", parameters=people, seed=1).table


def test_own_trials_keep_each_conditions_changes():
    table = cogtransfer.simulate("revaluation", "random", participants=3).table
    names = "condition", "stage", "state", "choice", "next_state", "reward"
    design = cogtransfer.load_design("revaluation")
    possible = cogtransfer.simulate(design, "random", participants=40).table[names]
    played = play_again(table)
    assert set(played[names].rows()) <= set(possible.rows())
    assert played.filter(step=1)["state"].equals(table.filter(step=1)["state"])


def test_own_trials_fill_in_doors_that_a_person_never_opened():
    """Each person has their own order of doors, which is all that the table records."""
    table = cogtransfer.simulate("multi-task", "random", participants=4).table
    table = table.with_columns(choice="position").drop("position")
    names = "participant", "state", "choice", "next_state", "feature_a", "feature_c"
    to_s7 = (pl.col("next_state") == "s7").any().over("participant", "trial")
    played = play_again(table.remove(to_s7 & (pl.col("participant") < "random-3")))
    played = played.with_columns(participant="fitted_participant")
    assert set(played[names].rows()) == set(table[names].rows())


def test_people_who_left_at_once_change_nothing():
    table = cogtransfer.simulate("revaluation", "random", participants=3).table
    once = table.head(1).with_columns(participant=pl.lit("once"))
    never = once.with_columns(pl.when(False).then(pl.col("choice", "next_state", "reward")))
    more = pl.concat([table, once, never.with_columns(participant=pl.lit("never"))])
    found = [cogtransfer.describe(given, report=False)["first_choices"] for given in (table, more)]
    assert found[0].equals(found[1])
    assert play_again(more)["participant"].n_unique() == 10


def test_each_session_has_its_own_order_of_actions(two_step):
    number = pl.col("participant").str.extract(r"(\d+)").cast(int)
    table = two_step.with_columns(participant=(number + 1) // 2, session=number % 2)
    swapped = table.with_columns(choice=pl.when(session=1).then(3 - CHOICE).otherwise(CHOICE))
    assert rates(swapped) == pytest.approx(rates(table))


@pytest.mark.slow
def test_search_moves_trials_between_stages():
    models = ["random", "successor"]
    result = cogtransfer.search("revaluation", models, candidates=3, participants=10, report=False)
    assert len(result["candidates"]) > 1
    with pytest.raises(cogtransfer.InputError, match="moves trials between stages"):
        cogtransfer.search("two-step", models, candidates=3, participants=10)
