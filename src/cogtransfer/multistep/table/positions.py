"""Work out where every action stood, from where the chosen one did.

A guess for the others would depend on the choice, and so give it away. If any order is open,
therefore, none is given.
"""

import numpy as np
import polars as pl

from cogtransfer.plugin import Integers, Table

SCREEN = "participant", "session", "state"  # within these, an order may be fixed


def read_positions(table: Table, rows: pl.DataFrame, n_options: Integers) -> Integers | None:
    """[row, action], from 0. `rows` are those of `Steps`, and `n_options` go by row."""
    n_actions = int(n_options.max())
    positions = np.tile(np.arange(n_actions, dtype=np.int8), (len(rows), 1))
    stated = table.integers("position")
    if not stated.count():
        return positions
    table.refuse(
        rows["choice"].is_not_null() & ~stated.is_between(1, pl.Series(n_options)),
        "position counts from 1 to the state's number of actions. If the state has more actions "
        "than anyone chose, add a column n_options.",
        "position",
    )
    rows = rows.with_row_index("row").with_columns(position=stated - 1, n_options=n_options)
    chosen = rows.filter(pl.col("choice") > 0, pl.col("n_options") > 1)
    if chosen["position"].has_nulls():
        return None
    if len(of_two := chosen.filter(n_options=2)):
        is_swapped = of_two["position"] != of_two["choice"] - 1
        positions[of_two["row"].filter(is_swapped).to_numpy(), :2] = 1, 0
    of_more = chosen.remove(n_options=2).group_by(SCREEN)
    for row, choices, places, count in of_more.agg(
        "row", pl.col("choice") - 1, "position", pl.max("n_options")
    )["row", "choice", "position", "n_options"].iter_rows():
        order = dict(pairs := set(zip(choices, places, strict=True)))
        if not len(pairs) == len(order) == len(set(places)):
            return None
        # Actions that were never chosen are alike to any learner, so either may stand anywhere.
        spare = iter(sorted(set(range(count)) - set(places)))
        positions[row, :count] = [order[at] if at in order else next(spare) for at in range(count)]
    return positions
