"""The order of a table's trials is the order played, or a message says why it may not be."""

import math

import numpy as np
import polars as pl
import pytest

import cogtransfer
from cogtransfer import InputError, Model, softmax

NAMES = ["participant", "stage", "block", "trial", "choice", "reward"]


def table(*parts, names=NAMES):
    """Each part is (stage, block, first trial): two rewarded choices of one option."""
    rows = [("a", outer, block, first + n, 1, 1) for outer, block, first in parts for n in (0, 1)]
    return pl.DataFrame(rows, names, orient="row").with_columns(n_options=2)


def chances(data, model="frl"):
    result = cogtransfer.replay(data, model)
    return result.table["p_choice"].to_list(), " ".join(result.warnings)


def after(rewards):
    """FRL's chance of repeating a choice that always paid 1, at its defaults."""
    return 1 / (1 + math.exp(-4 * (1 - 0.7**rewards)))


@pytest.mark.parametrize(
    ("parts", "note"),
    [
        ([(1, 1, 1), (1, 2, 1), (2, 1, 1), (2, 2, 1)], "start anew in each stage"),
        ([("a", 1, 1), ("a", 2, 1), ("b", 1, 1), ("b", 2, 1)], "start anew in each stage"),
        ([(1, 1, 1), (1, 2, 3), (2, 1, 1), (2, 2, 3)], "start anew in each stage"),
        ([(1, 1, 1), (1, 2, 3), (2, 1, 5), (2, 2, 7)], "do not rise with the trial numbers"),
        ([(1, 3, 1), (1, 1, 3), (1, 4, 5), (1, 2, 7)], "do not rise with the trial numbers"),
    ],
)
def test_blocks_of_one_number_are_neither_joined_nor_reordered(parts, note):
    result = cogtransfer.replay(table(*parts), "frl")
    assert result.table["block"].to_list()[::2] == [block for _, block, _ in parts]
    assert result.table["p_choice"].to_list() == pytest.approx([0.5, after(1)] * 4)
    assert note in " ".join(result.warnings)


@pytest.mark.parametrize("second", [1, 3])
def test_a_block_runs_through_its_stages(second):
    found, notes = chances(table((1, 1, 1), (2, 1, second), (1, 2, 1), (2, 2, second)))
    assert found == pytest.approx([after(n) for n in range(4)] * 2)
    assert notes == ""


def test_rows_that_the_numbers_put_in_another_order_are_named():
    found, notes = chances(table((1, 1, 1), (1, 2, 1), (2, 1, 3), (2, 2, 3)))
    assert found == pytest.approx([after(n) for n in range(4)] * 2)
    assert "row 6: by its numbers, this comes before a row above it" in notes


def start_count(parameters, task):
    return np.zeros(1)


def prefer_first(count, parameters, trial, probabilities):
    probabilities[0] = count[0]
    softmax(probabilities, 1.0)


def never_forget(count, parameters, trial, choice, reward):
    count[0] += reward


@pytest.mark.slow
@pytest.mark.parametrize("sessions", [(1, 2), ("pre", "post")])
def test_a_model_starts_afresh_in_each_session(sessions):
    parts = [(session, block, 1) for session in sessions for block in (1, 2)]
    data = table(*parts, names=["participant", "session", *NAMES[2:]])
    model = Model("count", "bandit", [], start_count, prefer_first, never_forget)
    found, notes = chances(data, model)
    assert found == pytest.approx([1 / (1 + math.exp(-n)) for n in range(4)] * 2)
    assert notes == "1 participants have several sessions. Models start each afresh."


def test_a_half_filled_session_column_is_refused():
    data = table((1, 1, 1), (None, 2, 1), names=["participant", "session", *NAMES[2:]])
    with pytest.raises(InputError, match="rows 3, 4: session is empty here"):
        cogtransfer.replay(data, "frl")


@pytest.mark.parametrize("column", ["stage", "session"])
def test_real_people_whose_blocks_are_numbered_anew_keep_their_likelihood(shared_data, column):
    people = pl.read_csv(shared_data / "human" / "niv2015.csv").head(2400)
    part, block = (pl.col("block") - 1) // 10 + 1, (pl.col("block") - 1) % 10 + 1
    renumbered = people.with_columns(part.alias(column), block)
    assert chances(renumbered)[0] == chances(people)[0]


def test_grid_sessions_keep_their_order_and_their_trials_apart():
    one = cogtransfer.simulate("joint-structure", "flat", participants=1, condition="repeat").table
    trial = pl.col("trial") - 1
    two = one.with_columns(session=trial // 26 + 1, trial=trial % 26 + 1)
    found, notes = chances(two, "flat")
    assert found == chances(one, "flat")[0]
    assert "carry what they learned" in notes
