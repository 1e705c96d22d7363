"""Show what a lab's files hold, and draft a mapping from the names that labs commonly use."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import polars as pl

from cogtransfer.engine.table import Table
from cogtransfer.files.headers import column_name

MOST_VALUES, MOST_SHOWN = 1000, 80  # counted for a field, and fields shown
USUAL_NAMES = {
    "participant": "participant participant_id subject subject_id subjid subj sub uniqueid "
    "prolific_pid workerid pid id",
    "condition": "condition",
    "block": "block block_number game round",
    "stage": "stage",
    "trial": "trial trial_number trial_num",
    "choice": "choice response action arm",
    "reward": "reward outcome points feedback payoff",
    "rt_ms": "rt_ms rt reaction_time response_time",
}
GRID_NAMES = re.compile(r"press|context|x|y|key|move|goal|goal_.+_[xy]|walls|width|height|keys")
STAND_INS = {
    "participant": '{ file = "name" }  # no field looks like an id',
    "block": "{ value = 1 }  # no field looks like a block; learning starts anew in each",
    "trial": "{ count = true }  # numbers the rows that are kept",
}

Counts = dict[str, Counter[str]]


class Survey:
    """The values of each field, in all rows and in those that look like trials."""

    def __init__(self, tables: Iterable[Table]) -> None:
        self.rows = 0
        self.filled: Counter[str] = Counter()
        self.everywhere: Counts = defaultdict(Counter)
        self.in_trials: Counts = defaultdict(Counter)
        for table in tables:
            cells = {table.titles[each.name]: each.cast(pl.String) for each in table.frame}
            reward = _usual("reward", cells) or _usual("choice", cells)
            is_trial = pl.Series([True] * len(table.frame), dtype=pl.Boolean)
            if reward:
                is_trial = ~cells[reward].fill_null("").is_in(["", "null"])
            self.rows += len(table.frame)
            for title, column in cells.items():
                self.filled[title] += column.count()
                _count(self.everywhere[title], column)
                _count(self.in_trials[title], column.filter(is_trial))

    def fields(self) -> pl.DataFrame:
        rows = [
            (
                title,
                self.filled[title],
                ", ".join(repr(value)[1:-1][:24] for value, _ in values.most_common(4)),
            )
            for title, values in self.everywhere.items()
        ]
        return pl.DataFrame(rows, ["field", "rows", "commonest"], orient="row")

    def describe(self) -> list[str]:
        fields = self.fields()
        lines = [f"  {'Field':<24} {'Rows':>9}  Commonest values"]
        lines += [
            f"  {repr(name)[1:-1][:24]:<24} {rows:>9,}  {values}"
            for name, rows, values in fields.head(MOST_SHOWN).rows()
        ]
        return lines + [f"  and {len(fields) - MOST_SHOWN:,} more"] * (len(fields) > MOST_SHOWN)

    def draft(self) -> str:
        seen = {title: values for title, values in self.in_trials.items() if values}
        lines = ["# A draft, guessed from the fields' names. Check each line before you use it."]
        for title in ("trial_type", "phase"):
            if title in seen and len(seen[title]) < min(20, len(self.everywhere[title])):
                kinds = ", ".join(map(_quoted, sorted(seen[title])))
                lines += ["[keep]", f"{title} = [{kinds}]  # the kinds of row with an outcome", ""]
                break
        lines.append("[columns]")
        is_grid = {"context", "x", "y"} <= set(map(column_name, seen))
        for name in USUAL_NAMES:
            if not is_grid or name not in ("choice", "block"):
                lines += _line(name, _usual(name, seen), seen)
        for title, values in seen.items():
            name = column_name(title)
            if re.fullmatch(r"option\d+_\w+", name) or (is_grid and GRID_NAMES.fullmatch(name)):
                lines.append(f"{_quoted(name)} = {_quoted(title)}")
            elif option := re.fullmatch(r"(?:stim|stimulus|stimuli|option)_?([1-9]\d?)", name):
                lines += _option_lines(option[1], title, values)
        return "\n".join(lines) + "\n"


def _count(counts: Counter[str], cells: pl.Series) -> None:
    if len(counts) < MOST_VALUES:
        commonest = cells.drop_nulls().alias("value").value_counts()
        counts.update(
            dict(
                commonest.sort(["count", "value"], descending=[True, False])
                .head(MOST_VALUES)
                .rows()
            )
        )


def _usual(name: str, titles: Iterable[str]) -> str | None:
    by_name = {column_name(title): title for title in titles}
    return next((by_name[each] for each in USUAL_NAMES[name].split() if each in by_name), None)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _line(name: str, title: str | None, seen: Counts) -> list[str]:
    if title is None:
        if name in ("choice", "reward"):
            return [f'# {name} = "?"  # name the field that holds it']
        return [f"{name} = {STAND_INS[name]}"] if name in STAND_INS else []
    values = sorted(set(seen[title]) - {"null", "NA"})
    if name == "choice" and values and values[0] in ("0", "0.0"):
        return [f"choice = {{ from = {_quoted(title)}, add = 1 }}  # if 0 is an option, not a miss"]
    if name == "choice" and len(values) < 20 and not any(each[:1].isdigit() for each in values):
        codes = ", ".join(f"{_quoted(each)} = {place}" for place, each in enumerate(values, 1))
        return [
            f"choice = {{ from = {_quoted(title)}, recode = {{ {codes} }} }}  # check the order"
        ]
    return [f"{name} = {_quoted(title)}"]


def _option_lines(option: str, title: str, values: Counter[str]) -> list[str]:
    lengths = {len(value) if value.isdigit() else 0 for value in values}
    if len(lengths) > 1 or not 2 <= min(lengths) <= 8:
        return [f"option{option}_stimulus = {_quoted(title)}"]
    return [
        f'option{option}_digit{item} = {{ from = {_quoted(title)}, split = "", item = {item} }}'
        for item in range(1, min(lengths) + 1)
    ]
