"""Show what a lab's files hold."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import polars as pl

from cogtransfer.files.importing.nesting import lists_of_trials
from cogtransfer.files.importing.records import Records

MOST_VALUES = 1000  # counted for one field; times and ids would have no end
MOST_SHOWN = 80  # fields with their values; the rest are only named


class Survey:
    """The values of each field."""

    def __init__(self) -> None:
        self.rows = 0
        self.nested: list[str] = []  # the fields that seem to hold lists of trials
        self.filled: Counter[str] = Counter()
        self.values: dict[str, Counter[str]] = defaultdict(Counter)

    def passing(self, tables: Iterable[Records], notes: list[str]) -> Iterator[Records]:
        """Survey each table on its way."""
        for table in tables:
            notes += table.notes
            self.nested = self.nested or lists_of_trials(table)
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


def _escaped(text: str) -> str:
    return repr(text)[1:-1]
