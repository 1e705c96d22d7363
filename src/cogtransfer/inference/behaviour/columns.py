"""The columns that `--by` names, as a level for each trial."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from cogtransfer.core.errors import InputError, require_known
from cogtransfer.core.people import natural_order
from cogtransfer.core.table import Table
from cogtransfer.inference.bayes.covariates import listed_rows, read_column
from cogtransfer.inference.bayes.visits import find_visits, name_people
from cogtransfer.inference.behaviour.measures import Measures

USUAL = ("stage", "condition", "pair")
MOST_COLUMNS, MOST_LEVELS = 4, 50
MOST_NUMBERS = 12  # a column with more distinct numbers is cut into thirds
# A column with one of these names is written as by_NAME, beside the results.
TAKEN = {"participant", "model", "measure", "kind", "step", "people", "mean", "low", "high"}
TAKEN |= {"t", "z", "df", "p", "p_holm", "participants", "note", "misses"}


def read_columns(
    measures: Measures, by: str | Sequence[str] | None, people: Table | None
) -> tuple[dict[str, pl.Series], list[str]]:
    """Each column as an Enum, and warnings. With no `by`, those of USUAL that vary."""
    table, warnings = measures.data.table, list[str]()
    derived = {"stage": stages(measures)}
    if measures.pairs is not None and "pair" not in table:
        pairs = measures.pairs["pair"].str.replace(" over ", " vs ", literal=True)
        place = pl.Series(measures.spread(np.arange(len(pairs))), nan_to_null=True)
        derived["pair"] = _levels(pairs.gather(place.cast(pl.Int64)), measures)
    if not by:
        labels = {name: table.labels(name)[measures.rows] for name in USUAL}
        usual = {name: _levels(cells, measures) for name, cells in labels.items()} | derived
        return {name: cells for name, cells in usual.items() if _suits(cells)}, []
    sources = [table, people] if people else [table]
    titles = {title.lower(): name for source in sources for name, title in source.titles.items()}
    known = [*derived, *(name for source in sources for name in source.frame.columns)]
    given = [name.lower() for name in ([by] if isinstance(by, str) else by)]
    names = list(dict.fromkeys(name if name in known else titles.get(name, name) for name in given))
    require_known("--by", "column", names, dict.fromkeys(known))
    if len(names) > MOST_COLUMNS:
        raise InputError(f"--by takes at most {MOST_COLUMNS} columns, not {len(names)}.")
    columns = {}
    for name in names:
        if name in derived:
            levels = derived[name]
        elif people and name in people and name not in ("participant", "session"):
            levels = _levels(_of_people(measures, people, name, warnings), measures)
        else:
            levels = _levels(read_column(table, name)[measures.rows], measures)
        if not 0 < (count := levels.drop_nulls().n_unique()) <= MOST_LEVELS:
            raise InputError(
                f"--by {name}: it has {count:,} values, and needs from 1 to {MOST_LEVELS}. Add a "
                "column that puts the trials or people in groups."
            )
        if empty := levels.filter(measures.answered).null_count():
            warnings.append(f"{empty:,} trials have no {name}, and are in none of its cells.")
        columns[f"by_{name}" if name in TAKEN else name] = levels
    return columns, warnings


def split_method(columns: Mapping[str, pl.Series]) -> list[str]:
    """Sentences for the Methods, on how these columns split the trials."""
    sentences = [f"Trials were split by {', '.join(columns)}."] if columns else []
    levels = (level for cells in columns.values() for level in cells.drop_nulls().unique())
    if any(re.search(r"\d to -?\d", level) for level in levels):
        sentences.append(
            f"A column with over {MOST_NUMBERS} distinct numbers was cut into thirds, in which a "
            "participant counted once for each of their values."
        )
    return sentences


def stages(measures: Measures) -> pl.Series:
    names = list(measures.data.stages)
    return pl.Series(names, dtype=pl.Enum(names)).gather(measures.stage)


def _suits(levels: pl.Series) -> bool:
    return 1 < levels.drop_nulls().n_unique() <= MOST_LEVELS


def _of_people(measures: Measures, people: Table, name: str, warnings: list[str]) -> pl.Series:
    visits, table = find_visits(measures.data), measures.data.table
    listed = listed_rows(visits, people, warnings)
    cells = read_column(people, name).gather(listed)
    if lacking := visits.frame["participant"].filter(cells.is_null()).unique().sort().to_list():
        warnings.append(f"{people.source} has no {name} for {name_people(lacking)}.")
    if (people.labels(name).gather(listed).gather(visits.of_row) != table.labels(name)).any():
        warnings.append(f"{name} differs in {table.source}. The one in {people.source} was used.")
    return cells.gather(visits.of_row[measures.rows])


def _levels(cells: pl.Series, measures: Measures) -> pl.Series:
    if cells.dtype == pl.String:
        return cells.cast(pl.Enum(natural_order(cells)))
    numbers = cells.drop_nulls().unique().sort().to_numpy()
    groups = np.split(numbers, range(1, len(numbers)))
    if len(numbers) > MOST_NUMBERS:  # a person counts once for each of their values
        values = pl.DataFrame({"person": measures.person, "value": cells}).drop_nulls().unique()
        cuts = np.searchsorted(numbers, np.quantile(values["value"], [1 / 3, 2 / 3]), "right")
        groups = np.split(numbers, cuts)
    labels = {
        number: " to ".join(dict.fromkeys(f"{end:.12g}" for end in (group[0], group[-1])))
        for group in groups
        for number in group.tolist()
    }
    order = pl.Enum(list(dict.fromkeys(labels.values())))
    return cells.replace_strict(labels, default=None, return_dtype=pl.String).cast(order)
