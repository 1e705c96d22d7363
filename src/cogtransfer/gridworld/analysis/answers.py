"""What is known of each person besides their presses: notes, difficulty and reading time."""

from collections.abc import Mapping

import polars as pl

from cogtransfer.core.dataset import Dataset
from cogtransfer.core.errors import InputError
from cogtransfer.core.table import MISSING_UNLESS_LABEL, Table

# The optional columns, and what is analyzed from each.
USES = {
    "rt_ms": "reaction times",
    "took_notes": "note-taking",
    "difficulty": "rated difficulty",
    "instructions_ms": "time on the instructions",
}
# The options of the server's default questions. Numbers may stand in their place.
WORDS: dict[str, dict[str, int]] = {
    "took_notes": {"no": 0, "yes": 1, "false": 0, "true": 1},
    "difficulty": {"very easy": 1, "easy": 2, "neither": 3, "difficult": 4, "very difficult": 5},
    "instructions_ms": {},
}


def read_answers(
    data: Dataset, people: Table | None, needs_notes: bool
) -> tuple[pl.DataFrame, list[str]]:
    """A row for each participant, and warnings. A column that is unclear is left empty.

    Each column comes from the table of `people`, or else from the choices.
    """
    answers, warnings = pl.DataFrame({"participant": [each.name for each in data.people]}), []
    for name, words in WORDS.items():
        table = people if people is not None and name in people else data.table
        try:
            said = _by_person(table, _numbers(table, name, words))
            answers = answers.join(said, "participant", "left", maintain_order="left")
        except InputError as error:
            if needs_notes and name == "took_notes":
                raise
            answers = answers.with_columns(pl.lit(None, pl.Float64).alias(name))
            warnings.append(f"{USES[name].capitalize()} was not analyzed. {error}")
    if needs_notes and not answers["took_notes"].count():
        raise InputError(
            f"--mark-notes needs a column took_notes, of yes or no, but no participant of "
            f"{data.table.source} has one. Add it there, or to a table given as --people."
        )
    return answers.with_columns(pl.col("took_notes") == 1), warnings


def absent(data: Dataset, answers: pl.DataFrame) -> list[str]:
    """A line on the optional columns of which nobody has a usable value, if there are any."""
    columns = [data.table.text("rt_ms"), *answers.select(*WORDS)]
    names = [each.name for each in columns if not each.count()]
    uses = ", ".join(USES[name] for name in names)
    return [f"Not analyzed: {uses}. They need {', '.join(names)}."] if names else []


def _numbers(table: Table, name: str, words: Mapping[str, int]) -> pl.Series:
    text = table.text(name).str.to_lowercase().str.replace_all(r"\s+", " ")
    text = text.replace(MISSING_UNLESS_LABEL, None)
    values = text.replace_strict(words, default=None, return_dtype=pl.Float64)
    if values.count() < text.count():
        if words:
            unknown = text.is_not_null() & values.is_null() & ~text.str.contains(r"^[-\d.,]+$")
            table.refuse(unknown, f"write only numbers, or only {', '.join(words)}.", name)
        values = table.numbers(name)
    if name == "took_notes":
        table.refuse(~values.is_in([0.0, 1.0]), "write yes or no, or else 1 or 0.", name)
    if name == "instructions_ms":
        table.refuse(values < 0, "a time cannot be negative. Leave it empty if unknown.", name)
    return values


def _by_person(table: Table, values: pl.Series) -> pl.DataFrame:
    """The value may be on all of a person's rows, or only on some."""
    rows, value = pl.DataFrame([table.text("participant"), values]), pl.col(values.name)
    first = value.drop_nulls().first()
    differs = rows.select(value != first.over("participant")).to_series()
    table.refuse(differs, "a participant can have only one value of it.", values.name)
    return rows.group_by("participant").agg(first)
