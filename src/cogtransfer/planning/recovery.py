"""Simulate people with known models and parameters, and see what fitting gets back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Flags, Floats
from cogtransfer.core.designs.design import Design
from cogtransfer.core.messages import Detail, first_few
from cogtransfer.core.model import Model
from cogtransfer.core.running.simulation import Cohort, play
from cogtransfer.core.timed_models import basis_of, on_choices
from cogtransfer.core.times import NO_TIMES
from cogtransfer.inference.estimates import Method, estimate
from cogtransfer.inference.fit_warnings import no_effect
from cogtransfer.inference.fitting import Case, Fitter
from cogtransfer.inference.means import share_interval
from cogtransfer.planning.effects import Z_95, allocate
from cogtransfer.planning.own_people import OwnPeople
from cogtransfer.planning.played_cases import played_cases

RECOVERED = 0.7  # the rank correlation from which a parameter counts as recovered
TOLD_APART = 0.8  # the share of right choices from which two models count as distinct
TRADED = 0.5  # the correlation of errors from which two parameters count as trading off
UNSETTLED = "unsettled"
CONSTANT = "constant"  # everyone has the same true value, so there is no correlation
FEWEST_PEOPLE = 3  # any two lie on a line, so their correlation says nothing
ON_CHOICES = (
    "The models were compared on the choices alone, since they do not all score the same response "
    "times. There diffusion adds only a lapse, so a model is easily confused with itself without "
    "diffusion. Its parameters were recovered from choices and times."
)
MOST_WARNINGS = 5
MOST_LISTED = 3  # in a headline
TIE = 1e-9  # in log evidence

_LOW, _HIGH = pl.col("low"), pl.col("high")


class Recovery(NamedTuple):
    """The people simulated from one model, and what fitting got back."""

    model: Model
    true: Floats  # [person, free parameter]
    fitted: Floats  # likewise, under the model that made the data
    evidence: Floats  # [person, fitted model]
    warnings: list[str]  # the serious ones, of every fit
    has_effect: Flags  # [person, free parameter]

    @property
    def counted(self) -> Flags:
        """Whose estimates count. A parameter that does nothing for anyone is poor in them all."""
        return np.asarray(self.has_effect | ~self.has_effect.any(axis=0))


def recover_model(
    task: Design | OwnPeople,
    model: Model,
    rivals: Sequence[Model],
    count: int,
    fitter: Fitter,
    method: Method,
) -> Recovery:
    """Simulate `count` people from `model`, and fit them with all the `rivals`, itself included."""
    if isinstance(task, OwnPeople):
        by_rival, true = task.cases(model, rivals, count, fitter.seed)
    else:
        cases, true = simulate_cases(task, model, count, fitter.seed)
        by_rival = dict.fromkeys(rivals, cases)
        for rival in (rival for rival in rivals if rival.inputs):
            by_rival[rival] = simulate_cases(task, model, count, fitter.seed, rival)[0]
    fits, is_mixed = {}, basis_of(rivals) == "mixed"
    for rival in rivals:
        cases = [case._replace(timing=NO_TIMES) if is_mixed else case for case in by_rival[rival]]
        fits[rival] = estimate(fitter, method, on_choices(rival) if is_mixed else rival, cases).fits
    evidence = np.array([[fit.log_evidence for fit in fits[rival]] for rival in rivals])
    if model.has_times and is_mixed:  # its parameters come from its times too
        fits[model] = estimate(fitter, method, model, by_rival[model]).fits
    fitted = np.array([fit.values for fit in fits[model]])
    free = [not parameter.fixed for parameter in model.parameters]
    usable = np.isfinite(evidence).all(axis=0) & [not fit.failed for fit in fits[model]]
    warnings = [warning for rival in rivals for fit in fits[rival] for warning in fit.warnings]
    serious = [warning.text for warning in warnings if warning.is_serious]
    has_effect = np.array(
        [[no_effect(p) not in fit.warnings for p in model.free] for fit in fits[model]], bool
    )
    true, fitted = true[usable][:, free], fitted[usable][:, free]
    return Recovery(model, true, fitted, evidence.T[usable], serious, has_effect[usable])


def simulate_cases(
    design: Design, model: Model, count: int, seed: int, seen_by: Model | None = None
) -> tuple[list[Case], Floats]:
    """Simulated people, with the inputs of the model that they are `seen_by`, and true values.

    Every parameter that will be fitted is drawn, even one that simulation usually leaves out.
    """
    varied = replace(
        model, parameters=[replace(parameter, drawn=True) for parameter in model.parameters]
    )
    cases, values = [], []
    for condition, size in zip(design.condition_names, allocate(design, count), strict=True):
        cohort = Cohort(design, condition, seed, range(size))
        plays = [played.finished() for played in play(cohort, [varied])]
        cases += played_cases(cohort, plays, seen_by or model)
        values += [played.values for played in plays]
    return cases, np.array(values)


def _correlation(first: Floats, second: Floats) -> float | None:
    if len(first) < 2 or min(np.ptp(first), np.ptp(second)) == 0:
        return None
    return float(np.corrcoef(first, second)[0, 1])


def _ranks(values: Floats) -> Floats:
    return pl.Series(values).rank().to_numpy()


def _rank_correlation(first: Floats, second: Floats) -> tuple[float | None, float, float]:
    """Spearman's correlation, and its 95% interval (Bonett & Wright, 2000)."""
    found, count = _correlation(_ranks(first), _ranks(second)), len(first)
    if count <= 3:
        return found, -1.0, 1.0
    # A perfect order would have an interval of no width, so it gets that of one swapped pair.
    most = 1 - 12 / (count**3 - count)
    r = found or 0.0  # an estimate that never varies tells nothing of the truth
    centre = np.clip(r, -most, most)
    margin = Z_95 * np.sqrt((1 + centre**2 / 2) / (count - 3))
    low, high = np.tanh(np.arctanh(centre) + np.array([-margin, margin])).tolist()
    return found, min(low, r), max(high, r)


def _verdict(low: pl.Expr, high: pl.Expr, mark: float, above: str, below: str) -> pl.Expr:
    """There is a verdict only if the whole interval lies on one side of the mark."""
    settled = pl.when(low >= mark).then(pl.lit(above)).when(high < mark).then(pl.lit(below))
    return settled.otherwise(pl.lit(UNSETTLED)).alias("verdict")


def _table(rows: Sequence[object], names: list[str], numbers: list[str]) -> pl.DataFrame:
    schema = {**dict.fromkeys(names, pl.String), **dict.fromkeys(numbers, pl.Float64)}
    return pl.DataFrame(rows, schema, orient="row")


def parameter_table(recoveries: Sequence[Recovery]) -> pl.DataFrame:
    """How closely each parameter's estimates follow its true values."""
    rows, counts = [], []
    for recovery in recoveries:
        for axis, parameter in enumerate(recovery.model.free):
            people = recovery.counted[:, axis]
            true, fitted = recovery.true[people, axis], recovery.fitted[people, axis]
            errors, is_constant = fitted - true, len(true) > 1 and not np.ptp(true)
            sizes = float(errors.mean()), float(np.sqrt((errors**2).mean()))
            ranks = [None] * 3 if is_constant else _rank_correlation(true, fitted)
            rows.append(
                (recovery.model.name, parameter.name, _correlation(true, fitted), *sizes, *ranks)
            )
            with_effect = int(recovery.has_effect[:, axis].sum())
            counts.append((with_effect, len(people) - with_effect))
    numbers = ["correlation", "bias", "rmse", "rank_correlation", "low", "high"]
    table = _table(rows, ["model", "parameter"], numbers)
    verdict = _verdict(_LOW, _HIGH, RECOVERED, "recovered", "poor")
    return table.with_columns(
        verdict=pl.when(_LOW.is_null()).then(pl.lit(CONSTANT)).otherwise(verdict)
    ).hstack(pl.DataFrame(counts, {"participants": pl.Int64, "no_effect": pl.Int64}, orient="row"))


def trade_off_table(recoveries: Sequence[Recovery]) -> pl.DataFrame:
    """The rank correlation between the errors of each two parameters of a model."""
    rows = []
    for recovery in recoveries:
        errors = recovery.fitted - recovery.true
        for (one, first), (other, second) in combinations(enumerate(recovery.model.free), 2):
            both = errors[recovery.counted[:, one] & recovery.counted[:, other]]
            found = _rank_correlation(both[:, one], both[:, other])
            rows.append((recovery.model.name, first.name, second.name, *found))
    table = _table(rows, ["model", "parameter", "other"], ["error_correlation", "low", "high"])
    least, most = pl.max_horizontal(_LOW, -_HIGH), pl.max_horizontal(-_LOW, _HIGH)  # in size
    return table.with_columns(_verdict(least, most, TRADED, "trade off", "separate"))


def _winners(evidence: Floats) -> Floats:
    """The share of people whom each model fits best, with ties shared."""
    best = evidence >= evidence.max(axis=1, keepdims=True) - TIE
    return np.asarray((best / best.sum(axis=1, keepdims=True)).mean(axis=0))


def confusion_table(recoveries: Sequence[Recovery]) -> pl.DataFrame:
    """`share` is P(selected | simulated), and `inverse` is P(simulated | selected)."""
    names = [recovery.model.name for recovery in recoveries]
    rows = [
        (recovery.model.name, name, float(share), *share_interval(share, len(recovery.evidence)))
        for recovery in recoveries
        for name, share in zip(names, _winners(recovery.evidence), strict=True)
    ]
    table = _table(rows, ["simulated", "selected"], ["share", "share_low", "share_high"])
    inverse = (pl.col("share") / pl.sum("share").over("selected")).fill_nan(None)
    return table.insert_column(3, inverse.alias("inverse"))


def pair_table(recoveries: Sequence[Recovery]) -> pl.DataFrame:
    """How often the people of `model` go to it, when only `other` competes."""
    rows = []
    for (first, one), (second, other) in permutations(enumerate(recoveries), 2):
        correct = float(_winners(one.evidence[:, [first, second]])[0])
        interval = share_interval(correct, len(one.evidence))
        rows.append((one.model.name, other.model.name, correct, *interval))
    table = _table(rows, ["model", "other"], ["correct", "low", "high"])
    return table.with_columns(_verdict(_LOW, _HIGH, TOLD_APART, "told apart", "confused"))


def serious_warnings(recoveries: Sequence[Recovery]) -> list[str]:
    counts = Counter(text for recovery in recoveries for text in recovery.warnings)
    return [f"{count} fits: {text}" for text, count in counts.items()][:MOST_WARNINGS]


def findings(tables: Mapping[str, pl.DataFrame], participants: int) -> list[str]:
    parameters = tables["parameter_recovery"].fill_null(0)
    lines = [
        *_parameter_findings(parameters.remove(verdict=CONSTANT)),
        *_listed(
            "These have one true value for everyone, and so an error but no correlation",
            parameters.filter(verdict=CONSTANT),
            "{parameter} in {model} (bias {bias:+.2g}, RMSE {rmse:.2g})",
        ),
        *_listed(
            "People on whose choices a parameter has no effect are left out of its recovery",
            parameters.filter(pl.col("no_effect") > 0, pl.col("participants") > 0),
            "{parameter} in {model} ({no_effect:,} left out, {participants:,} kept)",
        ),
        *_listed(
            "These have no effect on anyone's choices",
            parameters.filter(participants=0),
            "{parameter} in {model}",
        ),
        *_trade_off_findings(tables["trade_offs"]),
        *_pair_findings(tables["model_pairs"]),
    ]
    if not lines:
        return ["There is nothing to recover: one model, with no free parameter."]
    return [
        *lines,
        Detail(
            f"Verdicts rest on 95% intervals from {participants:,} simulated people a model. More "
            "--participants narrow them."
        ),
    ]


def _listed(lead: str, table: pl.DataFrame, wording: str, is_main: bool = False) -> list[str]:
    """One sentence that words each row, if there are any. A headline has only the first few."""
    rows = [wording.format(**row) for row in table.iter_rows(named=True)]
    whole, more = f"{lead}: {'; '.join(rows)}.", len(rows) - MOST_LISTED
    if is_main and more > 0:
        return [f"{lead}: {'; '.join(rows[:MOST_LISTED])}; and {more} more.", Detail(whole)]
    return [whole if is_main else Detail(whole)] if rows else []


def _parameter_findings(table: pl.DataFrame) -> list[str]:
    if table.is_empty():
        return []
    counts = Counter(table["verdict"])
    good = [
        " in ".join(row) for row in table.filter(verdict="recovered")["parameter", "model"].rows()
    ]
    named = f": {first_few(good, MOST_LISTED)}" if 0 < len(good) < len(table) else ""
    lines = [
        f"{len(good)} of {len(table)} parameters {'is' if len(good) == 1 else 'are'} recovered, "
        f"with a rank correlation of at least {RECOVERED} between true and fitted{named}. Poorly "
        f"recovered: {counts['poor']}. Not settled either way: {counts[UNSETTLED]}."
    ]
    wording = "{parameter} ({rank_correlation:.2f} [{low:.2f}, {high:.2f}])"
    poor = table.filter(verdict="poor").sort("rank_correlation", maintain_order=True)
    lines += _listed("Poorly recovered", poor, wording.replace(" (", " in {model} ("), is_main=True)
    for rows in table.filter(verdict=UNSETTLED).partition_by("model"):
        lines += _listed(f"Not settled, in {rows['model'][0]}", rows, wording)
    return lines


def _trade_off_findings(table: pl.DataFrame) -> list[str]:
    wording = (
        "{parameter} with {other} in {model} ({error_correlation:+.2f} [{low:+.2f}, {high:+.2f}])"
    )
    suspects = table.filter(pl.col("error_correlation").abs() >= TRADED, verdict=UNSETTLED)
    return [
        *_listed(
            "Errors in these parameters trade off",
            table.filter(verdict="trade off"),
            wording,
            is_main=True,
        ),
        *_listed("Not settled, but these may trade off", suspects, wording),
    ]


def _pair_findings(table: pl.DataFrame) -> list[str]:
    """Each pair is judged by its worse direction."""
    wording = (
        "{model} and {other} ({wrong:.0%} [{least:.0%}, {most:.0%}] of {model}'s people go to "
        "{other})"
    )
    enough = f"told apart in at least {TOLD_APART:.0%} of each one's people"
    pair = pl.concat_list("model", "other").list.sort()
    worse = table.remove(verdict="told apart").sort("high", maintain_order=True)
    worse = worse.with_columns(
        pair=pair, wrong=1 - pl.col("correct"), least=1 - _HIGH, most=1 - _LOW
    )
    worse = worse.unique("pair", keep="first", maintain_order=True)
    confused, unsettled = worse.filter(verdict="confused"), worse.filter(verdict=UNSETTLED)
    lines = [
        *_listed(
            "In single people, this design cannot reliably tell apart",
            confused,
            wording,
            is_main=True,
        ),
        *_listed(f"Not settled whether these are {enough}", unsettled, wording, is_main=True),
    ]
    return lines if lines or table.is_empty() else [f"Every pair of models is {enough}."]
