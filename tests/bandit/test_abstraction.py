"""`abstraction` beside a slow twin, and in the limit where it is `delta`."""

from collections import defaultdict
from itertools import chain, combinations

import numpy as np
import polars as pl
import pytest
from scipy import special

import cogtransfer

CUES = "cue_border", "cue_shape", "cue_size"
SUBSETS = [*chain(*(combinations(CUES, size) for size in range(4)))]
VALUES = {"learning_rate": 0.4, "inverse_temperature": 5}


@pytest.fixture(scope="module")
def table():
    """Only the shape says which key pays."""
    random = np.random.default_rng(0)
    cues = {name: random.choice(list("abc"), 160) for name in CUES}
    choice = random.integers(1, 4, 160)
    paid = 1.0 * (np.array(list("abc"))[choice - 1] == cues["cue_shape"])
    return pl.DataFrame(cues | {"choice": choice, "reward": paid}).with_columns(
        participant=pl.lit("p"),
        n_options=3,
        block=pl.int_range(160) // 80 + 1,
        trial=pl.int_range(160) % 80 + 1,
    )


def p_choice(table, model, **values):
    return cogtransfer.replay(table, model, set=VALUES | values).table["p_choice"].to_numpy()


def twin(table, error_rate, selectivity, dimension_preference):
    for block in table.partition_by("block"):
        value, errors = defaultdict(lambda: np.zeros(3)), np.zeros(len(SUBSETS))
        for row in block.iter_rows(named=True):
            experts = [value[subset, *(row[cue] for cue in subset)] for subset in SUBSETS]
            sizes, key = np.array([*map(len, SUBSETS)]), row["choice"] - 1
            weights = special.softmax(dimension_preference * sizes - selectivity * errors)
            yield special.softmax(VALUES["inverse_temperature"] * weights @ experts)[key]
            for index, expert in enumerate(experts):
                error = row["reward"] - expert[key]
                expert[key] += VALUES["learning_rate"] * error
                errors[index] += error_rate * (error**2 - errors[index])


def test_it_follows_its_rule(table):
    values = {"error_rate": 0.2, "selectivity": 9, "dimension_preference": -0.4}
    np.testing.assert_allclose(p_choice(table, "abstraction", **values), [*twin(table, **values)])


def test_preferring_every_dimension_gives_the_delta_rule(table):
    whole = p_choice(table, "abstraction", selectivity=0, dimension_preference=100)
    np.testing.assert_allclose(whole, p_choice(table, "delta"))


def test_it_carries_the_rule_to_new_combinations_and_delta_does_not(table):
    is_new = pl.struct("block", *CUES).is_first_distinct()
    is_known = pl.col("reward").cum_sum().over("block", "cue_shape") > 3  # three earlier wins
    new_and_right = table.select(is_new & is_known & (pl.col("reward") == 1)).to_numpy()[:, 0]
    assert p_choice(table, "delta")[new_and_right] == pytest.approx(1 / 3)
    assert p_choice(table, "abstraction")[new_and_right].min() > 0.5
