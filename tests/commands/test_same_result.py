"""Changes that mean nothing leave every command's result the same, or a message names them."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cogtransfer

pytestmark = pytest.mark.slow

SEEDS = range(3)
MODELS = ["frl", "cucb", "ibl"]
DESIGNS = {
    "feature-transfer": cogtransfer.load_design("feature-transfer"),
    "dimensions": cogtransfer.load_design("dimensions").model_copy(
        update={"blocks": 6, "contrasts": []}
    ),
}
AMOUNTS = pl.col("^(reward|.*_reward|outcome.)$")
NUMBERING = {
    "by block": pl.col("trial"),
    "by stage": pl.int_range(1, pl.len() + 1).over("participant", "block", "stage"),
    "by person": pl.int_range(1, pl.len() + 1).over("participant"),
}


def people(name, seed):
    return cogtransfer.simulate(DESIGNS[name], "frl", participants=2, seed=seed).table


def imported(table, folder):
    table.write_csv(folder / "raw.csv")
    columns = "".join(f'{name} = "{name}"\n' for name in table.columns)
    (folder / "mapping.toml").write_text(f"[columns]\n{columns}")
    return cogtransfer.import_(folder / "raw.csv", folder / "mapping.toml")


def results(table, design, folder, **options):
    """The numbers from each command that reads a table, and all that they warned of."""
    fitted = cogtransfer.fit(table, MODELS, **options)
    replayed = cogtransfer.replay(imported(table, folder), parameters=fitted)
    analyzed = cogtransfer.analyze(table, design, exclude=True)
    tables = {
        "fits": fitted["fits"].select("participant", "model", "^.*(likelihood|evidence)$"),
        "comparison": fitted["comparison"].select("model", "difference", "difference_se"),
        "replay": replayed.table.select("participant", "model", "p_choice").drop_nulls(),
        "kept": analyzed["participants"].select("participant", "dropped"),
        **{name: analyzed[name] for name in ("effects", "tests", "metrics")},
    }
    return tables, " ".join([*fitted.warnings, *replayed.warnings, *analyzed.warnings])


def assert_same(first, second, tolerance=1e-9):
    for name in first:
        assert_frame_equal(first[name], second[name], rel_tol=tolerance, abs_tol=tolerance)


@pytest.mark.parametrize(
    ("name", "numbering", "seed"),
    [("feature-transfer", numbering, seed) for seed, numbering in enumerate(NUMBERING)]
    + [("dimensions", "by block", seed) for seed in SEEDS],
)
def test_deleting_the_rows_of_missed_trials(name, numbering, seed, tmp_path):
    table = people(name, seed).with_columns(trial=NUMBERING[numbering])
    missed = pl.Series(np.random.default_rng(seed).random(len(table)) < 0.12)
    emptied = table.with_columns(pl.when(~missed).then(pl.col("choice", "reward")))
    options = {"holdout": "block", "folds": 2}
    with_rows, _ = results(emptied, DESIGNS[name], tmp_path, **options)
    without, _ = results(table.filter(~missed), DESIGNS[name], tmp_path, **options)
    assert_same(with_rows, without)


@pytest.mark.parametrize(("seed", "method"), [(0, "ml"), (1, "map"), (2, "hierarchical")])
def test_renaming_people(seed, method, tmp_path):
    table, design = people("feature-transfer", seed), DESIGNS["feature-transfer"]
    old = table["participant"].unique(maintain_order=True)
    new = np.random.default_rng(seed).permutation(["007", "7b", "Zoë", "p 10", "p2", "participant"])
    renamed = table.with_columns(pl.col("participant").replace(old, new))
    before, _ = results(table, design, tmp_path, method=method)
    after, _ = results(renamed, design, tmp_path, method=method)
    for name in ("fits", "replay", "kept", "metrics"):
        restored = after[name].with_columns(pl.col("participant").replace(new, old))
        after[name], before[name] = (
            frame.sort("participant", maintain_order=True) for frame in (restored, before[name])
        )
    # The group's sums come in another order, and each round's optimum is found only so exactly.
    assert_same(before, after, 0.01 if method == "hierarchical" else 1e-9)


def test_renaming_people_in_a_grid_world():
    table = cogtransfer.simulate("joint-structure", "joint", participants=2).table
    renamed = table.with_columns(pl.col("participant").str.reverse())
    fits = [
        cogtransfer.fit(frame, "flat", method="ml")["fits"]["log_likelihood"]
        for frame in (table, renamed)
    ]
    assert sorted(fits[0]) == sorted(fits[1])


def test_grid_worlds_take_any_one_amount_as_a_win():
    table = cogtransfer.simulate("joint-structure", "joint", participants=1).table
    tables = table, table.with_columns(pl.col("reward") * 100)
    one, other = (cogtransfer.replay(table, "joint").table["p_choice"] for table in tables)
    assert one.equals(other)


def marred(win, wild, count):
    table = people("dimensions", 0).with_columns(AMOUNTS * win)
    return table, table.with_columns(table["reward"].clone().scatter(range(4, 4 + count), wild))


def test_a_wild_reward_is_named_and_changes_nobody_else():
    clean, found = (cogtransfer.fit(table, "frl", method="map") for table in marred(1, 500, 1))
    assert found["fits"].row(1) == clean["fits"].row(1)
    assert "row 5: a reward of 500 is far from all the others" in str(found)


@pytest.mark.parametrize(("win", "count"), [(1, 1), (1, 60), (100, 1)])
def test_a_code_for_a_missing_reward_is_refused(win, count):
    with pytest.raises(cogtransfer.InputError, match=r"rows? 5.*-999.*a code for a missing value"):
        cogtransfer.fit(marred(win, -999, count)[1], "frl")
