"""People's means and differences, with intervals over people, in tables and in words."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats
from cogtransfer.inference.behaviour.cells import (
    ALL,
    ALL_PAIRS,
    CURVE,
    DIFFERENCE,
    INTERACTION,
    KINDS,
    MEAN,
    Cells,
    where,
)
from cogtransfer.inference.behaviour.measures import NAMES, REMEDIES, Measures, name_of
from cogtransfer.inference.means import ESTIMATE_SCHEMA, sum_of_means
from cogtransfer.inference.wording import counted, interval, p_value

LEVEL = 0.05
INTERVALS = (
    "Each measure was averaged within each participant and cell, and then over participants, with "
    "95% t intervals. Differences were paired where the same people were in both cells, and "
    "otherwise used Welch's interval. An interaction was a difference of two differences. Holm's "
    "correction was over the differences and interactions of one measure."
)


def estimate_cells(
    cells: Cells, values: Mapping[str, Floats], kinds: Sequence[str]
) -> pl.DataFrame:
    """A row for each measure, and each quantity of these kinds."""
    rows = []
    for measure, by_trial in values.items():
        means = cells.means(by_trial)
        for quantity in cells.quantities_of(measure, kinds):
            found = sum_of_means([scores[~np.isnan(scores)] for scores in quantity.scores(means)])
            if found.mean is not None:
                place = {"measure": measure, "kind": quantity.kind, **quantity.labels}
                rows.append(place | found._asdict())
    return cells.table(rows, ESTIMATE_SCHEMA)


def describe_people(
    measures: Measures, cells: Cells, values: Mapping[str, Floats], columns: Mapping[str, pl.Series]
) -> dict[str, pl.DataFrame]:
    """The tables of `describe`."""
    table, tests = estimate_cells(cells, values, [*KINDS, CURVE]), ["t", "df", "p"]
    unused = ["step"] if "stage" in columns else ["step", "stage"]
    p, rank = pl.col("p"), pl.col("p").rank("ordinal")
    holm = (p * (p.count() - rank + 1)).clip(upper_bound=1)
    differences = table.filter(pl.col("kind").is_in([DIFFERENCE, INTERACTION])).drop(unused)
    differences = differences.with_columns(p_holm=holm.over("measure"))
    names = pl.Series([person.name for person in measures.data.people]).gather(measures.person)
    keys = [names.alias("participant"), *(levels.alias(name) for name, levels in columns.items())]
    by_person = (
        pl.DataFrame(keys)
        .with_columns(
            pl.Series(f"mean_{name}", by_trial).fill_nan(None) for name, by_trial in values.items()
        )
        .group_by("participant", *columns, maintain_order=True)
        .mean()
    )
    return {
        "measures": table.filter(kind=MEAN).drop("kind", *unused, *tests),
        "differences": differences.with_columns(
            pl.col("p_holm").cum_max().over("measure", order_by="p")
        ),
        "curves": table.filter(kind=CURVE).drop("kind", *tests),
        "participant_means": by_person.cast({pl.Enum: pl.String}),
    }


def left_out(values: Mapping[str, Floats]) -> list[str]:
    """The remedy for each measure that the table cannot give."""
    return [
        f"Left out: {name_of(name)}. {remedy}"
        for name, remedy in REMEDIES.items()
        if name not in values
    ]


def split_by(table: pl.DataFrame, columns: Sequence[str], names: Sequence[str]) -> pl.DataFrame:
    """The rows that are split by these `names` among the `columns`, and by no other."""
    return table.filter(True, *((pl.col(name) != ALL) == (name in names) for name in columns))


def findings(tables: Mapping[str, pl.DataFrame], columns: Sequence[str]) -> Iterator[str]:
    """For each column, its first measure. Then any clear interaction, and the overall means."""
    means, differences = tables["measures"], tables["differences"]
    for name in columns:
        rows = split_by(means, columns, [name]).filter(pl.col("measure") == pl.first("measure"))
        if rows.is_empty():
            continue
        measure, is_long = rows["measure"][0], len(rows) > ALL_PAIRS
        shown = rows.sort("mean")[[0, -1]] if is_long else rows
        levels = [f"{row[name]} {interval(row)}" for row in shown.iter_rows(named=True)]
        listed = f"from {' to '.join(levels)}" if is_long else ", ".join(levels)
        gaps = split_by(differences, columns, [name]).filter(measure=measure).to_dicts()
        gap = ""
        if len(gaps) == 1:
            count = gaps[0]["participants"]
            is_subset = (rows["participants"] > count).any()
            among = f", in the {counted(count, 'participant')} with both" * is_subset
            gap = f" The difference is {interval(gaps[0])}{among}."
        yield f"{name_of(measure).capitalize()} by {name}: {listed}.{gap}"
    crossed = differences.filter(kind=INTERACTION).drop_nulls("p")
    crossed = crossed.filter(pl.col("measure") == pl.first("measure"))
    for row in crossed.sort("p").head(1).iter_rows(named=True):
        if len(crossed) > 1 and row["p_holm"] >= LEVEL:
            yield (
                f"None of the {len(crossed)} interactions in {name_of(row['measure'])} is clear, "
                "after Holm's correction."
            )
            continue
        lead, test = "The interaction", p_value(row["p"])
        if len(crossed) > 1:
            lead = f"The clearest of {len(crossed)} interactions"
            test = f"Holm's {p_value(row['p_holm'])}"
        lead += f" in {name_of(row['measure'])} ({where(row, columns)})"
        yield f"{lead}: {interval(row)}, {test}."
    usual = means.filter(pl.col("measure").is_in(list(NAMES)))
    overall = split_by(usual, columns, []).iter_rows(named=True)
    if listed := ", ".join(f"{name_of(row['measure'])} {_short(row['mean'])}" for row in overall):
        yield f"Over all trials: {listed}."


def _short(value: float) -> str:
    return (f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}").replace("-", "−")
