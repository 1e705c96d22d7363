"""Read what each step found, at which prices, and whether that was shown."""

from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.multistep.task import MOST_FEATURES
from cogtransfer.plugin import OUTCOMES_SHOWN, Flags, Floats, Table, read_shown, within_limit

ROUNDED = 0.005  # a reward may have been saved to the cent


class Outcomes(NamedTuple):
    """The arrays go by row. Without features, the one feature is the reward, at a price of 1."""

    features: list[str]
    found: Floats  # [row, feature]
    prices: Floats  # [row, feature]
    is_shown: Flags

    @property
    def reward(self) -> Floats:
        return np.asarray((self.found * self.prices).sum(axis=1))


def read_outcomes(table: Table, rows: pl.DataFrame, is_end: Flags) -> Outcomes:
    """`rows` are those of `Steps`, and `is_end` marks the ones that reach an end state."""
    is_answered, reward = rows["choice"].is_not_null().to_numpy(), table.numbers("reward")
    table.refuse(
        ~is_answered & reward.is_not_null().to_numpy(),
        "a reward with no choice. Fill in the choice, or empty the reward if the step was missed.",
        "reward",
    )
    is_shown, features = _is_shown(table, rows, is_answered), _feature_names(table)
    columns = []
    for name in [f"feature_{name}" for name in features] or ["reward"]:
        cells = table.numbers(name).to_numpy()
        table.refuse(
            np.isnan(cells) & is_end & is_shown,
            f"{name} is empty at the end of a trial. Fill it in, or write none under "
            "outcomes_shown if it was hidden.",
        )
        # Labs often leave the cell empty on the way, where nothing is paid.
        columns.append(np.where(np.isnan(cells) & is_answered & ~is_end, 0.0, cells))
    prices = [_prices(table, rows, f"weight_{name}") for name in features] or [np.ones(len(rows))]
    outcomes = Outcomes(features, np.column_stack(columns), np.column_stack(prices), is_shown)
    table.refuse(
        np.abs(reward.to_numpy() - outcomes.reward) > ROUNDED + 1e-6 * np.abs(outcomes.reward),
        "the reward must be the sum of each feature times its weight. Correct it, or add a feature "
        "for the rest.",
        "reward",
    )
    return outcomes


def _feature_names(table: Table) -> list[str]:
    parts = [name.partition("_") for name in table.frame.columns]
    found, priced = (
        {name for kind, _, name in parts if kind == wanted and name}
        for wanted in ("feature", "weight")
    )
    # A lone weight_kg is no price.
    names = sorted(found | priced) if found else []
    within_limit(table.source, "features", len(names), MOST_FEATURES)
    table.require([f"{kind}_{name}" for name in names for kind in ("feature", "weight")])
    if not found:
        table.require([f"feature_{name}" for name in sorted(priced) if _varies(table, name)])
    return names


def _varies(table: Table, name: str) -> bool:
    """Whether a weight changes within a person, as prices do."""
    cells = pl.DataFrame([table.text("participant"), table.labels(f"weight_{name}")]).drop_nulls()
    return cells.n_unique() > cells["participant"].n_unique()


def _prices(table: Table, rows: pl.DataFrame, column: str) -> Floats:
    """A trial's price may stand in any of its rows."""
    cells = rows.select("trial", "choice", price=table.numbers(column))
    price = cells.select(pl.col("price").drop_nulls().first().over("trial")).to_series()
    table.refuse(
        (cells["price"] != price) | (price.is_null() & cells["choice"].is_not_null()),
        f"{column} must have one value through a trial. Give each of its rows the trial's price.",
        column,
    )
    return price.to_numpy()


def _is_shown(table: Table, rows: pl.DataFrame, is_answered: Flags) -> Flags:
    shown = np.array(OUTCOMES_SHOWN)[read_shown(table)]
    differs = (shown != np.roll(shown, 1)) & ~rows["starts_trial"].to_numpy()
    table.refuse(
        is_answered & ((shown == "all") | differs),
        "outcomes_shown must be chosen or none, and the same in all of a trial's rows.",
        "outcomes_shown",
    )
    return np.asarray(shown != "none")
