"""The chance that a two-sided t test of a contrast finds it.

Simulation gives each contrast's mean and variance, and the noncentral t distribution then gives
the power at every sample size. With several conditions, the test is Welch's.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import special

from cogtransfer.core.arrays import Floats
from cogtransfer.core.choice_rules import guesser
from cogtransfer.core.designs.contrasts import RESOLVED, Chance
from cogtransfer.core.designs.design import Design
from cogtransfer.core.messages import Detail
from cogtransfer.core.model import Model
from cogtransfer.core.running.runner import Runner
from cogtransfer.core.running.simulation import guess_many, measure_many, trouble_in
from cogtransfer.inference.wording import beside_chance
from cogtransfer.planning.effects import Z_95, allocate, contrast_scores, mixture, moments

USUAL_SAMPLES = (20, 40, 60, 80, 120, 160, 240)
LARGEST_SAMPLE = 100_000
MOST_MODELS = 2  # in a headline
ROUNDING = 1e-12  # a smaller effect, or standard error, is 0
WIDEST_DOUBT = 0.1  # in the power of an unresolved effect, beyond which none is given


class Effect(NamedTuple):
    """One contrast under one model."""

    size: float
    variance: Floats  # [condition]: between participants
    pool: int  # the simulated participants of each condition behind these
    against: float | None = None  # the value that the size is measured from, if one is declared
    chance: Chance = Chance()  # what it is measured from otherwise

    @property
    def error(self) -> float:
        """The Monte Carlo standard error of the size."""
        of_chance = self.chance.error if self.against is None else 0
        return float(np.sqrt(self.variance.sum() / self.pool + of_chance**2))

    @property
    def is_resolved(self) -> bool:
        """An effect that the pool cannot tell from 0 may well be 0."""
        return abs(self.size) > max(RESOLVED * self.error, ROUNDING)

    @property
    def direction(self) -> str:
        """Which way the effect goes. A contrast's name says that plus cells score higher."""
        if not self.is_resolved:
            return "unresolved"
        if self.against is not None:  # its name need not say which side is expected
            return "above" if self.size > 0 else "below"
        return "as named" if self.size > 0 else "opposite"

    def sizes(self) -> tuple[float, float, float]:
        """The absolute size, and its 95% interval, which allows for the error of the SD too."""
        margin = Z_95 * np.hypot(self.error, self.size / np.sqrt(2 * self.pool))
        least = max(abs(self.size) - margin, 0.0) if self.is_resolved else 0.0
        return abs(self.size), least, abs(self.size) + margin


Effects = Mapping[tuple[str, str], Effect]  # by the names of the model and the contrast


def predict(
    design: Design, models: Sequence[Model], guessing: float, pool: int, seed: int, runner: Runner
) -> tuple[Effects, list[str]]:
    """Each model's effects, if a share of people guess instead, and the simulation's warnings."""
    agents = [*models, guesser(design.family)] if guessing else models
    measured = measure_many(runner, [design], agents, pool, seed)[0]
    predicted = [moments(scores) for scores in contrast_scores(design, measured)]
    guessed = guess_many(runner, design, pool)
    weights = np.array([design.contrast_weights(name) for name in design.condition_names])
    chances = [Chance.of(guessed, contrast) for contrast in weights.swapaxes(0, 1)]
    effects = {}
    for model, unmixed in zip(models, predicted, strict=False):
        mixed = mixture(unmixed, predicted[-1], guessing)
        for index, name in enumerate(design.contrast_names):
            against, chance = design.baselines[index], chances[index]
            size = float(mixed.effect[index]) - (chance.value if against is None else against)
            effects[model.name, name] = Effect(
                size, mixed.variance[:, index], pool, against, chance
            )
    return effects, trouble_in(measured)


def samples_to_try(design: Design, given: int | Sequence[int] | None) -> list[int]:
    """The given sample sizes in order, or else the usual ones."""
    usual = [max(size, fewest_participants(design)) for size in USUAL_SAMPLES]
    return np.unique(usual if given is None else given).astype(int).tolist() or usual


def fewest_participants(design: Design) -> int:
    """The test needs two people in each condition."""
    return int(np.ceil(2 / design.shares().min()))


def power_at(
    design: Design, sizes: Sequence[float], variance: Floats, participants: int, level: float
) -> Floats:
    """The power for each of the effect sizes."""
    counts = allocate(design, participants).clip(min=2)
    parts = variance / counts
    if parts.sum() < ROUNDING**2:  # everyone scores the same
        return np.greater(sizes, ROUNDING).astype(np.float64)
    freedom = parts.sum() ** 2 / (parts**2 / (counts - 1)).sum()
    critical = special.stdtrit(freedom, 1 - level / 2)
    noncentrality = np.divide(sizes, np.sqrt(parts.sum()))
    # SciPy gives NaN far out in a tail, where the probability is 0.
    below_lower = np.nan_to_num(special.nctdtr(freedom, noncentrality, -critical))
    below_upper = np.nan_to_num(special.nctdtr(freedom, noncentrality, critical))
    return np.asarray(1 - below_upper + below_lower)


def power_interval(
    design: Design, effect: Effect, participants: int, level: float
) -> tuple[float, float, float]:
    """The power and its 95% interval. The power is NaN where the pool's noise would decide it."""
    power, low, high = power_at(design, effect.sizes(), effect.variance, participants, level)
    return power if effect.is_resolved or high - low <= WIDEST_DOUBT else np.nan, low, high


def participants_needed(
    design: Design, effect: Effect, wanted: float, level: float
) -> list[int | None]:
    """The smallest sample with this power, and its interval. None where no size would do."""

    def smallest(size: float) -> int | None:
        def power(participants: int) -> float:
            return float(power_at(design, [size], effect.variance, participants, level)[0])

        samples = range(fewest_participants(design), LARGEST_SAMPLE + 1)
        place = bisect_left(samples, wanted, key=power)
        return samples[place] if place < len(samples) else None

    size, low, high = effect.sizes()
    if not effect.is_resolved:
        return [None, smallest(high), None]
    return [smallest(size), smallest(high), smallest(low)]


def power_tables(
    design: Design, effects: Effects, samples: Sequence[int], level: float
) -> dict[str, pl.DataFrame]:
    powers, needs = [], []
    for names, effect in effects.items():
        for size in samples:
            power = power_interval(design, effect, size, level)
            powers.append((*names, size, *power, effect.direction))
        for_80 = participants_needed(design, effect, 0.80, level)
        for_95 = participants_needed(design, effect, 0.95, level)
        needs.append((*names, effect.size, effect.error, *for_80, *for_95, effect.direction))
    power_columns = ["model", "contrast", "participants", "power", "low", "high", "direction"]
    counts = {f"for_{aim}{end}": pl.Int64 for aim in (80, 95) for end in ("", "_low", "_high")}
    need_columns = ["model", "contrast", "effect", "effect_se", *counts, "direction"]
    needed = pl.DataFrame(needs, need_columns, schema_overrides=counts, orient="row")
    needed = needed.with_columns(
        chance=pl.Series([effect.chance.value for effect in effects.values()])
    )
    against = pl.Series("against", [effect.against for effect in effects.values()], pl.Float64)
    return {
        "power": pl.DataFrame(powers, power_columns, orient="row").fill_nan(None),
        "sample_sizes": needed.insert_column(2, against) if against.count() else needed,
    }


def findings(design: Design, needed: pl.DataFrame) -> list[str]:
    findings = [line for rows in needed.partition_by("contrast") for line in _sentences(rows)]
    lines = ["Brackets are 95% Monte Carlo intervals, which a larger --pool narrows."]
    fewest = fewest_participants(design)
    if len(design.condition_names) > 1 and fewest in needed["for_80"]:
        group = "order of conditions" if design.is_within else "condition"
        lines.append(f"No sample is below {fewest}, as the test needs two people in each {group}.")
    if "unresolved" in needed["direction"]:
        lines.append(
            "An effect within three standard errors of 0 may be 0, or only small. It has no sample "
            "size, and its power is blank wherever that doubt matters."
        )
    return [*findings, *map(Detail, lines)]


def _sentences(rows: pl.DataFrame) -> list[str]:
    """On one contrast. With several models, a summary comes before the sentence on them all."""
    name, count = rows["contrast"][0], len(rows)
    whole = f"{name}: {'; '.join(map(_clause, rows.iter_rows(named=True)))}."
    whole += beside_chance(rows.with_columns(mean="effect").row(0, named=True))
    if count <= MOST_MODELS:
        return [whole]
    parts = []
    for (direction,), alike in rows.group_by("direction", maintain_order=True):
        sizes = [
            f"{size:,}" if size else f"over {LARGEST_SAMPLE:,}"
            for size in alike["for_80"].sort(nulls_last=True)
        ]
        span = " to ".join(dict.fromkeys([sizes[0], sizes[-1]]))
        way = {"as named": "", "opposite": ", with the opposite effect"}.get(
            direction, f", {direction} the tested value"
        )
        said = (
            "no effect that the pool can tell"
            if direction == "unresolved"
            else f"{span} people for 80% power{way}"
        )
        parts.append(f"under {len(alike)} of {count} models, {said}")
    return [f"{name}: {'; '.join(parts)}.", Detail(whole)]


def _clause(row: Mapping[str, Any]) -> str:
    """One model's part of the sentence about a contrast."""

    def people(column: str) -> str:
        size, low, high = (
            f"{count:,}" if count else f"over {LARGEST_SAMPLE:,}"
            for count in (row[column], row[f"{column}_low"], row[f"{column}_high"])
        )
        return f"{size} [{low}, {high}]" if row[column] else size

    model, size, error = row["model"], row["effect"], row["effect_se"]
    against = row.get("against")
    if row["direction"] == "unresolved" and against is not None:
        return (
            f"{model} predicts a value that the pool cannot tell from {against:g} "
            f"({against + size:.3f}, standard error {error:.3f})"
        )
    if row["direction"] == "unresolved":
        return (
            f"{model} predicts no effect that the pool can tell from 0 "
            f"({size:+.3f}, standard error {error:.3f})"
        )
    needs = f"needs {people('for_80')} people for 80% power, and {people('for_95')} for 95%"
    if against is not None:
        return f"{model} ({against + size:.3f}, {row['direction']} {against:g}) {needs}"
    if row["direction"] == "opposite":
        return f"{model} predicts the opposite ({size:+.3f}), and finding that {needs}"
    return f"{model} ({size:+.3f}) {needs}"
