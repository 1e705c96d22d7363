"""Sentences that `fit` and `import` print. They draw nothing, so they need no Matplotlib."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from cogtransfer.core.dataset import Dataset
from cogtransfer.core.messages import Count, Detail
from cogtransfer.core.rule import count_trials
from cogtransfer.inference.estimates import Estimates
from cogtransfer.inference.wording import counted

MOST_WARNINGS = 5  # for one model; fits.csv has them all
MOST_EFFECTS = 3  # among the headlines, which need room for the comparison too
MANY = 0.25  # of the people


def fit_warnings(fitted: Sequence[Estimates], comparison: pl.DataFrame) -> list[str]:
    """Who was left out of the comparison, and how many of each model's fits have each warning.

    Those are routine counts, unless a likelihood is in doubt or many of the best model's fits are.
    """
    lines, people = [], len(fitted[0].fits)
    if left_out := people - comparison["n_participants"][0]:
        lines.append(
            f"The comparison leaves out {counted(left_out, 'participant')}, since a fit failed or "
            "they made only one choice."
        )
    for estimates in fitted:
        name, weighty = estimates.model.name, []
        counts = Counter(
            summary
            for fit in estimates.fits
            for summary in dict.fromkeys(old._replace(text=old.summary) for old in fit.warnings)
        )
        for warning, count in counts.most_common():
            is_common = count >= (people if warning.kind == "inactive" else MANY * people)
            is_common &= warning.kind not in ("rival", "imprecise")
            if warning.is_serious or (is_common and name == comparison["model"][0]):
                weighty.append(f"{warning.text} ({count} of {people} fits)")
            else:
                lines.append(Count(f"{name}, {warning.text}: {count} of {people} fits."))
        if weighty:
            lines.append(f"{name}: {'; '.join(weighty[:MOST_WARNINGS])}.")
    return lines


def of_best_model(effects: Sequence[str], comparison: pl.DataFrame) -> list[str]:
    """Findings that each start with a model's name. The best model's first few stay headlines."""
    by_model = (
        [line for line in effects if line.startswith(f"{name}, ")] for name in comparison["model"]
    )
    main = next(filter(None, by_model), [])[:MOST_EFFECTS]
    return [*main, *(Detail(line) for line in effects if line not in main)]


def import_findings(data: Dataset, files: int, dropped: Counter[str]) -> list[str]:
    """What was imported, in words. `dropped` counts rows by the reason for dropping them."""
    people, rows = counted(len(data.people), "participant"), len(data.frame)
    lines = [
        f"Kept {rows:,} of {counted(rows + dropped.total(), 'row')} from {counted(files, 'file')}.",
        *(f"Dropped {count:,} where {reason}." for reason, count in dropped.items() if count),
    ]
    missed = sum(int((~person.answered).sum()) for person in data.people)
    if data.family.rule.has_steps:
        trials = counted(sum(count_trials(person.episode) for person in data.people), "trial")
        lines.append(f"{people} made {rows:,} choices in {trials}, and missed {missed:,}.")
    else:
        lengths = _span([len(person.answered) for person in data.people])
        lines.append(
            f"{people} had {counted(rows, 'trial')}, {lengths} each, and missed {missed:,}."
        )
    blocks = [len(set(person.block.tolist())) for person in data.people]
    lines.append(f"They played {counted(sum(blocks), 'block')}, {_span(blocks)} each.")
    rewards = data.frame["reward"].drop_nulls().unique().to_list() if "reward" in data.frame else []
    return [*lines, f"Rewards were {_span(rewards)}." if rewards else "There were no rewards."]


def _span(numbers: Sequence[float]) -> str:
    return " to ".join(f"{number:,.10g}" for number in sorted({min(numbers), max(numbers)}))
