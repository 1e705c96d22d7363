"""Demographics and reaction times, against cases worked by hand. All people are made up."""

import polars as pl
import pytest
from server.served import small_bandit

import cogtransfer
from cogtransfer.bandit.analysis.condition_tests import ALL


def described(design, choices, **columns):
    """Of participants p0, p1…, who made the same choices and have these columns."""
    people = pl.DataFrame(columns).with_columns(participant=pl.format("p{}", pl.row_index()))
    table = choices.filter(participant="a").drop("participant").join(people, how="cross")
    return cogtransfer.analyze(table, design, jobs=1)


def counts(result, measure):
    return dict(result["demographics"].filter(measure=measure)["level", "participants"].rows())


def test_typed_ages_are_read_or_else_counted_and_named(design, choices):
    wrong = ["1998", "-99", "0", "18-24", "65+", "18 months", "twenty"]
    result = described(design, choices, age=["20", " 25 Years", "30,0 y", "", "NA", *wrong])
    assert counts(result, "age") == {"years": 3, "(not an age)": 7, "(not given)": 2}
    assert "mean 25.00, SD 5.00, 20 to 30 (n = 3)" in str(result)
    assert all(f"'{age}' of p{index}" in str(result) for index, age in enumerate(wrong, 5))
    assert "An age of 99" in str(described(design, choices, age=[20, 99]))


def test_genders_merge_only_in_letter_case(design, choices):
    result = described(design, choices, gender=["F", "female", None, "Female ", "None"])
    assert counts(result, "gender") == {"female": 2, "F": 1, "None": 1, "(not given)": 1}


@pytest.fixture(scope="module")
def design():
    return small_bandit().model_copy(update={"blocks": 1, "contrasts": []})


@pytest.fixture(scope="module")
def choices(design):
    """Three people with nine trials each, one in each condition."""
    table = cogtransfer.simulate(design, "random", participants=1).table
    return table.with_columns(participant=pl.Series(["a"] * 9 + ["b"] * 9 + ["c"] * 9))


def test_missed_trials_codes_and_dropped_people_are_in_no_summary(design, choices):
    times = [100, 200, 300, -999, None, 0, 9000, 200, 200, *[500] * 9, *[7000] * 9]
    missed = pl.col("rt_ms").eq_missing(9000)
    table = choices.with_columns(
        rt_ms=pl.Series(times), age=pl.Series(["20", *[None] * 8, *["30"] * 9, *["70"] * 9])
    ).with_columns(pl.when(~missed).then(pl.col("choice", "reward")))
    result = cogtransfer.analyze(table.head(21), design, exclude=True)
    rows = {(row["condition"], row["stage"]): row for row in result["reaction_times"].to_dicts()}
    sd = ((220_000 + 9 * 500**2 - 5500**2 / 14) / 13) ** 0.5
    expected = (2, 14, 5500 / 14, sd, 500, 500, 350, 300 / 2**0.5)
    assert list(rows[ALL, ALL].values())[2:] == pytest.approx(expected)
    assert rows[design.condition_names[0], ALL]["mean_ms"] == 200
    assert rows[ALL, "3"]["mean_ms"] == (2 * 200 + 3 * 500) / 5
    assert "3 of 17 choices have an rt_ms that is empty, 0 or negative" in str(result)
    assert "3 with choices, 2 finished the task, 2 analyzed" in str(result)
    assert "mean 25.00, SD 7.07" in str(result)


def test_what_is_absent_or_unreadable_is_said_and_stops_nothing(design, choices):
    absent = cogtransfer.analyze(choices, design)
    assert "Reaction time: unknown" in str(absent)
    assert "Not in the data: the number recruited, age, gender." in str(absent)
    broken = choices.with_columns(rt_ms=pl.lit("slow"), age=pl.lit("#REF!"))
    warnings = " ".join(cogtransfer.analyze(broken, design).warnings)
    assert "rt_ms must be a finite number" in warnings
    assert "The age of participants is not summarised" in warnings
    assert "in seconds" in str(cogtransfer.analyze(choices.with_columns(rt_ms=0.8), design))


def test_a_table_of_people_tells_how_many_were_recruited(design, choices):
    people = pl.DataFrame({"participant": [*"dcba"], "age": [80, 40, 30, 20]})
    people = people.with_columns(status=pl.Series(["declined", *["finished"] * 3]))
    said = str(cogtransfer.analyze(choices, design, people=people))
    assert "4 recruited, 3 with choices" in said
    assert "3 finished, 1 declined" in said
    assert "mean 30.00, SD 10.00, 20 to 40 (n = 3)" in said


def test_a_table_of_people_that_lacks_some_or_disagrees_with_itself(design, choices):
    people = pl.DataFrame({"participant": ["a", "b", "b", "other"], "age": [20, 25, 52, 80]})
    result = cogtransfer.analyze(choices, design, people=people)
    assert result["demographics"].filter(level="years")["participants", "mean"].row(0) == (1, 20)
    assert "Not in the data: the number recruited, gender." in result.findings
    assert "lacks 1 of the participants: c." in str(result)
    assert "'25 / 52' of b" in str(result)
    with pytest.raises(cogtransfer.InputError, match="has none of the participants"):
        cogtransfer.analyze(choices, design, people=people.tail(1))
    with pytest.raises(cogtransfer.InputError, match="--mark-notes needs a column took_notes"):
        cogtransfer.analyze(choices, design, mark_notes=True)
