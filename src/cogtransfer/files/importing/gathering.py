"""Read many files through a mapping into one table, whose messages still name each file."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Integers
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import likeliest_family
from cogtransfer.core.messages import first_few
from cogtransfer.core.table import Table
from cogtransfer.core.times import in_seconds
from cogtransfer.files.importing import fields
from cogtransfer.files.importing.formats.records import Records, Source, read_records
from cogtransfer.files.importing.mapping import LINES_A_FILE, Mapping, Rules
from cogtransfer.files.importing.nesting import unfold
from cogtransfer.files.limits import check_shape
from cogtransfer.files.tables.headers import EmptyFileError, column_name


@dataclass(frozen=True)
class Gathered(Table):
    """The rows of many files, each of which is one of the `parts`."""

    parts: Sequence[Table] = ()

    def place(self, lines: Integers) -> str:
        part, line = np.divmod(lines, LINES_A_FILE)
        involved = np.unique(part)
        places = [self.parts[index].place(line[part == index]) for index in involved[:2]]
        more = [f"and {len(involved) - 2:,} more files"] if len(involved) > 2 else []
        return "; ".join(places + more)


def read_files(files: Sequence[Path], layout: Source, warnings: list[str]) -> Iterator[Records]:
    """Read each file, and leave out empty ones, as PsychoPy saves for each false start."""
    empty, widest, unseen = [], None, list(layout.unfold)
    for file in files:
        try:
            table, absent = unfold(read_records(file, layout), layout.unfold)
            widest = table if widest is None or table.frame.width > widest.frame.width else widest
            unseen = [field for field in unseen if field in absent]
            yield table
        except EmptyFileError:
            empty.append(file)
            if len(empty) == len(files):
                raise
    if widest and unseen:
        raise fields.unknown_field(widest, unseen[0])
    if empty:
        warnings.append(f"These are empty, and were left out: {first_few(empty)}.")


def gather(
    tables: Iterable[Records],
    apply: Callable[[Records, Counter[str]], Table],
    tally: Counter[str],
    warnings: list[str],
) -> Gathered:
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
        warnings.append(f"No row was kept from {first_few(empty)}.")
    return Gathered(
        source="The imported table",
        frame=pl.concat([part.frame for part in parts], how="diagonal", rechunk=True),
        lines=np.concatenate(
            [part.lines.astype(np.int64) + index * LINES_A_FILE for index, part in enumerate(parts)]
        ),
        continental=any(part.continental for part in parts),
        parts=parts,
    )


def gather_mapped(
    files: Sequence[Path], mapping: Mapping, tally: Counter[str], warnings: list[str]
) -> Table:
    """Apply a mapping to each file. What can be told without the files is checked first."""
    _require_columns(mapping)
    layouts = [
        (rules, [file for file in files if file.absolute().match(rules.match)])
        for rules in mapping.layouts
    ]
    for rules, matched in layouts:
        if not matched:
            raise InputError(
                f"No file matches {rules.match!r} under [[files]]. There are {first_few(files)}."
            )
    taken = {file for _, matched in layouts for file in matched}
    if unmatched := [file for file in files if file not in taken]:
        warnings.append(f"These match no [[files]], and were left out: {first_few(unmatched)}.")
    whole = None
    for rules, matched in layouts:
        table = apply_rules(read_files(matched, rules.file, warnings), rules, tally, warnings)
        whole = _append_layout(whole, table, rules.numbered) if whole else table
    assert whole
    if "reward" not in whole and "outcomes_shown" in whole:  # as in a test without feedback
        whole = replace(whole, frame=whole.frame.with_columns(whole.text("reward")))
    return whole


def apply_rules(
    tables: Iterable[Records], rules: Rules, tally: Counter[str], warnings: list[str]
) -> Gathered:
    """Make one table of files of one layout. A field may be absent from some, but not from all."""
    lacking: Counter[str] = Counter()
    used = rules.used_fields

    def requiring_fields() -> Iterator[Records]:
        count, widest = 0, None
        for table in tables:
            count += 1
            widest = table if widest is None or table.frame.width > widest.frame.width else widest
            yield table
        for field in used:
            is_optional = "" in rules.keep.get(field, [])
            if widest and lacking[field] == count and not is_optional:
                raise fields.unknown_field(widest, field)

    def apply(table: Records, tally: Counter[str]) -> Table:
        absent = [field for field in used if not fields.find_field(table, field)]
        nothing = pl.repeat(None, len(table.frame), dtype=pl.String, eager=True)
        lacking.update(absent)
        for field in absent:
            table = fields.with_field(table, field, nothing)
        # That a field was never saved does not make every trial a miss.
        missed = {field: values for field, values in rules.missed.items() if field not in absent}
        part = rules.model_copy(update={"missed": missed}).apply(table, tally)
        if absent and len(part.frame):
            if not any(part.text(name).count() for name in ("choice", "reward", "key")):
                return fields.drop_rows(
                    part, part.parts() > 0, "the run ended before any choice", tally
                )
            note = f"{table.source} has no field {first_few(absent)}, which was taken as empty."
            return replace(part, notes=[*part.notes, note])
        return part

    table = gather(requiring_fields(), apply, tally, warnings)
    rules.check_numbering(table, table.lines // LINES_A_FILE)
    rules.check_blocks(table)
    if in_seconds(table.text("rt_ms")):
        warnings.append("rt_ms seems to be in seconds. If so, add times = 1000 to it.")
    return _empty_missed_rewards(table, warnings)


def _require_columns(mapping: Mapping) -> None:
    """Refuse a layout that lacks a column of the family that it most resembles."""
    for rules in mapping.layouts:
        names = set(map(column_name, rules.columns))
        names |= {"reward"} if "outcomes_shown" in names else set()
        family = likeliest_family(names)
        source = f"The mapping of {rules.match}" if mapping.files else "The mapping"
        if missing := [name for name in family.columns if name not in names]:
            raise InputError(
                f"{source}: missing column {', '.join(map(repr, missing))}. Add it under [columns]."
            )


def _append_layout(earlier: Gathered, later: Gathered, numbered: Sequence[str]) -> Gathered:
    """Join the tables of two layouts. Blocks and trials that are `numbered` count on."""
    for name in numbered:
        keys = ["participant", "session", *(["block"] if name == "trial" else [])]
        before, after = (
            pl.DataFrame([*map(table.labels, keys), table.integers(name)])
            for table in (earlier, later)
        )
        lasts = before.group_by(keys).agg(last=pl.max(name))
        after = after.join(lasts, keys, "left", nulls_equal=True, maintain_order="left")
        numbers = (after[name] + after["last"].fill_null(0)).cast(pl.String)
        later = replace(later, frame=later.frame.with_columns(numbers))
    check_shape(earlier.source, len(earlier.frame) + len(later.frame), earlier.frame.width)
    return replace(
        earlier,
        frame=pl.concat([earlier.frame, later.frame], how="diagonal", rechunk=True),
        lines=np.concatenate([earlier.lines, later.lines + len(earlier.parts) * LINES_A_FILE]),
        continental=earlier.continental or later.continental,
        parts=[*earlier.parts, *later.parts],
    )


def _empty_missed_rewards(table: Gathered, warnings: list[str]) -> Gathered:
    """Empty the reward of 0 that programs commonly save when no choice was made."""
    if "choice" not in table or "reward" not in table:
        return table
    missed = (table.numbers("choice").is_null() & (table.numbers("reward") == 0)).fill_null(False)
    if missed.any():
        place = table.place(table.lines[missed.to_numpy()])
        warnings.append(f"{place}: no choice and a reward of 0, which was taken as a missed trial.")
    return replace(table, frame=table.frame.with_columns(table.frame["reward"].set(missed, None)))
