"""Split trials into cells, and say which means and differences of the cells are wanted."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.inference.behaviour.columns import split_method, stages
from cogtransfer.inference.behaviour.measures import Measures

ALL = "(all)"
MEAN, DIFFERENCE, INTERACTION = KINDS = "mean", "difference", "interaction"
CURVE, RISE = "curve", "rise"
MOST_CELLS = 500  # columns that cross into more are only taken one by one
ALL_PAIRS = 4  # with more levels than this, each is compared with the first
MOST_BINS = 10  # in a stage: more would be too noisy to read
WELL_ATTENDED = 0.75  # late steps that fewer people reached are mostly noise
BINS = (
    f"A learning curve had up to {MOST_BINS} bins of successive steps in each stage, as far as "
    f"{WELL_ATTENDED:.0%} of that stage's participants got."
)


class Quantity(NamedTuple):
    """A weighted sum of cells' means."""

    kind: str
    labels: dict[str, Any]  # by column: a level, or one level minus another
    groups: list[tuple[Integers, Floats]]  # cells that the same people are in, and their weights

    def scores(self, means: Floats) -> list[Floats]:
        """From [cell, …, person], each group's […, person]. It is NaN for those outside it."""
        return [np.einsum("c,c...->...", weights, means[cells]) for cells, weights in self.groups]


class Cells:
    """The cells of all trials, of each column, of their crossings, and of learning curves."""

    def __init__(
        self, measures: Measures, columns: Mapping[str, pl.Series], curves_by: Sequence[str] = ()
    ) -> None:
        self.columns, self.quantities = list(columns), list[Quantity]()
        self.method = " ".join([*split_method(columns), BINS])
        self._person, self._n_people = measures.person, len(measures.data.people)
        self._splits: list[tuple[Integers, int]] = []  # each trial's cell, and how many there are
        self._unsplit_misses: list[str] = [
            name
            for name, levels in columns.items()
            if not measures.answered.all() and not levels.filter(~measures.answered).count()
        ]
        sizes: dict[tuple[str, ...], int] = {}
        for count in sorted({0, 1, 2, len(columns)}):
            for names in combinations(columns, count):
                levels, cell = self._cross({name: columns[name] for name in names})
                parts = [size for part, size in sizes.items() if part and set(part) < set(names)]
                # If one column lies within another, as pairs do in stages, crossing adds nothing.
                if max(parts, default=0) < len(levels) <= MOST_CELLS:
                    sizes[names] = len(levels)
                    self._add(levels, cell, _contrasts(names, levels))
        stage, step = stages(measures), curve_bins(measures)
        for by in [[], *([name] for name in curves_by if name != "stage")]:
            crossed = {"stage": stage, **{name: columns[name] for name in by}, "step": step}
            levels, cell = self._cross(crossed)
            if len(levels) <= MOST_CELLS:
                self._add(levels, cell, _curves(list(crossed), levels))

    def means(self, values: Floats) -> Floats:
        """[cell, person]: the mean of the values that are not NaN, or NaN if there are none."""
        counted, parts = np.flatnonzero(~np.isnan(values)), []
        for place, size in self._splits:
            places, length = place[counted], (size + 1) * self._n_people
            with np.errstate(invalid="ignore"):
                means = np.bincount(places, values[counted], length) / np.bincount(
                    places, None, length
                )
            parts.append(means.reshape(size + 1, -1)[1:])  # the first has the trials in no cell
        return np.concatenate(parts)

    def quantities_of(self, measure: str, kinds: Sequence[str]) -> list[Quantity]:
        """Those of these kinds that mean something for this measure."""
        # A missed trial has no step, and may have no pair, so those cells would show no misses.
        barred = {"step", *self._unsplit_misses} if measure == "missed" else set()
        return [
            quantity
            for quantity in self.quantities
            if quantity.kind in kinds
            and not barred & quantity.labels.keys()
            and (measure != "first_option" or "pair" in quantity.labels)
        ]

    def table(self, rows: Sequence[Mapping[str, Any]], results: Mapping[str, Any]) -> pl.DataFrame:
        """Rows with a measure, a kind, their quantity's labels, and `results` of these types."""
        names = list(dict.fromkeys(["stage", *self.columns]))
        schema = dict.fromkeys(["measure", "kind", *names], pl.String) | {"step": pl.Float64}
        table = pl.DataFrame(rows, {**schema, **results})
        return table.with_columns(pl.nth(range(2, 2 + len(names))).fill_null(ALL)).fill_nan(None)

    def _cross(self, columns: Mapping[str, pl.Series]) -> tuple[list[tuple[Any, ...]], Integers]:
        """The combinations of levels that occur, and each trial's, from 1, or 0 if it has none."""
        if not columns:
            return [()], np.ones(len(self._person), np.int64)
        trials = pl.DataFrame({str(index): cells for index, cells in enumerate(columns.values())})
        levels = trials.drop_nulls().unique().sort(trials.columns)
        numbered = levels.with_row_index("cell", 1)
        cell = trials.join(numbered, trials.columns, "left", maintain_order="left")["cell"]
        return levels.rows(), cell.fill_null(0).cast(pl.Int64).to_numpy()

    def _add(
        self, levels: Sequence[tuple[Any, ...]], cell: Integers, wanted: Iterator["Contrast"]
    ) -> None:
        first = sum(size for _, size in self._splits)
        self._splits.append((cell * self._n_people + self._person, len(levels)))
        has_trials = np.zeros((len(levels) + 1, self._n_people))
        has_trials[cell, self._person] = 1
        shared = has_trials[1:] @ has_trials[1:].T
        # Two cells are compared within people if most of the smaller one's people are in both.
        is_paired = 2 * shared >= np.minimum.outer(shared.diagonal(), shared.diagonal())
        index = {level: number for number, level in enumerate(levels)}
        for kind, labels, weights in wanted:
            if weights.keys() <= index.keys():
                cells, factors = np.array([*map(index.get, weights)]), np.array([*weights.values()])
                linked = np.linalg.matrix_power(is_paired[np.ix_(cells, cells)], len(cells))
                members = map(np.array, dict.fromkeys(map(tuple, linked)))
                groups = [(first + cells[member], factors[member]) for member in members]
                self.quantities.append(Quantity(kind, labels, groups))


Contrast = tuple[str, dict[str, Any], dict[tuple[Any, ...], float]]  # kind, labels, weights


def where(row: Mapping[str, Any], columns: Sequence[str]) -> str:
    """A row's cell or contrast in words, as in "stage test, group patient − control"."""
    parts = [f"{name} {row[name]}" for name in columns if row[name] != ALL]
    return ", ".join(parts) or "all trials"


def _contrasts(names: Sequence[str], levels: Sequence[tuple[Any, ...]]) -> Iterator[Contrast]:
    """Each cell and, with one or two columns, the differences and differences of differences."""
    if len(names) > 2:
        yield from ((MEAN, dict(zip(names, cell, strict=True)), {cell: 1.0}) for cell in levels)
        return
    terms = []
    for column in zip(*levels, strict=True):
        found = list(dict.fromkeys(column))
        pairs = combinations(found, 2) if len(found) <= ALL_PAIRS else product(found[:1], found[1:])
        differences = [{second: 1.0, first: -1.0} for first, second in pairs]
        terms.append([{level: 1.0} for level in found] + differences)
    for chosen in product(*terms):
        weights = {
            cell: math.prod(term[level] for term, level in zip(chosen, cell, strict=True))
            for cell in product(*chosen)
        }
        labels = {name: _difference(list(term)) for name, term in zip(names, chosen, strict=True)}
        yield KINDS[sum(len(term) > 1 for term in chosen)], labels, weights


def _difference(levels: Sequence[str]) -> str:
    return " − ".join(f"({level})" if " " in level and levels[1:] else level for level in levels)


def _curves(names: Sequence[str], levels: Sequence[tuple[Any, ...]]) -> Iterator[Contrast]:
    """Each bin of each curve, and the curve's rise: its last third of bins less its first."""
    for curve in dict.fromkeys(cell[:-1] for cell in levels):
        bins = [cell for cell in levels if cell[:-1] == curve]
        yield from ((CURVE, dict(zip(names, cell, strict=True)), {cell: 1.0}) for cell in bins)
        if third := len(bins) // 3:
            late, early = bins[-third:], bins[:third]
            weights = dict.fromkeys(late, 1 / third) | dict.fromkeys(early, -1 / third)
            yield RISE, dict(zip(names, curve, strict=False)), weights


def curve_bins(measures: Measures) -> pl.Series:
    """The middle step of each trial's bin, or null."""
    steps = {"step": pl.Series(measures.spread(measures.trials.step), nan_to_null=True)}
    trials = pl.DataFrame({"person": measures.person, "stage": measures.stage, **steps})
    step = pl.col("step")
    attendance = trials.drop_nulls().group_by("stage", "step").agg(pl.n_unique("person"))
    last = step.filter(pl.col("person") >= WELL_ATTENDED * pl.max("person")).max().over("stage")
    bins = attendance.with_columns(last=last).filter(step <= pl.col("last"))
    bins = bins.with_columns(bin=(step - 1) // (pl.col("last") / MOST_BINS).ceil())
    bins = bins.select("stage", "step", middle=step.mean().over("stage", "bin"))
    return trials.join(bins, ["stage", "step"], "left", maintain_order="left")["middle"]
