"""Show what a lab's files hold."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from cogtransfer.files.importing.drafts.usual_names import likeliest, rank
from cogtransfer.files.importing.formats.records import Records
from cogtransfer.files.importing.nesting import cells_as_lists

MOST_VALUES = 1000  # counted for one field; times and ids would have no end
MOST_SHOWN = 80  # fields with their values; the rest are only named
ROWS_COMPARED = 100
MOST_KEYS = 4  # a longer list is one of trials, and not the presses or outcomes of one trial


class Survey:
    """Counts of the values in each field."""

    def __init__(self) -> None:
        self.rows = 0
        self.nested: list[str] = []  # the fields that seem to hold lists of trials
        self.filled: Counter[str] = Counter()
        self.values: dict[str, Counter[str]] = defaultdict(Counter)

    def observe(self, tables: Iterable[Records], notes: list[str]) -> Iterator[Records]:
        """Pass the tables on one by one, counting their values on the way."""
        for table in tables:
            notes += table.notes
            self.nested = self.nested or _lists_of_trials(table)
            self._add(table)
            yield table

    def _add(self, table: Records) -> None:
        self.rows += len(table.frame)
        for column in table.frame:
            title, cells = table.titles[column.name], column.cast(pl.String).drop_nulls()
            self.filled[title] += len(cells)
            if len(self.values[title]) < MOST_VALUES:
                counts = cells.alias("value").value_counts()
                counts = counts.sort(["count", "value"], descending=[True, False])
                self.values[title].update(dict(counts.head(MOST_VALUES).rows()))

    def fields(self) -> pl.DataFrame:
        rows = []
        for title, values in self.values.items():
            commonest = ", ".join(_escaped(value)[:24] for value, _ in values.most_common(4))
            rows.append((title, self.filled[title], commonest))
        return pl.DataFrame(rows, ["field", "rows", "commonest"], orient="row")

    def describe(self) -> list[str]:
        fields = self.fields()
        shown = [(_escaped(name), *rest) for name, *rest in fields.head(MOST_SHOWN).rows()]
        width = max([24, *(len(name) for name, *_ in shown if len(name) <= 60)])
        lines = [f"  {'Field':<{width}} {'Rows':>9}  Commonest values"]
        lines += [f"  {name:<{width}} {rows:>9,}  {values}" for name, rows, values in shown]
        if rest := fields["field"][MOST_SHOWN:].to_list():
            lines.append(f"  and {len(rest):,} more: {', '.join(map(_escaped, rest))}")
        return lines


def _lists_of_trials(table: Records) -> list[str]:
    """For a draft: the fields to unfold next, if each cell seems to hold several trials."""
    texts = {title: table.frame[name].cast(pl.String) for name, title in table.titles.items()}
    cells = pl.DataFrame({title: text for title, text in texts.items() if title[0] != "^"})
    choice, reward = likeliest("choice", cells), likeliest("reward", cells)
    if not reward:  # it may be inside a list of records
        for column in cells:
            keys = column.filter(column.str.starts_with("[{")).head(1).str.extract_all(r'"\w+":')
            if any(rank("reward", key[1:-2]) is not None for found in keys for key in found):
                return [column.name]
    with_lists = (
        name for name in (reward, choice) if name and cells[name].str.starts_with("[").any()
    )
    if not (title := next(with_lists, None)):
        return []
    rows = cells.drop_nulls(title).head(ROWS_COMPARED)
    fields = [
        column.name for column in rows if column.name == choice or column.str.starts_with("[").any()
    ]
    lists = [cells_as_lists(row) for row in rows[fields].fill_null("[]").iter_rows(named=True)]
    if np.median([len(row[title]) for row in lists]) <= MOST_KEYS:
        return []
    return [field for field in fields if all(len(row[field]) == len(row[title]) for row in lists)]


def _escaped(text: str) -> str:
    return repr(text)[1:-1]
