"""Which participants are analyzed, and why the others are not."""

from collections import Counter
from typing import NamedTuple

import polars as pl

from cogtransfer.core.design import Design
from cogtransfer.core.errors import InputError

FEW_PARTICIPANTS = 10  # a condition with fewer is warned of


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


def choose_sample(design: Design, people: pl.DataFrame, exclude: bool) -> Sample:
    """Drop those who have a `reason`, but only if asked to."""
    first = ["participant", "condition", "reason", "dropped"]
    people = people.with_columns(dropped=pl.col("reason").is_not_null() & exclude)
    people = people.select(*first, pl.exclude(first))
    if people["dropped"].all():
        raise InputError(
            f"--exclude would drop all {len(people)} participants (the first is "
            f"{people['reason'][0]}). Run without it, and read exclusions.csv."
        )
    marked = people["reason"].count()
    if not marked:
        finding = "Nobody is marked for exclusion."
    elif exclude:
        finding = f"Dropped {marked} of {len(people)} participants; exclusions.csv says why."
    else:
        finding = (
            f"exclusions.csv marks {marked} of {len(people)} participants. They are still in "
            "every result: --exclude drops them."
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
