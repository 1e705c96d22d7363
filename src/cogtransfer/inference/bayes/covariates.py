"""Read the covariates that `--effect` names, from `--people` or from the table of choices."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from cogtransfer.core.dataset import Dataset
from cogtransfer.core.errors import require_known
from cogtransfer.core.people import natural_order, refuse_two_spellings
from cogtransfer.core.table import Table
from cogtransfer.inference.bayes.formulas import Terms, explaining_errors
from cogtransfer.inference.bayes.visits import Visits, find_visits, name_people

LABELS = ("participant", "session", "condition")  # never numbers, whatever they look like
UNKNOWN = r"(?i)^(\.|\?+|n[./]?a\.?|nan|null|undefined|missing)$"  # "none" may be a level
# Meant as a number, though perhaps not one that can be read: 1,250.5, 1 250, −3 or $40.
NUMERIC = r"^[+−-]?[$€£]?\s?(\d+([.,'’\s]\d{3})*([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?\s?[$€£]?$"
MISSING_CODES = (-9999, -999, -99, -9, 99, 999, 9999)  # as SPSS files have them
# A word of a formula that is not quoted, called, a module, an attribute or a keyword.
WORD = re.compile(r"""'[^']*'|"[^"]*"|(?<![\w.])(\w+)\b(?!\s*(?:[(.]|=[^=]))""")


def read_covariates(
    data: Dataset, people: Table | None, formulas: Mapping[str, str]
) -> tuple[pl.DataFrame, list[str]]:
    """A row for each visit, with its participant and what the formulas name; and warnings."""
    from formulaic import Formula

    visits, warnings = find_visits(data), list[str]()
    known = [*(people.frame.columns if people else ()), *data.table.frame.columns]
    text = "; ".join(formulas.values())
    with explaining_errors(text):
        needed = {
            name for formula in formulas.values() for name in Formula(formula).required_variables
        }
    # formulaic overlooks the column in center(age), and one with the name of a function.
    names = sorted(needed | {word for word in WORD.findall(text) if word.lower() in known})
    require_known("--effect", "column", map(str.lower, names), dict.fromkeys(known))
    listed = listed_rows(visits, people, warnings) if people else None
    columns = {"participant": visits.frame["participant"]}
    for name in names:
        if people and listed is not None and name.lower() in people and name.lower() != "session":
            columns[name] = read_column(people, name.lower()).gather(listed)
            by_row = people.labels(name.lower()).gather(listed).gather(visits.of_row)
            if (by_row != data.table.labels(name.lower())).any():
                warnings.append(
                    f"{name} differs between {people.source} and {data.table.source}. Its effect "
                    f"is that of the one in {people.source}."
                )
        else:
            columns[name] = _constant(data.table, visits, name.lower())
    return pl.DataFrame(columns), warnings


def incomplete(covariates: pl.DataFrame) -> dict[str, list[str]]:
    """For each covariate with empty cells, the people who lack it."""
    people = covariates["participant"]
    return {
        column.name: people.filter(column.is_null()).unique(maintain_order=True).to_list()
        for column in covariates
        if column.has_nulls()
    }


def doubts(covariates: pl.DataFrame, terms: Iterable[Terms]) -> Iterator[str]:
    """Warnings about columns that can be used, but perhaps not as they were meant."""
    products = [factors for of_parameter in terms for factors in of_parameter.factors]
    crossed = {name for factors in products if len(factors) > 1 for name in factors}
    for column in covariates.drop("participant"):
        name = column.name
        if column.dtype == pl.String:
            levels = covariates.select("participant", name).unique()[name]
            if lone := natural_order(levels.filter(levels.is_unique())):
                yield f"{name} is read as groups, and these have one person: {name_people(lone)}."
            continue
        values = column.to_numpy()
        is_code = np.isin(values, MISSING_CODES)
        if len(rest := values[~is_code]):
            reach = np.ptp(rest)
            far = is_code & ((values < rest.min() - reach) | (values > rest.max() + reach))
            if who := covariates["participant"].filter(far).unique(maintain_order=True).to_list():
                yield (
                    f"{name} is {values[far][0]:g} for {name_people(who)}, and was taken as a "
                    "number. If that stands for a missing value, empty those cells."
                )
        if name in crossed and not values.min() <= 0 <= values.max():
            yield (
                f"The terms that interact with {name} have their effects, and their priors, where "
                f"{name} is 0, far from anyone. Write center({name}), or C({name}) for groups."
            )


def listed_rows(visits: Visits, people: Table, warnings: list[str]) -> pl.Series:
    """Each visit's row in the table of people, or null."""
    people.require(["participant"])
    keys = [people.text("participant", required=True)]
    if people.labels("session").count() and visits.frame["session"].count():
        keys.append(people.labels("session", required=True))
    rows = pl.DataFrame(keys)
    people.refuse(
        rows.is_duplicated(),
        "one participant has two rows. Keep one, or give both tables a column session.",
        "participant",
    )
    unmatched = rows.join(visits.frame, rows.columns, "anti", maintain_order="left")
    if unknown := [" / ".join(row) for row in unmatched.rows()]:
        warnings.append(
            f"{people.source} lists {len(unknown):,} who have no choices: {name_people(unknown)}."
        )
    return visits.frame.join(
        rows.with_row_index("row"), rows.columns, "left", maintain_order="left"
    )["row"]


def read_column(table: Table, name: str) -> pl.Series:
    """A column as numbers if most cells are, so that one mistyped age cannot make groups."""
    labels = table.labels(name)
    if name not in LABELS:
        is_unknown = labels.str.contains(UNKNOWN).fill_null(False)
        labels = labels.set(is_unknown, None)
        if 2 * labels.str.contains(NUMERIC).sum() > (labels.str.to_lowercase() != "none").sum():
            known = table.frame.with_columns(pl.when(~is_unknown).then(name).alias(name))
            return replace(table, frame=known).numbers(name)
    refuse_two_spellings(table, name, [labels])
    return labels


def _constant(table: Table, visits: Visits, name: str) -> pl.Series:
    """Each visit's value in a column of the choices, which may not change within a visit."""
    cells = pl.DataFrame({"visit": visits.of_row, "cell": read_column(table, name)})
    first = pl.col("cell").drop_nulls().first()
    table.refuse(
        cells.select(pl.col("cell") != first.over("visit")).to_series(),
        f"{name} changes within a session, but only within a trial or on missed ones. Correct "
        "those cells, or leave it out of --effect.",
        name,
    )
    return cells.group_by("visit").agg(first).sort("visit")["cell"]
