"""Read `--effect` and `--people`: the terms that explain each parameter, for each session."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple
from warnings import catch_warnings

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.errors import InputError, require_known
from cogtransfer.core.people import natural_order, refuse_two_spellings
from cogtransfer.core.table import Table
from cogtransfer.inference.bayes.formula_checks import MOST_TERMS, count_at_least, refuse_powers

MOST_NAMED = 20  # people, in one message
LABELS = ("participant", "session", "condition")  # never numbers, whatever they look like
UNKNOWN = r"(?i)^(\.|\?+|n[./]?a\.?|nan|null|undefined|missing)$"  # "none" may be a level
# Meant as a number, though perhaps not one that can be read: 1,250.5, 1 250, −3 or $40.
NUMERIC = r"^[+−-]?[$€£]?\s?(\d+([.,'’\s]\d{3})*([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?\s?[$€£]?$"
MISSING_CODES = (-9999, -999, -99, -9, 99, 999, 9999)  # as SPSS files have them
COLLINEAR = 1e-8
# A word of a formula that is not quoted, called, a module, an attribute or a keyword.
WORD = re.compile(r"""'[^']*'|"[^"]*"|(?<![\w.])(\w+)\b(?!\s*(?:[(.]|=[^=]))""")


class Terms(NamedTuple):
    """One parameter's, without the intercept."""

    names: list[str]
    values: Floats  # [visit, term]
    factors: Sequence[frozenset[str]] = ()  # of each term: several, in an interaction
    references: Mapping[str, str] = {}  # by term: the level that it is compared with

    def at_zero(self, index: int) -> list[int]:
        """The terms that a main effect takes as 0: its other levels, and what it interacts with."""
        tied = {name for each in self.factors if each >= self.factors[index] for name in each}
        return [other for other, each in enumerate(self.factors) if other != index and each & tied]


class Visits(NamedTuple):
    """A visit is one session of one person."""

    frame: pl.DataFrame  # participant and session; `person` and `order` count from 0
    of_row: Integers


def find_visits(data: Dataset) -> Visits:
    person = np.repeat(np.arange(len(data.people)), [len(each.answered) for each in data.people])
    names = pl.Series([each.name for each in data.people]).gather(person)
    rows = pl.DataFrame(
        {"participant": names, "person": person, "session": data.table.labels("session")}
    )
    visits = rows.unique(maintain_order=True).with_row_index("visit")
    of_row = rows.join(visits, rows.columns, nulls_equal=True, maintain_order="left")["visit"]
    frame = visits.drop("visit").with_columns(order=pl.int_range(pl.len()).over("person"))
    return Visits(frame, of_row.to_numpy().astype(np.int64))


def read_formulas(effects: Sequence[str], free: Sequence[str]) -> dict[str, str]:
    """The right side of each parameter's formula."""
    formulas: dict[str, str] = {}
    for effect in effects:
        left, tilde, right = effect.partition("~")
        if not (tilde and right.strip()):
            raise InputError(
                f'--effect "{effect[:80]}" should read like "learning_rate ~ group + age".'
            )
        for name in map(str.strip, left.split("+")):
            require_known("--effect", "free parameter", [name], free)
            if name in formulas:
                raise InputError(f"--effect names {name} twice. Join its terms with +.")
            formulas[name] = right.strip()
        refuse_powers(f'--effect "{effect[:80]}"', right)
    return formulas


def read_covariates(
    data: Dataset, people: Table | None, formulas: Mapping[str, str]
) -> tuple[pl.DataFrame, list[str]]:
    """A row for each visit, with its participant and what the formulas name; and warnings."""
    from formulaic import Formula

    visits, warnings = find_visits(data), list[str]()
    known, text = (
        [*(people.frame.columns if people else ()), *data.table.frame.columns],
        "; ".join(formulas.values()),
    )
    with _explained(text):
        needed = {name for each in formulas.values() for name in Formula(each).required_variables}
    # formulaic overlooks the column in center(age), and one with the name of a function.
    names = sorted(needed | {word for word in WORD.findall(text) if word.lower() in known})
    require_known("--effect", "column", map(str.lower, names), dict.fromkeys(known))
    listed = _rows_of(visits, people, warnings) if people else None
    columns = {"participant": visits.frame["participant"]}
    for name in names:
        if people and listed is not None and name.lower() in people and name.lower() != "session":
            columns[name] = _column(people, name.lower()).gather(listed)
            own = people.labels(name.lower()).gather(listed).gather(visits.of_row)
            if (own != data.table.labels(name.lower())).any():
                warnings.append(
                    f"{name} differs between {people.source} and {data.table.source}. Its effect "
                    f"is that of the one in {people.source}."
                )
        else:
            columns[name] = _constant(data.table, visits, name.lower())
    return pl.DataFrame(columns), warnings


def incomplete(covariates: pl.DataFrame) -> dict[str, list[str]]:
    """Who lacks each covariate."""
    lacking = {each.name: covariates["participant"].filter(each.is_null()) for each in covariates}
    return {
        name: own.unique(maintain_order=True).to_list() for name, own in lacking.items() if len(own)
    }


def doubts(covariates: pl.DataFrame, terms: Iterable[Terms]) -> Iterator[str]:
    """Warnings about columns that can be used, but perhaps not as they were meant."""
    crossed = {name for own in terms for each in own.factors if len(each) > 1 for name in each}
    for column in covariates.drop("participant"):
        name = column.name
        if column.dtype == pl.String:
            levels = covariates.select("participant", name).unique()[name]
            if lone := natural_order(levels.filter(levels.is_unique())):
                yield f"{name} is read as groups, and these have one person: {name_them(lone)}."
            continue
        values = column.to_numpy()
        is_code = np.isin(values, MISSING_CODES)
        if len(rest := values[~is_code]):
            reach = np.ptp(rest)
            far = is_code & ((values < rest.min() - reach) | (values > rest.max() + reach))
            if who := covariates["participant"].filter(far).unique(maintain_order=True).to_list():
                yield (
                    f"{name} is {values[far][0]:g} for {name_them(who)}, and was taken as a "
                    "number. If that stands for a missing value, empty those cells."
                )
        if name in crossed and not values.min() <= 0 <= values.max():
            yield (
                f"The terms that interact with {name} have their effects, and their priors, where "
                f"{name} is 0, far from anyone. Write center({name}), or C({name}) for groups."
            )


def name_them(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more


def _rows_of(visits: Visits, people: Table, warnings: list[str]) -> pl.Series:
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
            f"{people.source} lists {len(unknown):,} who have no choices: {name_them(unknown)}."
        )
    return visits.frame.join(
        rows.with_row_index("row"), rows.columns, "left", maintain_order="left"
    )["row"]


def _column(table: Table, name: str) -> pl.Series:
    """As numbers if most cells are, so that one mistyped age cannot turn ages into groups."""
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
    """A column of the choices, which has one value in each visit."""
    cells = pl.DataFrame({"visit": visits.of_row, "cell": _column(table, name)})
    first = pl.col("cell").drop_nulls().first()
    table.refuse(
        cells.select(pl.col("cell") != first.over("visit")).to_series(),
        f"{name} changes within a session, which has one set of parameters. Leave it out of "
        "--effect. To test it, write a model with a parameter for its effect, and compare that "
        "with the model without one.",
        name,
    )
    return cells.group_by("visit").agg(first).sort("visit")["cell"]


def make_terms(name: str, formula: str, covariates: pl.DataFrame) -> Terms:
    import pandas as pd
    from formulaic import model_matrix

    frame = pd.DataFrame(
        {
            each.name: pd.Categorical(each.to_list(), _alphabetical(each))
            if each.dtype == pl.String
            else each.to_numpy()
            for each in covariates
        }
    )
    where = f'--effect "{name} ~ {formula}"'
    for each in covariates.drop("participant"):
        if each.name in formula and each.n_unique() == 1:
            raise InputError(f"{where}: everyone has the same {each.name}. Leave it out.")
    with _explained(formula):
        count = count_at_least(formula, frame)
    _refuse_many(where, count)
    with _explained(formula):
        matrix = model_matrix(formula, frame, na_action="ignore", context={})
        names, values = [*matrix.columns], np.asarray(matrix, np.float64)
    _refuse_many(where, len(names))
    if "Intercept" not in names:
        raise InputError(f"{where}: keep the intercept, which is the mean.")
    if wrong := covariates["participant"].filter(np.any(~np.isfinite(values), axis=1)).to_list():
        raise InputError(f"{where} gives no number for {name_them(wrong)}. Check their values.")
    _refuse_collinear(where, names, values)
    factors = [
        frozenset(map(str, term.factors))
        for term, columns in matrix.model_spec.term_indices.items()
        for _ in columns
    ]
    references: dict[str, str] = {}
    for factor, state in matrix.model_spec.factor_contrasts.items():
        levels = {f"{factor}[T.{level}]": _whole(level) for level in state.levels}
        if len(unnamed := levels.keys() - names) == 1:
            references |= dict.fromkeys(map(_whole, levels), levels[unnamed.pop()])
    return Terms([*map(_whole, names[1:])], values[:, 1:], factors[1:], references)


def _alphabetical(labels: pl.Series) -> list[str]:
    """Whatever their letter case or accents, so that placebo comes before THC."""
    folded = {unicodedata.normalize("NFKD", label).casefold(): label for label in labels.unique()}
    return [folded[label] for label in natural_order(pl.Series(list(folded)))]


def _refuse_many(where: str, count: int) -> None:
    if count > MOST_TERMS:
        raise InputError(
            f"{where} has {count:,} terms or more, and may have at most {MOST_TERMS} terms. Each "
            "level of a column is a term, and so is each pair of levels in an interaction."
        )


def _whole(name: object) -> str:
    """A numbered level is 2, not 2.0."""
    return re.sub(r"(?<=\d)\.0(?=\]|$)", "", str(name))


def _refuse_collinear(where: str, names: list[str], values: Floats) -> None:
    standard = values / np.linalg.norm(values, axis=0).clip(1e-300)
    for last in range(1, len(names)):
        weights = np.linalg.lstsq(standard[:, :last], standard[:, last])[0]
        if np.linalg.norm(standard[:, :last] @ weights - standard[:, last]) < COLLINEAR:
            others = [names[index] for index in np.flatnonzero(np.abs(weights) > 1e-6) if index]
            cause = f"follows from {', '.join(others)}" if others else "is the same for everyone"
            raise InputError(
                f"{where}: the term {names[last]} {cause}, so the terms are collinear and their "
                "effects cannot be told apart. Leave one out."
            )


@contextmanager
def _explained(formula: str) -> Iterator[None]:
    from formulaic.errors import DataMismatchWarning

    # Someone outside the levels that a formula lists would count as its reference.
    strictly = catch_warnings(action="error", category=DataMismatchWarning)
    try:
        with np.errstate(all="ignore"), strictly:
            yield
    except Exception as error:  # formulaic runs the user's own expressions, which raise any kind
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f'--effect: "{formula[:200]}" cannot be worked out. {cause}') from error
