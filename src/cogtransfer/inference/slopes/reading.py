"""Take from `--effect` the columns that change within a session, and make slopes of them."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.dataset import Dataset
from cogtransfer.core.errors import InputError, require_known
from cogtransfer.core.inputs import level_name
from cogtransfer.core.model import Model
from cogtransfer.core.slopes import JOIN, SUFFIXES, Slope, normal_scale, with_slope
from cogtransfer.core.table import Table
from cogtransfer.inference.bayes.covariates import MISSING_CODES, WORD, read_column
from cogtransfer.inference.bayes.formulas import alphabetical, refuse_collinear
from cogtransfer.inference.bayes.visits import find_visits
from cogtransfer.inference.slopes.leaks import gives_away

MOST_SLOPES = 20  # of one parameter. Each is one more to fit for every person
FEW_PEOPLE = 0.25  # a column that changes for a smaller share of people is taken for mistyped
MOSTLY_BETWEEN = 0.5  # of a column's variance
FAR_OUT = 10  # SDs from the mean
RESPONSE_TIMES = r"(log_?)?(rt|(reaction|response)_?time)(_m?s)?"
TERM = re.compile(
    r"""(?P<plain>\w+) | center\(\s*(?P<centred>\w+)\s*\) | C\(\s*(?P<labels>\w+)\s*
    (?: ,\s*(?:contr\.treatment|Treatment)\(\s*(?:\w+\s*=\s*)?
        ['"]?(?P<reference>[^'"]+?)['"]?\s*\)\s* )? \)""",
    re.VERBOSE,
)


class Effects(NamedTuple):
    """What `--effect` asks for."""

    slopes: list[Slope]
    between: list[str]  # the formulas that are left, of columns that are constant in a session
    warnings: list[str]


def split_effects(
    given: str | Sequence[str] | None, data: Dataset, people: Table | None
) -> Effects:
    effects = Effects([], [], [])
    if not given:
        return effects
    trials = Trials(data, people)
    for effect in [given] if isinstance(given, str) else given:
        where, (left, _, right) = f'--effect "{effect[:80]}"', effect.partition("~")
        if not (left.strip() and right.strip()):
            raise InputError(
                f'{where} should read like "learning_rate ~ stage": a parameter, then ~, then the '
                "columns that explain it."
            )
        terms = _terms(right)
        within = [term for term in terms if trials.varies_in(term)]
        if not within:
            effects.between.append(effect)
            continue
        parameters = [name.strip() for name in left.split("+")]
        for term in within:
            slopes = trials.slopes_of(where, term, effects.warnings)
            effects.slopes.extend(
                slope._replace(parameter=name) for name in parameters for slope in slopes
            )
        if rest := [term for term in terms if term not in (*within, "1")]:
            effects.between.append(f"{left.strip()} ~ {' + '.join(rest)}")
    _check_slopes(trials, effects.slopes)
    return effects


def _terms(formula: str) -> list[str]:
    """Its parts between the + signs that are outside any brackets."""
    terms = [""]
    for part in formula.split("+"):
        is_open = sum(map(terms[-1].count, "([{")) > sum(map(terms[-1].count, ")]}"))
        terms += [f"{terms.pop()}+{part}" if is_open else part]
    return [term.strip() for term in terms[1:]]


def require_parameters(
    models: Sequence[Model], slopes: Sequence[Slope], between: Sequence[str], fixed: Collection[str]
) -> None:
    """`fixed` names what `--set` holds. Effects `between` people are checked again when read."""
    named = [name.strip() for effect in between for name in effect.partition("~")[0].split("+")]
    for name in [slope.parameter for slope in slopes] + named:
        if name in fixed:
            raise InputError(
                f"--set holds {name} at one value, so --effect cannot vary it. Leave one out."
            )
        sums = [
            f"{model.name} + {term.name}"
            for model in models
            for term in model.known_terms.values()
            if name in term.names
        ]
        if sums and not any(name in model.names for model in models):
            raise InputError(f'--effect: {name} belongs to a term. Add it: --model "{sums[0]}".')
    free = dict.fromkeys(parameter.name for model in models for parameter in model.free)
    require_known("--effect", "free parameter", [slope.parameter for slope in slopes], free)


def absent_slopes(models: Sequence[Model], slopes: Sequence[Slope]) -> Iterator[str]:
    for model in models:
        absent = {slope.parameter for slope in slopes if slope.name not in model.names}
        if model.free and absent:
            yield (
                f"{model.name} has no free {' or '.join(sorted(absent))}, so it is fitted and "
                "compared without those effects."
            )


def with_slopes(model: Model, slopes: Sequence[Slope]) -> Model:
    """The model with the slopes of its free parameters, apart from those that `--set` gave it."""
    free = [parameter.name for parameter in model.free]
    new = [slope for slope in slopes if slope.parameter in free and slope.name not in model.names]
    return reduce(with_slope, new, model)


def refuse_other_link(model: Model, with_priors: Model) -> None:
    """A table of parameters does not say which link a slope was fitted under."""
    varied = {effect.parameter for effect in model.effects}
    for declared, used in zip(model.parameters, with_priors.parameters, strict=True):
        if declared.name in varied and (
            normal_scale(declared.distribution) != normal_scale(used.distribution)
        ):
            raise InputError(
                f"--prior cannot change the link of {declared.name}, which varies within a "
                f"session. Keep that of {declared.distribution}."
            )


def refuse_stage_holdout(data: Dataset, slopes: Sequence[Slope]) -> None:
    """One stage's choices cannot measure a column that changes only between stages."""
    for column in dict.fromkeys(slope.column for slope in slopes):
        table = data.with_stages
        cells = pl.DataFrame({"stage": table.labels("stage"), "cell": table.labels(column)})
        if cells.drop_nulls().unique()["stage"].is_unique().all():
            raise InputError(
                f"--holdout stage fits one stage at a time, within which {column} never changes, "
                "so its effect could not be estimated. Use --holdout block."
            )


class Trials:
    """The first row of each trial that has a choice, which is where models read their inputs."""

    def __init__(self, data: Dataset, people: Table | None) -> None:
        self.data, self.people = data, people
        self.rows = np.flatnonzero(data.answered & data.starts_trial)
        self.table = data.with_stages.take(self.rows)
        self.visit = find_visits(data).of_row[self.rows]

    def is_step(self, term: str) -> bool:
        """Whether it is the step within a trial, which needs no column."""
        return self.data.family.rule.has_steps and term.lower() in ("step", "c(step)")

    def varies_in(self, term: str) -> list[str]:
        """The columns of a term that change within sessions."""
        if self.is_step(term):
            return ["step"]
        listed = self.people.frame.columns if self.people else []
        if term.isidentifier():
            require_known(
                "--effect",
                "column",
                [term.lower()],
                dict.fromkeys([*listed, *self.table.frame.columns]),
            )
        words = dict.fromkeys(word.lower() for word in WORD.findall(term))
        return [
            word
            for word in words
            if word in self.table and word not in listed and self._varies(word)
        ]

    def _varies(self, column: str) -> bool:
        cells = pl.DataFrame({"visit": self.visit, "cell": read_column(self.table, column)})
        first = pl.col("cell").drop_nulls().first().over("visit")
        changed = cells.select(pl.col("cell") != first).to_series().fill_null(False)
        names = self.data.frame["participant"].gather(self.rows)
        count, everyone = names.filter(changed).n_unique(), names.n_unique()
        if column != "stage" and count < max(FEW_PEOPLE * everyone, min(2, everyone)):
            self.table.refuse(
                changed,
                f"{column} changes within a session, but for only {count:,} of {everyone:,} "
                "people. Correct those cells, or fit only the people for whom it changes.",
                column,
            )
        return count > 0

    def slopes_of(self, where: str, term: str, warnings: list[str]) -> list[Slope]:
        """A term's slopes, of no parameter yet."""
        if self.is_step(term):
            most = np.bincount(np.cumsum(self.data.starts_trial)[self.data.answered]).max()
            return [Slope("", "step", str(step), "1") for step in range(2, most + 1)]
        if not (found := TERM.fullmatch(term)):
            raise InputError(
                f"{where}: {self.varies_in(term)[0]} changes within a session, so it must be a "
                f"term by itself. For {term[:80]}, make a column of its own. To ask whether groups "
                f'differ in a slope, add an --effect such as "learning_rate{JOIN}stage{JOIN}2 ~ '
                'group".'
            )
        column = (found["plain"] or found["centred"] or found["labels"]).lower()
        cells = read_column(self.table, column)
        if gives_away(self.data, self.rows, column, cells):
            raise InputError(
                f"{where}: {column} gives away the trial's choice or outcome, or is part of the "
                "task that the model is shown. Use a column that is known before the choice, such "
                "as the last trial's reward. For a rate that depends on the outcome, add the term "
                "asymmetry."
            )
        if JOIN in f"{column}_":
            raise InputError(f"{where}: rename {column}, with single _ between its words.")
        is_labels = found["labels"] or column == "stage" or column.startswith("cue_")
        # With empty cells, as in the last trial's reward, 0 and 1 are numbers.
        if is_labels or cells.dtype == pl.String or set(cells) == {0, 1}:
            labels = self.table.labels(column).set(cells.is_null(), None)
            return self._differences(where, labels.alias(column), found["reference"])
        warnings += self._doubts(cells.alias(column))
        numbers = cells.drop_nulls().to_numpy()
        # Rounded, so that they come back from any spreadsheet as they were.
        digits = 2 - math.floor(math.log10(numbers.std()))
        centre, scale = (round(float(value), digits) for value in (numbers.mean(), numbers.std()))
        return [Slope("", column, centre=centre, scale=scale)]

    def _differences(self, where: str, labels: pl.Series, reference: str | None) -> list[Slope]:
        column = labels.name
        self.table.refuse(
            labels.is_null(),
            f"{column} is empty on a trial with a choice. Give such trials a label of their own.",
            column,
        )
        levels = alphabetical(labels)
        if column == "stage":
            levels = [stage for stage in self.data.stages if stage in levels]
        if len(levels) > MOST_SLOPES + 1:
            raise InputError(
                f"{where}: {column} has {len(levels):,} levels, and may have {MOST_SLOPES + 1}."
            )
        named = {level_name(level): level for level in levels}
        if unclear := [level for level in levels if named.get(level_name(level) or "?") != level]:
            raise InputError(
                f"{where}: each {column} needs letters or digits of its own, to name its "
                f"parameter. Rename '{unclear[0]}'."
            )
        first = level_name(reference or levels[0])
        require_known(where, column, [first], named)
        return [Slope("", column, level, named[first]) for level in levels if level != named[first]]

    def _doubts(self, numbers: pl.Series) -> Iterator[str]:
        column, is_code = numbers.name, numbers.is_in([*map(float, MISSING_CODES)])
        if len(rest := numbers.filter(~is_code).to_numpy()):
            reach = np.ptp(rest)
            self.table.refuse(
                is_code & ~numbers.is_between(rest.min() - reach, rest.max() + reach) & (reach > 0),
                f"this looks like a code for a missing {column}. Empty those cells. If it is a "
                "real amount, put the column in another unit.",
                column,
            )
        values = numbers.drop_nulls().to_numpy()
        distances = np.abs(values - values.mean()) / values.std()
        if distances.max() > FAR_OUT:
            yield (
                f"{column} reaches {values[distances.argmax()]:,.6g}, which is "
                f"{distances.max():.0f} SDs from its mean, so a few trials can decide its slope. "
                "Empty those cells, or use its logarithm."
            )
        if re.fullmatch(RESPONSE_TIMES, column):
            yield (
                f"{column} is not known before the choice, so its slope may be a result of the "
                "choice and not a cause. The last trial's time is known."
            )
        if numbers.has_nulls():
            yield (
                f"{column} is empty on {numbers.null_count():,} of {len(numbers):,} trials, which "
                "count as being at its mean."
            )
        cells = pl.DataFrame({"visit": self.visit, "cell": numbers}).drop_nulls()
        cell = pl.col("cell")
        if (
            share := cells.select(cell.mean().over("visit").var() / cell.var()).item()
        ) > MOSTLY_BETWEEN:
            yield (
                f"{share:.0%} of the variance of {column} is between people or sessions, and its "
                "slope partly reflects those differences. For the effect within people alone, "
                "subtract each session's mean from it."
            )


def _check_slopes(trials: Trials, slopes: Sequence[Slope]) -> None:
    names = [slope.name for slope in slopes]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"--effect asks for {name} twice. Give each term once.")
        if clash := [name + suffix for suffix in SUFFIXES if name + suffix in names]:
            raise InputError(
                f"--effect: {clash[0]} would be taken for a column about {name}. Rename the column "
                "or level that it ends with."
            )
    for parameter in dict.fromkeys(slope.parameter for slope in slopes):
        its_slopes = [slope for slope in slopes if slope.parameter == parameter]
        if len(its_slopes) > MOST_SLOPES:
            raise InputError(f"--effect gives {parameter} over {MOST_SLOPES} slopes. Give fewer.")
        its_slopes = [slope for slope in its_slopes if not trials.is_step(slope.column)]
        columns = [
            trials.table.labels(slope.column) == slope.level
            if slope.level
            else read_column(trials.table, slope.column).fill_null(slope.centre) - slope.centre
            for slope in its_slopes
        ]
        matrix = np.column_stack([np.ones(len(trials.rows)), *columns])
        refuse_collinear("--effect", ["mean", *(slope.name for slope in its_slopes)], matrix)
