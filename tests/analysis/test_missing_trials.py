"""A missed trial counts the same with an empty row or with none, and blocks keep their numbers."""

import polars as pl
import pytest

import cogtransfer

DESIGN = cogtransfer.load_design("feature-transfer")
FIRST = pl.col("participant") == "frl-null-transfer-1"
BLOCK, TRIAL = pl.col("block"), pl.col("trial")


@pytest.fixture(scope="module")
def choices():
    return cogtransfer.simulate(DESIGN, "frl", participants=3).table


def emptied(table, missed):
    return table.with_columns(pl.when(~missed).then(pl.col("choice", "reward")))


def own(result, name):
    return result[name].filter(FIRST)


@pytest.mark.slow
@pytest.mark.parametrize("trial", [1, 8, 15, 16, 30, 31, 45])
@pytest.mark.parametrize("block", [1, 6])
def test_the_other_trials_stay_in_their_thirds(choices, block, trial):
    missed = FIRST & (block == BLOCK) & (trial == TRIAL)
    result = cogtransfer.analyze(choices.remove(missed), DESIGN, exclude=True)
    assert own(result, "participants")["trials", "missed", "reason"].row(0) == (270, 1, None)
    left, place = choices.filter(FIRST, ~missed, block=block), (TRIAL - 1) % 15
    for metric, inside in (("jumpstart", place < 5), ("asymptotic", place >= 10)):
        wanted = left.filter(inside).group_by("stage", maintain_order=True).agg(pl.mean("reward"))
        found = own(result, "metrics").filter(block=block, metric=metric)
        assert found["reward"].to_list() == pytest.approx(wanted["reward"].to_list())


def test_whole_stages_and_blocks_may_be_missing_without_a_stage_column(choices):
    lost = FIRST & ((BLOCK == 2) | (BLOCK == 1) & (TRIAL <= 15) | (BLOCK == 6) & (TRIAL > 36))
    result = cogtransfer.analyze(choices.remove(lost).drop("stage"), DESIGN)
    whole = own(cogtransfer.analyze(choices, DESIGN), "metrics")
    gone = (BLOCK == 2) | pl.format("{}{}", "block", "stage").is_in(["11", "63"])
    assert own(result, "metrics").equals(whole.remove(gone))
    assert result["exclusions"]["reason", "missed"].rows() == [
        ("unfinished: 261 of 270 trials", 60)
    ]


@pytest.mark.parametrize(("missed", "count"), [(FIRST, 270), (FIRST & (TRIAL % 3 > 0), 180)])
def test_someone_who_missed_most_trials_is_marked(choices, missed, count):
    result = cogtransfer.analyze(emptied(choices, missed), DESIGN)
    assert result["exclusions"]["reason"].to_list() == [f"missed {count} of 270 trials"]


def test_stages_that_were_always_shorter_are_cut_into_their_own_thirds(choices):
    short = choices.filter(TRIAL <= 42)
    result = cogtransfer.analyze(short, DESIGN)
    found = own(result, "metrics").filter(block=1, stage="3", metric="asymptotic")["reward"].item()
    assert found == pytest.approx(short.filter(FIRST, BLOCK == 1, TRIAL > 38)["reward"].mean())
    assert "stages are longer or shorter than the design's" in str(result)


@pytest.mark.slow
@pytest.mark.parametrize(("blocks", "taken_for"), [(6, "2 to 6"), (5, "1 to 5")])
def test_blocks_keep_the_tables_numbers(choices, blocks, taken_for):
    design = DESIGN.model_copy(update={"blocks": blocks})
    result = cogtransfer.analyze(choices.remove(block=1), design)
    whole = cogtransfer.analyze(choices, DESIGN)["metrics"]
    assert result["metrics"].equals(whole.remove(block=1))
    assert result["exclusions"].is_empty()
    assert f"taken for the design's {taken_for}" in str(result)


def test_sessions_follow_one_another(choices):
    split = choices.with_columns(session=(BLOCK > 3) + 1, block=(BLOCK - 1) % 3 + 1)
    whole, result = (cogtransfer.analyze(each, DESIGN) for each in (choices, split))
    assert result["effects"].equals(whole["effects"])
    numbers = own(result, "metrics")["session", "block"].unique(maintain_order=True)
    assert numbers.rows() == [(session, block) for session in "12" for block in (1, 2, 3)]


def test_one_block_has_no_block_figure_and_says_why(tmp_path):
    design = DESIGN.model_copy(update={"blocks": 1, "contrasts": []})
    data = cogtransfer.simulate(design, "frl", participants=4)
    result = cogtransfer.analyze(data, design, out=tmp_path)
    notes = result["tests"].filter(pl.col("test").str.contains("block"))["note"]
    assert notes.str.starts_with("The design has one block").all()
    assert [path.name for path in (tmp_path / "figures").iterdir()] == ["metrics.svg"]
    assert "Too few" not in result.path.read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize(
    "trial",
    [100 * BLOCK + TRIAL, TRIAL + 2, pl.int_range(pl.len()).over("participant") + 2 * BLOCK],
)
def test_a_way_of_numbering_is_no_missed_trial(trial):
    table = cogtransfer.simulate("dimensions", "frl", participants=3).table
    plain, result = (
        cogtransfer.analyze(each, "dimensions") for each in (table, table.with_columns(trial=trial))
    )
    assert result["metrics"].equals(plain["metrics"])
    assert result["participants"]["missed"].sum() == 0


def test_blocks_that_run_on_put_named_sessions_in_order(choices):
    named = choices.with_columns(
        session=pl.when(BLOCK > 3).then(pl.lit("post")).otherwise(pl.lit("pre"))
    )
    result = cogtransfer.analyze(named.sort("session", maintain_order=True), DESIGN)
    assert result["effects"].equals(cogtransfer.analyze(choices, DESIGN)["effects"])


def test_a_sessions_last_block_may_have_no_rows(choices):
    lost = FIRST & (BLOCK == 3)
    numbers = {"session": (BLOCK > 3) + 1, "block": (BLOCK - 1) % 3 + 1}
    with_rows, without = (
        cogtransfer.analyze(each.with_columns(**numbers), DESIGN)
        for each in (emptied(choices, lost), choices.remove(lost))
    )
    assert all(without[name].equals(with_rows[name]) for name in ("tests", "participants"))


CRITERION = {"family": "bandit", "blocks": 2, "options": 2}
CRITERION["stages"] = [{"shows": [{"outcomes": [1, 0]}], "trials": 10, "criterion": 3}]


def to_criterion(*blocks, has_missed_rows=True):
    """Each block is a person's choices: 1 is correct, 2 is wrong, and a dot is a miss."""
    rows = [
        ("p", block, trial, 2, *((None, None) if key == "." else (int(key), 2 - int(key))))
        for block, keys in enumerate(blocks, 1)
        for trial, key in enumerate(keys, 1)
        if has_missed_rows or key != "."
    ]
    columns = ["participant", "block", "trial", "n_options", "choice", "reward"]
    table = pl.DataFrame(rows, columns, orient="row").with_columns(correct="reward")
    return cogtransfer.analyze(table, CRITERION)


def test_misses_up_to_the_cap_are_trials_to_criterion():
    blocks = "1.........", "2111"
    lengths = to_criterion(*blocks)["metrics"].filter(metric="episodic")["trials_to_criterion"]
    assert lengths.to_list() == [10, 4]
    assert "criterion was not met" in str(to_criterion(*blocks, has_missed_rows=False).warnings)


@pytest.mark.parametrize("has_missed_rows", [True, False])
def test_a_miss_breaks_a_run_to_criterion(has_missed_rows):
    for last, has_stopped in (("11.1", True), ("1.111", False)):
        said = str(to_criterion("111", last, has_missed_rows=has_missed_rows))
        assert ("stopped within a stage" in said) == has_stopped
        assert "criterion was not met" not in said
