"""Give a row to each item of the lists that a file's cells hold, such as a block's trials."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.core.errors import InputError
from cogtransfer.files import limits
from cogtransfer.files.importing.columns import NOT_PARSED, parse_cell
from cogtransfer.files.importing.fields import field_cells, find_field
from cogtransfer.files.importing.formats.matlab import NESTED, Record, dotted
from cogtransfer.files.importing.formats.records import Records, tabulate
from cogtransfer.files.tables.headers import name_columns


def unfold(table: Records, fields: Sequence[str]) -> tuple[Records, Sequence[str]]:
    """Unfold side by side the `fields` that are there, and then those that were inside them.

    Also returns the fields that were not found.
    """
    present = [field for field in fields if find_field(table, field)]
    if not present:
        return table, fields
    inner: list[Record] = []
    outer_rows: list[int] = []
    depth = max(len(nesting(table)), 1)
    for row, cells in enumerate(zip(*(field_cells(table, name) for name in present), strict=True)):
        lists = cells_as_lists(
            {field: cell for field, cell in zip(present, cells, strict=True) if cell}
        )
        if len(set(map(len, lists.values()))) > 1:
            lengths = ", ".join(f"{field} has {len(found):,}" for field, found in lists.items())
            raise InputError(
                f"{table.place(table.lines[row : row + 1])}: lists that unfold together need as "
                f"many items each, but {lengths}. Take out of unfold what is not one item a trial."
            )
        for place, values in enumerate(zip(*lists.values(), strict=True), 1):
            record = {} if nesting(table) else {NESTED.format(1): row + 1}
            for field, value in zip(lists, values, strict=True):
                record |= _spread(field, value)
            inner.append(record | {NESTED.format(depth + 1): place})
            outer_rows.append(row)
        limits.check_shape(table.source, len(inner), table.frame.width, limits.MOST_RECORD_CELLS)
    if not inner:
        return replace(table, frame=table.frame.clear(), lines=table.lines[:0]), []
    unfolded = tabulate(table.source, inner, table.lines[outer_rows])
    # MATLAB's matrices are there twice: as lists, and as name_1, name_2…
    names = "|".join(re.escape(str(find_field(table, field))) for field in present)
    kept = [
        name
        for name in table.frame.columns
        if name not in unfolded and not re.fullmatch(rf"({names})(_\d+)?", name)
    ]
    whole = name_columns(
        table.source,
        [*(table.titles[name] for name in kept), *unfolded.titles.values()],
        [*(table.frame[name].gather(np.array(outer_rows)) for name in kept), *unfolded.frame],
        unfolded.lines,
    )
    table = replace(table, frame=whole.frame, lines=whole.lines)
    table = replace(table, titles=whole.titles, twice=whole.twice)
    return unfold(table, [field for field in fields if field not in present])


def nesting(table: Records | pl.DataFrame) -> list[str]:
    """The fields that say where each row stood, outermost first."""
    return [name for depth in range(1, limits.DEEPEST) if (name := NESTED.format(depth)) in table]


def items(cell: str) -> list[Any] | None:
    """The items of a cell that holds a list."""
    with suppress(*NOT_PARSED):
        if isinstance(value := parse_cell(cell), list | tuple):
            return list(value)
        if isinstance(value, dict):
            return [value]
    return None


def cells_as_lists(cells: dict[str, str]) -> dict[str, list[Any]]:
    """Each cell as a list. MATLAB holds a list of keys as one text, and one item bare."""
    lists = {field: items(cell) for field, cell in cells.items()}
    has_several = any(found and len(found) > 1 for found in lists.values())
    plain = {field: list(cell) if has_several else [cell] for field, cell in cells.items()}
    return {field: plain[field] if found is None else found for field, found in lists.items()}


def _spread(field: str, value: Any) -> Record:
    """One item of an unfolded list, as fields."""
    if isinstance(value, dict):
        return dict(dotted(value))
    if isinstance(value, list):
        return {f"{field}_{place}": item for place, item in enumerate(value, 1)}
    return {field: value}
