"""One model's posterior, as tables and as a file of draws."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import xarray as xr

from cogtransfer.core.arrays import Floats
from cogtransfer.core.priors import unlink
from cogtransfer.inference.bayes.formulas import Terms
from cogtransfer.inference.bayes.left_out import marginal_log_likelihood
from cogtransfer.inference.bayes.run import PEOPLES_DRAWS, Draws
from cogtransfer.inference.bayes.sampler.group import Group
from cogtransfer.inference.bayes.sampler.likelihoods import Choices
from cogtransfer.inference.bayes.visits import Visits
from cogtransfer.inference.draws import DRAWS, diagnose, save_draws, split_r_hat

MEAN, SD, SESSION_SD, RELIABILITY = GROUP_TERMS = "mean", "sd", "session_sd", "reliability"
EFFECTS_SCHEMA: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(["model", "parameter", "term"], pl.String),
    **dict.fromkeys(
        ["mean", "low", "high", "r_hat", "ess", "ess_tail", "sd", "p_above"], pl.Float64
    ),
    **dict.fromkeys(["own_mean", "own_low", "own_high"], pl.Float64),
}
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(21)
GRID = 2001  # points between which a link is interpolated, for millions of draws


@dataclass(frozen=True)
class GroupPosterior:
    """The draws of one model's group and people, with what is needed to name them."""

    choices: Choices
    group: Group
    visits: Visits
    terms: list[Terms]  # by free parameter
    draws: Draws
    map_points: Floats  # [visit, parameter]: the estimates without the group, on the normal scale

    @cached_property
    def named(self) -> dict[tuple[str, str], Floats]:
        """[chain, draw] by parameter and term, on the normal scale."""
        named, coefficients = {}, iter(np.moveaxis(self.draws.coefficients, 2, 0))
        spreads = np.concatenate([self.draws.scales, self.draws.reliability], axis=2)
        for axis, parameter in enumerate(self.choices.model.free):
            for term in (MEAN, *self.terms[axis].names):
                named[parameter.name, term] = next(coefficients)
            for term, spread in zip(GROUP_TERMS[1:], np.moveaxis(spreads, 2, 0), strict=False):
                named[parameter.name, term] = spread[:, :, axis]
        return named

    def value(self, axis: int, linked: Any) -> Floats:
        """From the normal scale to the parameter's units."""
        space, grid = self.choices.space, np.linspace(np.min(linked), np.max(linked), GRID)
        shares = np.interp(linked, grid, [unlink(space.link[axis], point) for point in grid])
        return np.asarray(
            np.clip(space.offset[axis] + space.width[axis] * shares, *space.limits[axis])
        )

    @cached_property
    def effects(self) -> pl.DataFrame:
        """The model's rows of effects.csv."""
        rows, model = [], self.choices.model
        axes = {parameter.name: axis for axis, parameter in enumerate(model.free)}
        for (name, term), draws in self.named.items():
            row = {"model": model.name, "parameter": name, "term": term} | diagnose(draws)
            row |= _interval(draws) | {"sd": draws.std()}
            if term not in GROUP_TERMS:
                row["p_above"] = (draws > 0).mean()
            if (in_units := self._in_units(axes[name], name, term)) is not None:
                row |= {f"own_{part}": value for part, value in _interval(in_units).items()}
            rows.append(row)
        return pl.DataFrame(rows, EFFECTS_SCHEMA).fill_nan(None)

    def _in_units(self, axis: int, name: str, term: str) -> Floats | None:
        """A term's draws in the parameter's units, or None if it has no one size there.

        They are for the median person. Other terms are at their averages, but for those that this
        one takes as 0.
        """
        mean, draws = self.named[name, MEAN], self.named[name, term]
        if term == MEAN:
            return self.value(axis, mean)
        if term in (SD, SESSION_SD):
            values = self.value(axis, mean[..., None] + draws[..., None] * NODES)
            weights = WEIGHTS / WEIGHTS.sum()
            return np.asarray(np.sqrt((values - (values @ weights)[..., None]) ** 2 @ weights))
        terms = self.terms[axis]
        if term == RELIABILITY or len(terms.factors[index := terms.names.index(term)]) > 1:
            return None  # through a link, an interaction has no one size, nor even one sign
        for other in terms.at_zero(index):
            mean = mean - terms.values[:, other].mean() * self.named[name, terms.names[other]]
        column = terms.values[:, index]
        below = column.mean() if is_indicator(column) else 0.5  # from 0 to 1, or about the mean
        low, high = self.value(axis, [mean - below * draws, mean + (1 - below) * draws])
        return np.asarray(high - low)

    @cached_property
    def of_visits(self) -> Floats:
        """[chain, draw, visit, parameter]"""
        points, frame = self.draws.points, self.visits.frame
        by_session = points.reshape(*points.shape[:3], self.group.n_sessions, -1)
        return by_session[:, :, frame["person"].to_numpy(), frame["order"].to_numpy()]

    @cached_property
    def of_people(self) -> Floats:
        """[chain, draw, person, parameter]: the mean of their sessions."""
        counts = np.bincount(self.visits.frame["person"])
        return np.add.reduceat(self.of_visits, np.cumsum(counts) - counts, axis=2) / counts[:, None]

    def summarise(self, draws: Floats) -> pl.DataFrame:
        """Each parameter's estimate, SD and interval, from the people's or visits' draws."""
        columns: dict[str, Floats] = {}
        for axis, parameter in enumerate(self.choices.model.free):
            values = self.value(axis, draws[..., axis]).reshape(-1, draws.shape[2])
            low, high = np.quantile(values, [0.025, 0.975], axis=0)
            estimate = self.value(axis, draws[..., axis].mean(axis=(0, 1)))
            summaries = {"": estimate, "_sd": values.std(axis=0), "_low": low, "_high": high}
            columns |= {parameter.name + part: summary for part, summary in summaries.items()}
        return pl.DataFrame(columns)

    def r_hat_of_people(self) -> Floats:
        """Each person's highest R-hat, over their parameters."""
        return np.asarray(split_r_hat(self.of_people).max(axis=1))

    @cached_property
    def log_likelihood(self) -> Floats:
        """[chain, thinned draw, person]: of all their choices, given only the group."""
        step = max(1, self.draws.scales.shape[1] // PEOPLES_DRAWS)
        return marginal_log_likelihood(self.choices, self.group, self.draws, step)

    def save(self, path: Path) -> None:
        """Write the draws for ArviZ. People have fewer draws, and so separate groups."""
        keys = ["participant", "session"][: self.group.n_levels]
        visits = self.visits.frame.select(pl.concat_str(keys, separator=" / ", ignore_nulls=True))
        groups = defaultdict[str, xr.Dataset](xr.Dataset)

        def add(group: str, name: str, draws: Floats, axis: str, labels: list[str]) -> None:
            groups[group][name] = xr.DataArray(draws, {axis: labels}, (*DRAWS, axis))

        for axis, name in enumerate(parameter.name for parameter in self.choices.model.free):
            normal = {term: draws for (of, term), draws in self.named.items() if of == name}
            found = {term: self._in_units(axis, name, term) for term in normal}
            found |= {RELIABILITY: normal.get(RELIABILITY)}  # it has no unit
            scaled = {term: draws for term, draws in found.items() if draws is not None}
            for group, terms in (("posterior", scaled), ("unconstrained_posterior", normal)):
                add(group, name, np.dstack([*terms.values()]), f"{name}_term", list(terms))
            linked, names = self.of_visits[..., axis], visits.to_series().to_list()
            for group, draws in (
                ("people", self.value(axis, linked)),
                ("unconstrained_people", linked),
            ):
                add(group, name, draws.astype(np.float32), "participant", names)
        people = self.visits.frame["participant"].unique(maintain_order=True).to_list()
        add("log_likelihood", "marginal", self.log_likelihood, "participant", people)
        save_draws(path, groups)


def is_indicator(column: Floats) -> bool:
    return set(column) == {0, 1}


def _interval(draws: Floats) -> dict[str, float]:
    low, high = np.quantile(draws, [0.025, 0.975])
    return {"mean": float(draws.mean()), "low": float(low), "high": float(high)}
