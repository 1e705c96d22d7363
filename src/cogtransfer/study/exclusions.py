"""Which participants are analyzed, and why the others are not."""

from collections import Counter
from typing import NamedTuple

import polars as pl

from cogtransfer.core.design import Design
from cogtransfer.core.errors import InputError

FEW_PARTICIPANTS = 10  # a condition with fewer is warned of
TOO_FEW = "too few trials to analyze"


class Sample(NamedTuple):
    people: pl.DataFrame  # everyone, with `reason` and `dropped`
    sizes: dict[str, int]  # of the conditions that have anyone left
    finding: str
    warnings: list[str]

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"exclusions": self.people.drop_nulls("reason"), "participants": self.people}

    @property
    def kept(self) -> pl.DataFrame:
        return self.people.filter(~pl.col("dropped"))


def choose_sample(
    design: Design, people: pl.DataFrame, exclude: bool, left_at_once: pl.Series
) -> Sample:
    """Drop those who `left_at_once`, and others who have a `reason` only if asked to."""
    first = ["participant", "condition", "reason", "dropped"]
    people = people.with_columns(
        reason=pl.coalesce("reason", pl.when(left_at_once).then(pl.lit(TOO_FEW))),
        dropped=(pl.col("reason").is_not_null() & exclude) | left_at_once,
    )
    people = people.select(*first, pl.exclude(first))
    if exclude and people["dropped"].all():
        raise InputError(
            f"--exclude would drop all {len(people)} participants (the first is "
            f"{people['reason'][0]}). Run without it, and read exclusions.csv."
        )
    marked, unscored = people["reason"].count(), left_at_once.sum()
    if not marked:
        finding = "Nobody is marked for exclusion."
    elif exclude or marked == unscored:
        finding = f"Dropped {marked} of {len(people)} participants; exclusions.csv says why."
    else:
        finding = (
            f"exclusions.csv marks {marked} of {len(people)} participants. "
            + (f"{unscored} had {TOO_FEW}, and the others" if unscored else "They")
            + " are still in every result: --exclude drops them."
        )
    counts = Counter(people.filter(~pl.col("dropped"))["condition"])
    sizes = {name: counts[name] for name in design.condition_names if counts[name]}
    warnings = []
    groups = {name: counts[name] for name in design.condition_names}
    for name, count in ({"": counts.total()} if design.is_within else groups).items():
        where = f"The condition {name}" if name else "The sample"
        if not count:
            warnings.append(f"{where} has no participants.")
        elif count < FEW_PARTICIPANTS:
            warnings.append(f"{where} has only {count}: too few participants to conclude much.")
    return Sample(people, sizes, finding, warnings)


def unfinished(n_trials: int) -> pl.Expr:
    """The reason to exclude someone who stopped early. Their column `trials` says where."""
    return pl.format(f"unfinished: {{}} of {n_trials} trials", "trials")


def join_reasons(*reasons: pl.Expr) -> pl.Expr:
    """Those that are not null as one text, or null if there is none."""
    return pl.concat_str(reasons, separator="; ", ignore_nulls=True).replace("", None)
