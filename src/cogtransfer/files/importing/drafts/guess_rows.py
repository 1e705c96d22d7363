"""Guess which of a lab's rows are trials, and whose they are."""

from pathlib import Path

import polars as pl

from cogtransfer.files.importing.drafts.draft import MOST_LISTED, Draft, column_source, quoted
from cogtransfer.files.importing.drafts.usual_names import (
    FILE,
    PART,
    TRIAL,
    candidates,
    is_filled,
    likeliest,
    means_missed,
    plain_name,
)
from cogtransfer.files.importing.fields import comparable
from cogtransfer.files.importing.formats.records import Records
from cogtransfer.files.importing.nesting import nesting


def mark_trials(draft: Draft, rows: pl.DataFrame) -> pl.DataFrame:
    """Mark the rows that have an outcome, which may be on the row after its choice."""
    choice, reward = likeliest("choice", rows), likeliest("reward", rows)
    if not (title := reward or choice):
        return rows.with_columns(pl.lit(True).alias(TRIAL))
    if arrival := _arrival(rows):  # a step on the way may have no reward
        return rows.with_columns((is_filled(rows[title]) | is_filled(rows[arrival])).alias(TRIAL))
    has_outcome, chose = is_filled(rows[title]), is_filled(rows[choice or title])
    if not (has_outcome & chose).any() and (has_outcome.shift(-1) & chose).any():
        draft.sections["fill"][title] = '"next"  # it follows its choice'
        rows = rows.with_columns(pl.col(title).shift(-1).over(FILE, PART))
    return rows.with_columns(is_filled(rows[title]).alias(TRIAL))


def guess_participant(draft: Draft, tables: list[Records], rows: pl.DataFrame) -> None:
    """Take the first field with an id's name, or else each file, folder or part as a person."""
    runs = rows.filter(TRIAL).select(FILE, PART).unique()
    paths = [Path(tables[file].source).absolute() for file in runs[FILE].unique()]
    ids = [title for title in candidates("participant", rows) if _is_id(title, rows)]
    outer = nesting(rows)[:-1]
    if ids:
        title = ids[0]
        draft.map_column("participant", quoted(title))
        if not is_filled(rows[title]).filter(rows[TRIAL]).all() and _is_on_first_rows(title, rows):
            draft.sections["fill"][title] = '"down"  # on first rows only'
        visits = rows.drop_nulls(title).n_unique([title, *candidates("session", rows)[:1]])
        if visits < len(runs):
            doubt = f"Check that no two people share an id: {len(runs):,} runs have {visits:,}."
            if len(runs) == len(paths) and likeliest("block", rows):  # as with a file a block
                draft.warnings.append(doubt)
            else:
                draft.ask("participant", doubt)
    elif outer and len(paths) == 1:
        draft.map_column("participant", quoted(outer.pop(0)))
        draft.ask("participant", "Is the outermost level of the file, nested_1, the people?")
    elif len(runs) > len(paths):
        draft.map_column("participant", '{ file = "part" }', "no field looks like an id")
        blocks = candidates("block", rows)[:1]
        if len(paths) > 1 or (blocks and rows.n_unique([PART, *blocks]) == len(runs)):
            draft.ask("participant", "No field looks like an id. Is each part of a file a person?")
        draft.warnings.append("Each run in a file was taken as one person. Check that it is.")
    else:
        source = "name" if len({path.stem for path in paths}) == len(paths) else "folder"
        draft.map_column("participant", f'{{ file = "{source}" }}', "no field looks like an id")
        if len(paths) == 1:
            draft.warnings.append("No field looks like an id, so the file is one person.")
    if outer:
        draft.blocks = [column_source(outer[-1], ['again = "new"'])]
    elif likeliest("trial", rows) and (ids or len(paths) > 1):
        draft.blocks.append("{ count = true }  # a new block where the trial numbers restart")


def keep_trials(draft: Draft, rows: pl.DataFrame) -> pl.DataFrame:
    """Choose rows by the field that best tells trials from the rest, and return those rows."""
    trials, filters = rows.filter(TRIAL), []
    for title in candidates("kind", trials):
        if not trials[title].has_nulls() and trials[title].n_unique() < MOST_LISTED:
            kinds = sorted(trials[title].unique())
            line = f"{quoted(kinds)}  # the kinds with an outcome"
            filters.append((rows.filter(rows[title].is_in(kinds)), "keep", title, line))
    numbers = [
        found for name in ("counter", "trial", "block") for found in candidates(name, trials)
    ]
    needed = [title for title in numbers if not trials[title].has_nulls()]
    # If missed trials have an outcome too, a row with none is no trial.
    choices = trials.select(candidates("choice", trials))
    has_misses = choices.width and any(map(means_missed, comparable(choices[:, 0]).unique()))
    if has_misses and not _arrival(rows):
        needed += candidates("reward", trials)[:1]
    for title in needed:
        filters.append((rows.filter(is_filled(rows[title])), "drop", title, '""  # not trials'))
    kept, section, title, line = min(
        [(rows, "", "", ""), *filters], key=lambda option: len(option[0])
    )
    if section:
        draft.sections[section][title] = line
    return kept


def _arrival(rows: pl.DataFrame) -> str | None:
    """The field with each step's next state, if trials have several steps."""
    return next((title for title in rows.columns if plain_name(title) == "next_state"), None)


def _is_id(title: str, rows: pl.DataFrame) -> bool:
    """Whether a field holds ids, and not OpenSesame's unset 0 or the numbers of the rows."""
    name, trials = plain_name(title), rows.filter(TRIAL).select(FILE, title)
    is_unset = name == "subject_nr" and (rows[title].drop_nulls() == "0").all()
    is_row_number = name == "id" and len(trials) > 1 and not trials.is_duplicated().any()
    return is_filled(rows[title]).any() and not is_unset and not is_row_number


def _is_on_first_rows(title: str, rows: pl.DataFrame) -> bool:
    """Whether each id is written once, with one kind of empty cell below."""
    is_given = is_filled(rows[title])
    repeats = rows.filter(is_given).select(FILE, PART, title).is_duplicated().any()
    return not repeats and rows[title].filter(~is_given).n_unique() == 1
