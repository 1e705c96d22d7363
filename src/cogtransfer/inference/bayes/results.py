"""What sampling adds to the results of `fit`: findings, files of draws, and Monte Carlo errors."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import polars as pl

from cogtransfer.core.messages import Detail
from cogtransfer.inference.bayes.estimator import SampledEstimates
from cogtransfer.inference.bayes.posterior import (
    GROUP_TERMS,
    RELIABILITY,
    GroupPosterior,
    is_indicator,
)
from cogtransfer.inference.draws import file_stem
from cogtransfer.inference.estimates import Estimates
from cogtransfer.inference.wording import interval, number, verdict


def sampled(fitted: Sequence[Estimates]) -> dict[str, SampledEstimates]:
    """By name, the models that have a posterior."""
    return {
        estimates.model.name: estimates
        for estimates in fitted
        if isinstance(estimates, SampledEstimates)
    }


def with_evidence_errors(comparison: pl.DataFrame, fitted: Sequence[Estimates]) -> pl.DataFrame:
    errors = {name: estimates.evidence_error for name, estimates in sampled(fitted).items()}
    column = pl.col("model").replace_strict(errors, default=0.0)
    return comparison.with_columns(log_evidence_error=column)


def draw_files(fitted: Sequence[Estimates]) -> dict[str, Callable[[Path], None]]:
    """A writer for each model's draws."""
    models = sampled(fitted)
    names = list(map(file_stem, models))
    if len({name.lower() for name in names}) < len(names):
        names = [f"{place}-{name}" for place, name in enumerate(names, 1)]
    return {
        f"posterior-{name}.nc": estimates.posterior.save
        for name, estimates in zip(names, models.values(), strict=True)
    }


def effect_findings(fitted: Sequence[Estimates]) -> list[str]:
    lines, errors, count = [], [], 0
    for name, estimates in sampled(fitted).items():
        effects = list(_effect_sentences(estimates.posterior))
        count += len(effects)
        lines += effects
        lines += [
            f"{name}, test-retest reliability of {row['parameter']}: {interval(row)}."
            for row in estimates.posterior.effects.filter(term=RELIABILITY).to_dicts()
        ]
        errors.append(f"{name} {estimates.evidence_error:.1f}")
    if count:
        several = f" They are not corrected for there being {count} effects." if count > 1 else ""
        lines.append(
            Detail(
                f"Effects are on the normal scale, with central 95% credible intervals.{several}"
            )
        )
    if errors:
        lines.append(Detail(f"The Monte Carlo error of the log evidence is: {', '.join(errors)}."))
    return lines


def _effect_sentences(posterior: GroupPosterior) -> Iterator[str]:
    free = [parameter.name for parameter in posterior.choices.model.free]
    for row in posterior.effects.remove(pl.col("term").is_in(GROUP_TERMS)).to_dicts():
        terms, size = posterior.terms[free.index(row["parameter"])], row["own_mean"]
        column = terms.values[:, terms.names.index(row["term"])]
        unit = "" if is_indicator(column) else ", for each unit"
        if row["term"] in terms.references:
            unit = f", against {terms.references[row['term']]}"
        yield (
            f"{row['model']}, {row['parameter']} by {row['term']}{unit}: {verdict(row)}."
            + ("" if size is None else f" That is {number(size)} on its own scale.")
        )
