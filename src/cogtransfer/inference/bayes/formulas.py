"""Turn the formulas of `--effect` into terms, and refuse those that would mislead."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple
from warnings import catch_warnings

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats
from cogtransfer.core.errors import InputError, require_known
from cogtransfer.core.people import natural_order
from cogtransfer.inference.bayes.visits import name_people

MOST_TERMS = 100  # of one parameter
COLLINEAR = 1e-8  # a term that the others predict this closely follows from them
# A column, or a call such as center(age), and then any power of it or product with itself.
FACTOR = re.compile(
    r"""(?P<factor> `[^`]*` | \{[^}]*\} | \(\w+\) | [\w.]+ (?: \( (?: [^()] | \([^()]*\) )* \) )? )
    (?: \s* (?:\^|\*\*) \s* (?P<power>\d+) | \s* [*:] \s* (?P<again>(?P=factor)) (?![\w.(]) )?""",
    re.VERBOSE,
)


class Terms(NamedTuple):
    """The terms that explain one parameter, without the intercept."""

    names: list[str]
    values: Floats  # [visit, term]
    factors: Sequence[frozenset[str]] = ()  # of each term: several, in an interaction
    references: Mapping[str, str] = {}  # by term: the level that it is compared with

    def at_zero(self, index: int) -> list[int]:
        """The terms that a main effect takes as 0: its other levels, and what it interacts with."""
        tied = {
            name for factors in self.factors if factors >= self.factors[index] for name in factors
        }
        return [
            other for other, factors in enumerate(self.factors) if other != index and factors & tied
        ]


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
        _refuse_powers(f'--effect "{effect[:80]}"', right)
    return formulas


def make_terms(name: str, formula: str, covariates: pl.DataFrame) -> Terms:
    """The design matrix of one parameter's formula, with a row for each visit."""
    import pandas as pd
    from formulaic import model_matrix

    frame = pd.DataFrame(
        {
            column.name: pd.Categorical(column.to_list(), alphabetical(column))
            if column.dtype == pl.String
            else column.to_numpy()
            for column in covariates
        }
    )
    where = f'--effect "{name} ~ {formula}"'
    for column in covariates.drop("participant"):
        if column.name in formula and column.n_unique() == 1:
            raise InputError(f"{where}: everyone has the same {column.name}. Leave it out.")
    with explaining_errors(formula):
        count = _count_at_least(formula, frame)
    _refuse_many(where, count)
    with explaining_errors(formula):
        matrix = model_matrix(formula, frame, na_action="ignore", context={})
        names, values = [*matrix.columns], np.asarray(matrix, np.float64)
    _refuse_many(where, len(names))
    if "Intercept" not in names:
        raise InputError(f"{where}: keep the intercept, which is the mean.")
    if wrong := covariates["participant"].filter(np.any(~np.isfinite(values), axis=1)).to_list():
        raise InputError(f"{where} gives no number for {name_people(wrong)}. Check their values.")
    refuse_collinear(where, names, values)
    factors = [
        frozenset(map(str, term.factors))
        for term, columns in matrix.model_spec.term_indices.items()
        for _ in columns
    ]
    references: dict[str, str] = {}
    for factor, state in matrix.model_spec.factor_contrasts.items():
        levels = {f"{factor}[T.{level}]": _without_decimal(level) for level in state.levels}
        if len(unnamed := levels.keys() - names) == 1:
            references |= dict.fromkeys(map(_without_decimal, levels), levels[unnamed.pop()])
    return Terms([*map(_without_decimal, names[1:])], values[:, 1:], factors[1:], references)


def alphabetical(labels: pl.Series) -> list[str]:
    """The levels, sorted whatever their case or accents, so that placebo comes before THC."""
    folded = {unicodedata.normalize("NFKD", label).casefold(): label for label in labels.unique()}
    return [folded[label] for label in natural_order(pl.Series(list(folded)))]


def _refuse_many(where: str, count: int) -> None:
    if count > MOST_TERMS:
        raise InputError(
            f"{where} has {count:,} terms or more, and may have at most {MOST_TERMS} terms. Each "
            "level of a column is a term, and so is each pair of levels in an interaction."
        )


def _without_decimal(name: object) -> str:
    """A numbered level is 2, not 2.0."""
    return re.sub(r"(?<=\d)\.0(?=\]|$)", "", str(name))


def refuse_collinear(where: str, names: list[str], values: Floats) -> None:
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
def explaining_errors(formula: str) -> Iterator[None]:
    """Turn whatever formulaic raises into a message about the user's formula."""
    from formulaic.errors import DataMismatchWarning

    # Someone outside the levels that a formula lists would count as its reference.
    strictly = catch_warnings(action="error", category=DataMismatchWarning)
    try:
        with np.errstate(all="ignore"), strictly:
            yield
    except Exception as error:  # formulaic runs the user's own expressions, which raise any kind
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f'--effect: "{formula[:200]}" cannot be worked out. {cause}') from error


def _refuse_powers(where: str, formula: str) -> None:
    """In a formula, as in R, age^2 crosses age with itself, which is just age."""
    for found in FACTOR.finditer(formula):
        factor = found["factor"]
        if found["power"] or found["again"]:
            raise InputError(
                f"{where}: in a formula, {found[0]} is just {factor}. For a power, write "
                f"I({factor}**{found['power'] or 2})."
            )
        if "^" in factor and not factor.startswith("`"):
            raise InputError(f"{where}: for a power, write {factor.replace('^', '**')}.")


def _count_at_least(formula: str, frame: Any) -> int:
    """A lower bound on the columns of the formula's matrix, from those of each factor alone."""
    from formulaic import Formula, model_matrix
    from formulaic.parser.types import Term

    terms = Formula(formula)
    widths = {
        factor: model_matrix(
            Formula([Term([factor])]), frame, na_action="ignore", output="sparse", context={}
        ).shape[1]
        for factor in {factor for term in terms for factor in term.factors}
    }
    return max([len(terms), *(math.prod(map(widths.__getitem__, term.factors)) for term in terms)])
