"""Sentences that `fit` and `import` print. They draw nothing, so they need no Matplotlib."""

from collections import Counter
from collections.abc import Mapping

import polars as pl

from cogtransfer.core.family import Dataset
from cogtransfer.core.stepping import count_trials

MOST_WARNINGS = 5  # for one model; fits.csv has them all


def fit_warnings(
    people: int, comparison: pl.DataFrame, counts: Mapping[str, Counter[str]]
) -> list[str]:
    """`counts` has, for each model, how many people's fits have each warning."""
    lines = []
    if left := people - comparison["n_participants"][0]:
        lines.append(
            f"{left} participants are left out of the comparison, since a fit failed or they made "
            "only one choice."
        )
    for model, own in counts.items():
        if own:
            commonest = own.most_common(MOST_WARNINGS)
            flags = "; ".join(f"{text} ({count} of {people} fits)" for text, count in commonest)
            lines.append(f"{model}: {flags}.")
    return lines


def import_findings(data: Dataset, files: int, dropped: Counter[str]) -> list[str]:
    """`dropped` counts rows by the reason for dropping them."""
    people, rows = counted(len(data.people), "participant"), len(data.frame)
    lines = [
        f"Kept {rows:,} of {counted(rows + dropped.total(), 'row')} from {counted(files, 'file')}.",
        *(f"Dropped {count:,} where {reason}." for reason, count in dropped.items() if count),
    ]
    if data.family.rule.has_steps:
        trials = sum(count_trials(person.episode) for person in data.people)
        return [*lines, f"{people} made {rows:,} presses in {counted(trials, 'trial')}."]
    lengths = sorted({len(person.answered) for person in data.people})
    each = f"{lengths[0]:,} to {lengths[-1]:,}" if len(lengths) > 1 else f"{lengths[0]:,}"
    missed = sum(int((~person.answered).sum()) for person in data.people)
    return [*lines, f"{people} had {counted(rows, 'trial')}, {each} each, and missed {missed:,}."]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
