"""Read many files through a mapping into one table, whose messages still name each file."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Integers
from cogtransfer.core.errors import InputError
from cogtransfer.core.table import Table
from cogtransfer.files.headers import EmptyFileError, Layout
from cogtransfer.files.importing import fields
from cogtransfer.files.importing.mapping import Mapping
from cogtransfer.files.importing.records import Records, read_records
from cogtransfer.files.limits import check_shape

STRIDE = 2**32  # a line is its file's number times this, plus its line in that file
FASTEST_MS = 20  # a median response time below this is in seconds


@dataclass(frozen=True)
class Gathered(Table):
    """The rows of many files, each of which is one of the `parts`."""

    parts: Sequence[Table] = ()

    def place(self, lines: Integers) -> str:
        part, line = np.divmod(lines, STRIDE)
        involved = np.unique(part)
        places = [self.parts[each].place(line[part == each]) for each in involved[:2]]
        more = [f"and {len(involved) - 2:,} more files"] if len(involved) > 2 else []
        return "; ".join(places + more)


def read_each(files: Sequence[Path], layout: Layout, warnings: list[str]) -> Iterator[Records]:
    """The files that hold anything. PsychoPy leaves an empty one for each false start."""
    empty = []
    for file in files:
        try:
            yield read_records(file, layout)
        except EmptyFileError:
            empty.append(file)
            if len(empty) == len(files):
                raise
    if empty:
        warnings.append(f"These are empty, and were left out: {fields.some(empty)}.")


def gather(
    tables: Iterable[Records],
    apply: Callable[[Records, Counter[str]], Table],
    tally: Counter[str],
    warnings: list[str],
) -> Table:
    """The rows that `apply` keeps of each table. `tally` gets those dropped, by reason."""
    parts, empty, rows = [], [], 0
    for table in tables:
        part = apply(table, tally)
        warnings += part.notes
        if part.frame.is_empty():
            empty.append(table.source)
        else:
            parts.append(part)
            check_shape("The imported table", rows := rows + len(part.frame), part.frame.width)
    if not parts:
        reasons = "".join(f" {count:,} were dropped where {why}." for why, count in tally.items())
        raise InputError(f"No row is left.{reasons} Run without --mapping to see the values.")
    if empty:
        warnings.append(f"No row was kept from {fields.some(empty)}.")
    return Gathered(
        source="The imported table",
        frame=pl.concat([part.frame for part in parts], how="diagonal", rechunk=True),
        lines=np.concatenate(
            [part.lines.astype(np.int64) + index * STRIDE for index, part in enumerate(parts)]
        ),
        continental=any(part.continental for part in parts),
        parts=parts,
    )


def gather_mapped(
    files: Sequence[Path], mapping: Mapping, tally: Counter[str], warnings: list[str]
) -> Table:
    """Apply a mapping to each file. A field may be absent from some files, but not from all."""
    lacking: dict[str, list[str]] = defaultdict(list)

    def checked() -> Iterator[Records]:
        count, widest = 0, None
        for table in read_each(files, mapping.file, warnings):
            count += 1
            widest = table if widest is None or table.frame.width > widest.frame.width else widest
            yield table
        for field in mapping.used_fields:
            is_optional = "" in mapping.keep.get(field, [])
            if widest and len(lacking.get(field, [])) == count and not is_optional:
                raise fields.unknown_field(widest, field)

    def apply(table: Records, tally: Counter[str]) -> Table:
        absent = [field for field in mapping.used_fields if not fields.find_field(table, field)]
        nothing = pl.repeat(None, len(table.frame), dtype=pl.String, eager=True)
        for field in absent:
            lacking[field].append(table.source)
            name = f"~{table.frame.width}"
            table = replace(
                fields.with_cells(table, name, nothing), titles={**table.titles, name: field}
            )
        # That a field was never saved does not make every trial a miss.
        missed = {field: each for field, each in mapping.missed.items() if field not in absent}
        part = mapping.model_copy(update={"missed": missed}).apply(table, tally)
        if absent and len(part.frame):
            if not any(part.text(name).count() for name in ("choice", "reward", "key")):
                return fields.drop_rows(
                    part, part.parts() > 0, "the run ended before any choice", tally
                )
            note = f"{table.source} has no field {fields.some(absent)}, which was taken as empty."
            return replace(part, notes=[*part.notes, note])
        return part

    table = gather(checked(), apply, tally, warnings)
    mapping.check_numbering(table, table.lines // STRIDE)
    mapping.check_blocks(table)
    if in_seconds(table.text("rt_ms")):
        warnings.append("rt_ms seems to be in seconds. If so, add times = 1000 to it.")
    return _empty_missed_rewards(table, warnings)


def in_seconds(times: pl.Series) -> bool:
    numbers = times.str.replace(",", ".").cast(pl.Float64, strict=False)
    numbers = numbers.filter(numbers > 0)
    return 2 * (numbers < FASTEST_MS).sum() > len(numbers)


def _empty_missed_rewards(table: Table, warnings: list[str]) -> Table:
    """Empty the reward of 0 that programs commonly save when no choice was made."""
    if "choice" not in table or "reward" not in table:
        return table
    missed = (table.numbers("choice").is_null() & (table.numbers("reward") == 0)).fill_null(False)
    if missed.any():
        place = table.place(table.lines[missed.to_numpy()])
        warnings.append(f"{place}: no choice and a reward of 0, which was taken as a missed trial.")
    return replace(table, frame=table.frame.with_columns(table.frame["reward"].set(missed, None)))
