"""Show what a lab's files hold."""

from collections import Counter, defaultdict

import polars as pl

from cogtransfer.core.table import Table

MOST_VALUES, MOST_SHOWN = 1000, 80  # counted for a field, and fields shown


class Survey:
    """The values of each field."""

    def __init__(self) -> None:
        self.rows = 0
        self.filled: Counter[str] = Counter()
        self.values: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, table: Table) -> None:
        self.rows += len(table.frame)
        for column in table.frame:
            title, cells = table.titles[column.name], column.cast(pl.String).drop_nulls()
            self.filled[title] += len(cells)
            if len(self.values[title]) < MOST_VALUES:
                counts = cells.alias("value").value_counts()
                counts = counts.sort(["count", "value"], descending=[True, False])
                self.values[title].update(dict(counts.head(MOST_VALUES).rows()))

    def fields(self) -> pl.DataFrame:
        rows = [
            (
                title,
                self.filled[title],
                ", ".join(repr(value)[1:-1][:24] for value, _ in values.most_common(4)),
            )
            for title, values in self.values.items()
        ]
        return pl.DataFrame(rows, ["field", "rows", "commonest"], orient="row")

    def describe(self) -> list[str]:
        fields = self.fields()
        shown = [(repr(name)[1:-1], *rest) for name, *rest in fields.head(MOST_SHOWN).rows()]
        width = max([24, *(len(name) for name, *_ in shown if len(name) <= 60)])
        lines = [f"  {'Field':<{width}} {'Rows':>9}  Commonest values"]
        lines += [f"  {name:<{width}} {rows:>9,}  {values}" for name, rows, values in shown]
        if rest := fields["field"][MOST_SHOWN:].to_list():
            lines.append(
                f"  and {len(rest):,} more: {', '.join(repr(each)[1:-1] for each in rest)}"
            )
        return lines
