"""What is known of each person besides their presses: rated difficulty and reading time."""

import polars as pl

from cogtransfer.core.errors import InputError
from cogtransfer.study.analysis.interface import Study
from cogtransfer.study.answers import by_person, coded_answers, table_with

# The optional columns, and what is analyzed from each.
USES = {
    "rt_ms": "reaction times",
    "took_notes": "note-taking",
    "difficulty": "rated difficulty",
    "instructions_ms": "time on the instructions",
}
# The options of the server's default question. Numbers may stand in their place.
DIFFICULTIES = {"very easy": 1, "easy": 2, "neither": 3, "difficult": 4, "very difficult": 5}


def read_answers(study: Study) -> tuple[pl.DataFrame, list[str]]:
    """A row for each participant, and warnings. A column that is unclear is left empty."""
    answers, warnings = pl.DataFrame([study.note_taking.took_notes]), []
    for name, words in (("difficulty", DIFFICULTIES), ("instructions_ms", {})):
        table = table_with(name, study.data, study.people)
        try:
            values = coded_answers(table, name, words)
            if name == "instructions_ms":
                problem = "a time cannot be negative. Leave it empty if unknown."
                table.refuse(values < 0, problem, name)
            answers = answers.with_columns(by_person(study.data, table, values))
        except InputError as error:
            answers = answers.with_columns(pl.lit(None, pl.Float64).alias(name))
            warnings.append(f"{USES[name].capitalize()} was not analyzed. {error}")
    return answers, warnings


def absent_columns(study: Study, answers: pl.DataFrame) -> list[str]:
    """A line on the optional columns of which nobody has a usable value, if there are any."""
    columns = [study.data.table.text("rt_ms"), *answers]
    names = [column.name for column in columns if not column.count()]
    uses = ", ".join(USES[name] for name in names)
    return [f"Not analyzed: {uses}. They need {', '.join(names)}."] if names else []
