"""Guess a mapping from the names of fields, try it, and ask about whatever stays in doubt."""

import re
from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from cogtransfer.core.errors import InputError
from cogtransfer.core.family import all_families
from cogtransfer.files.importing.drafts.checks import DraftTable, try_draft
from cogtransfer.files.importing.drafts.draft import Draft
from cogtransfer.files.importing.drafts.guess_columns import column_pattern, guess_columns
from cogtransfer.files.importing.drafts.guess_rows import (
    guess_participant,
    keep_trials,
    mark_trials,
)
from cogtransfer.files.importing.drafts.usual_names import (
    FILE,
    OPTION,
    PART,
    ROW,
    is_usual,
    plain_name,
    rank,
)
from cogtransfer.files.importing.formats.matlab import LETTER
from cogtransfer.files.importing.formats.records import Records, Source
from cogtransfer.files.limits import check_shape


def make_draft(
    tables: list[Records], rows: pl.DataFrame, layout: Source
) -> tuple[Draft, DraftTable | None]:
    """A draft for what `known_fields` returns, and its table if that passes the check."""
    draft = Draft(layout)
    rows = mark_trials(draft, rows)
    guess_participant(draft, tables, rows)
    family = guess_columns(draft, keep_trials(draft, rows))
    draft.family = family.name
    is_complete = set(family.columns) <= draft.sections["columns"].keys()
    tried = _try_blocks(draft, tables, rows) if is_complete else None
    if tried:
        draft.warnings += tried.data.notes
        for topic, question in tried.questions.items():
            draft.ask(topic, question)
    return draft, tried


def _try_blocks(draft: Draft, tables: list[Records], rows: pl.DataFrame) -> DraftTable | None:
    """Take the first guess at the blocks whose table passes the check."""
    columns = draft.sections["columns"]
    for block in draft.blocks if "block" in columns else [""]:
        columns |= {"block": block} if block else {}
        try:
            return try_draft(draft.write(), tables, rows)
        except InputError as error:
            failure = str(error)
    draft.ask("table", failure)
    return None


def known_fields(tables: Iterable[Records]) -> tuple[list[Records], pl.DataFrame]:
    """The tables with only the fields that a draft may use, to save memory, and all their rows."""
    pattern = "|".join([OPTION, r"nested_\d+", *map(column_pattern, all_families())])
    slim: list[Records] = []
    frames, count, seen = [], 0, set[str]()
    for table in tables:
        titles = {}
        for name, title in table.titles.items():
            cells = table.frame[name].drop_nulls()
            is_label = 1 < cells.n_unique() <= len(cells) / 2  # of people, blocks or stimuli
            if is_label or is_usual(title) or re.fullmatch(pattern, plain_name(title)):
                titles[name] = title
            if name + LETTER in table and rank("choice", title) is not None:
                del titles[name]  # its letters are the responses
        numbers = pl.int_range(count, count := count + len(table.frame), eager=True)
        frame = table.frame.select(pl.col(list(titles)).cast(pl.String), numbers.alias(ROW))
        columns = {title: _unpadded(frame[name]) for name, title in titles.items()}
        columns |= {ROW: numbers, PART: table.parts()}
        frames.append(pl.DataFrame(columns).with_columns(pl.lit(len(slim)).alias(FILE)))
        slim.append(replace(table, frame=frame, titles=titles | {ROW: ROW}))
        check_shape("The import", count, len(seen := seen | set(columns)))
    return slim, pl.concat(frames, how="diagonal")


def _unpadded(cells: pl.Series) -> pl.Series:
    """A cell of one space is the space bar, unless a space follows each comma."""
    return cells.str.strip_chars().replace("", None) if cells.str.contains(r"^ \S").any() else cells
