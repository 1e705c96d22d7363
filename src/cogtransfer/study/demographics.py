"""Who took part: their numbers, ages and genders, for a methods section."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from cogtransfer.core.errors import InputError
from cogtransfer.core.messages import Count, Detail
from cogtransfer.core.table import Table
from cogtransfer.study.exclusions import Sample

AGE = r"(?i)^(\d+(?:[.,]\d+)?)\s*(?:years?(?: old)?|yrs?|yo?)?\.?$"
YOUNGEST, OLDEST = 1, 120  # beyond them, a number is a year of birth, a slip or a code
NOT_GIVEN, UNREADABLE = "(not given)", "(not an age)"
SCHEMA: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(["measure", "level"], pl.String),
    "participants": pl.Int64,
    **dict.fromkeys(["mean", "sd", "lowest", "highest"], pl.Float64),
}

Row = dict[str, Any]


def demographics(
    choices: Table, people: Table | None, sample: Sample
) -> tuple[pl.DataFrame, list[str], list[str]]:
    """The table, its findings and warnings. Age and gender are of those who are analyzed.

    Each comes from the table of `people`, or else from a column of the choices.
    """
    warnings: list[str] = []
    rows = [] if people is None else _recruited(people, sample)
    unfinished = sample.people["reason"].str.contains("unfinished").sum()
    counts = {
        "with choices": len(sample.people),
        "finished the task": len(sample.people) - int(unfinished),
        "analyzed": len(sample.kept),
    }
    rows += [_count("sample", level, count) for level, count in counts.items()]
    for column in ("age", "gender", "sex"):
        source = people if people is not None and column in people else choices
        if column not in source:
            continue
        try:
            said = _answers(source, column, sample.kept["participant"])
        except InputError as error:  # nothing else depends on them, so the analysis goes on
            warnings.append(f"The {column} of participants is not summarised. {error}")
            continue
        if said[column].count():
            rows += _ages(said, warnings) if column == "age" else _levels(said[column])
    table = pl.DataFrame(rows, SCHEMA)
    return table, list(_findings(table, people is not None)), warnings


def _count(measure: str, level: str, participants: int) -> Row:
    return {"measure": measure, "level": level, "participants": participants}


def _recruited(people: Table, sample: Sample) -> list[Row]:
    listed = people.text("participant").unique(maintain_order=True)
    if not sample.people["participant"].is_in(listed.implode()).all():
        return []  # it is not a list of everyone
    statuses = _answers(people, "status", listed)["status"]
    by_status = _levels(statuses) if statuses.count() else []
    return [_count("sample", "recruited", len(listed)), *by_status]


def _answers(table: Table, column: str, names: pl.Series) -> pl.DataFrame:
    """One answer for each person. If their rows disagree, it shows them all, as in "25 / 52"."""
    given = pl.DataFrame([table.text("participant"), table.labels(column)]).drop_nulls()
    said = given.group_by("participant").agg(pl.col(column).unique().sort().str.join(" / "))
    return names.to_frame().join(said, "participant", "left", maintain_order="left")


def _ages(said: pl.DataFrame, warnings: list[str]) -> list[Row]:
    typed = said["age"]
    years = typed.str.extract(AGE).str.replace(",", ".").cast(pl.Float64, strict=False)
    usable = years.is_between(YOUNGEST, OLDEST).fill_null(False)
    ages, unreadable = years.filter(usable), said.filter(~usable).drop_nulls()
    if len(unreadable):
        examples = _some([f"'{age[:30]}' of {name}" for name, age in unreadable.rows()])
        warnings.append(
            f"{len(unreadable):,} of the ages cannot be read as {YOUNGEST} to {OLDEST} years, and "
            f"the mean is without them: {examples}."
        )
    if (ages == 99).any():
        warnings.append("An age of 99 is in the mean. If that is a code for no answer, empty it.")
    known = {"mean": ages.mean(), "sd": ages.std(), "lowest": ages.min(), "highest": ages.max()}
    rows = [
        _count("age", "years", len(ages)) | known,
        _count("age", UNREADABLE, len(unreadable)),
        _count("age", NOT_GIVEN, typed.null_count()),
    ]
    return [row for row in rows if row["participants"]]


def _levels(said: pl.Series) -> list[Row]:
    """Commonest first. Only letter case is merged: F and female could be two things."""
    level = pl.col("level")
    counts = (
        pl.DataFrame({"level": said.fill_null(NOT_GIVEN)})
        .group_by(folded=level.str.to_lowercase())
        .agg(level.first(), pl.len())
        .sort(level == NOT_GIVEN, "len", "folded", descending=[False, True, False])
    )
    return [_count(said.name, *row) for row in counts["level", "len"].rows()]


def _some(texts: Sequence[str], most: int = 8) -> str:
    return ", ".join([*texts[:most], "…"] if len(texts) > most else texts)


def _findings(table: pl.DataFrame, has_people: bool) -> Iterator[str]:
    def described(row: Row) -> str:
        count = f"{row['participants']:,}"
        if row["mean"] is None:
            return f"{count} {row['level'][:40]}"
        sd = "" if row["sd"] is None else f", SD {row['sd']:.2f}"
        return f"mean {row['mean']:.2f}{sd}, {row['lowest']:g} to {row['highest']:g} (n = {count})"

    titles = {"sample": "Participants", "status": "Status of those recruited"}
    for (measure,), rows in table.group_by("measure", maintain_order=True):
        levels = _some([described(row) for row in rows.rows(named=True)])
        title = titles.get(measure, f"{measure.title()} of those analyzed")
        yield Count(f"{title}: {levels}.")
    known = {
        "the number recruited": "recruited" in table.filter(measure="sample")["level"],
        "age": "age" in table["measure"],
        "gender": table["measure"].is_in(["gender", "sex"]).any(),
    }
    if lacking := [name for name, is_known in known.items() if not is_known]:
        remedy = "" if has_people else " --people takes a table of everyone who began."
        yield Detail(f"Not in the data: {', '.join(lacking)}.{remedy}")
