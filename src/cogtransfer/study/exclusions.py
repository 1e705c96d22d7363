"""Which participants are analyzed, and why the others are not."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from cogtransfer.core.designs.design import Design
from cogtransfer.core.errors import InputError
from cogtransfer.core.messages import Detail
from cogtransfer.study.answers import NoteTaking

FEW_PARTICIPANTS = 10  # a condition with fewer is warned of
TOO_FEW = "too few trials to analyze"


class Sample(NamedTuple):
    """Who is analyzed. `people` has everyone, and `kept` those who were not dropped."""

    people: pl.DataFrame  # with `reason` and `dropped`
    sizes: dict[str, int]  # of the conditions that have anyone left
    findings: list[str]
    warnings: list[str]

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"exclusions": self.people.drop_nulls("reason"), "participants": self.people}

    @property
    def kept(self) -> pl.DataFrame:
        return self.people.filter(~pl.col("dropped"))


def choose_sample(
    design: Design, people: pl.DataFrame, note_taking: NoteTaking, exclude: bool
) -> Sample:
    """Drop those who `left_at_once`, and others who have a `reason` only if asked to.

    Taking notes, and missing over half the trials, are added to the reasons that `people` has.
    """
    took_notes = pl.when(note_taking.marked).then(pl.lit("took notes"))
    missed = pl.format("missed {} of {} trials", "missed", "trials")
    mostly_missed = pl.when(2 * pl.col("missed") > pl.col("trials")).then(missed)
    reason = join_reasons(took_notes, pl.col("reason"), mostly_missed)
    people = people.with_columns(
        reason=pl.coalesce(reason, pl.when("left_at_once").then(pl.lit(TOO_FEW))),
        dropped=(reason.is_not_null() & exclude) | pl.col("left_at_once"),
    )
    if note_taking.took_notes.count():
        people = people.with_columns(note_taking.took_notes)
    if exclude and people["dropped"].all():
        raise InputError(
            f"--exclude would drop all {len(people)} participants (the first is "
            f"{people['reason'][0]}). Run without it, and read exclusions.csv."
        )
    counts = Counter(people.filter(~pl.col("dropped"))["condition"])
    sizes = {name: counts[name] for name in [*design.condition_names, *counts] if counts[name]}
    first = ["participant", "condition", "reason", "dropped"]
    # That people who look unfit are still in the results may well change a conclusion.
    finding, keeps_marked = (
        _finding(people, exclude),
        people.filter(~pl.col("dropped"))["reason"].count() > 0,
    )
    return Sample(
        people.select(*first, pl.exclude(*first, "left_at_once")),
        sizes,
        [*map(Detail, note_taking.findings()), *([] if keeps_marked else [Detail(finding)])],
        [*[finding] * keeps_marked, *_small_groups(design, counts), *note_taking.warnings],
    )


def _finding(people: pl.DataFrame, exclude: bool) -> str:
    marked, unscored = people["reason"].count(), people["left_at_once"].sum()
    if not marked:
        return "Nobody is marked for exclusion."
    if exclude or marked == unscored:
        return f"Dropped {marked} of {len(people)} participants; exclusions.csv says why."
    others = f"{unscored} had {TOO_FEW}, and the others" if unscored else "They"
    return (
        f"exclusions.csv marks {marked} of {len(people)} participants. {others} are still in "
        "every result: --exclude drops them."
    )


def _small_groups(design: Design, counts: Counter[str]) -> Iterator[str]:
    groups = {name: counts[name] for name in design.condition_names}
    for name, count in ({"": counts.total()} if design.is_within else groups).items():
        where = f"The condition {name}" if name else "The sample"
        if not count:
            yield f"{where} has no participants."
        elif count < FEW_PARTICIPANTS:
            yield f"{where} has only {count}: too few participants to conclude much."


def unfinished(n_trials: int) -> pl.Expr:
    """The reason to exclude someone who stopped early. Their column `trials` says where."""
    return pl.format(f"unfinished: {{}} of {n_trials} trials", "trials")


def join_reasons(*reasons: pl.Expr) -> pl.Expr:
    """Those that are not null as one text, or null if there is none."""
    return pl.concat_str(reasons, separator="; ", ignore_nulls=True).replace("", None)
