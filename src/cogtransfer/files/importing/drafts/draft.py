"""Guess a mapping from the names of fields, try it, and ask about whatever stays in doubt."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import polars as pl

from cogtransfer.core.errors import InputError
from cogtransfer.core.family import Family, all_families
from cogtransfer.core.messages import first_few
from cogtransfer.files.importing.drafts import usual_names
from cogtransfer.files.importing.drafts.checks import Tried, try_draft
from cogtransfer.files.importing.drafts.usual_names import (
    FILE,
    PART,
    ROW,
    TRIAL,
    given,
    matching,
    usual,
)
from cogtransfer.files.importing.fields import comparable
from cogtransfer.files.importing.formats.matlab import LETTER
from cogtransfer.files.importing.formats.records import Records, Source
from cogtransfer.files.importing.gathering import in_seconds
from cogtransfer.files.importing.nesting import nesting
from cogtransfer.files.limits import check_shape

SECTIONS = ("questions", "file", "fill", "keep", "drop", "derive", "missed", "columns")
OPTIONAL = ("session", "condition", "stage", "rt_ms")  # in any family's table
SUPPLIED = ("participant", "block", "trial")  # a draft can make these without a field
FLAGS = ["", "0", "1", "false", "true"]
MOST_LISTED = 20  # a field with this many values is not a list of keys or of kinds of row
LOWEST_KEY_CODE = 8  # Backspace; choices that start lower count the options
MOST_DIGITS = 8  # in a stimulus that has one digit for each dimension


class Draft:
    """A mapping for some files. `tried` is the table that it gave, if that passed the check."""

    def __init__(self, tables: list[Records], rows: pl.DataFrame, layout: Source) -> None:
        self.sections: dict[str, dict[str, str]] = {name: {} for name in SECTIONS}
        for key, value in layout.model_dump(exclude_defaults=True).items():
            self.sections["file"][key] = _quoted(value)
        self.warnings: list[str] = []
        self.tried: Tried | None = None
        self.tables = tables
        rows = self._with_trials(rows)
        self.blocks = ["{ value = 1 }  # no field looks like a block; learning starts anew in each"]
        self._participant(rows)
        self.family = self._other_columns(self._kept(rows))
        if None not in map(self.sections["columns"].get, self.family.columns):
            self._try(rows)

    def write(self) -> str:
        heading = f"# A draft for a {self.family.name} table, guessed from names. Check each line."
        blocks = [
            "\n".join([f"[{name}]", *(f"{_key(key)} = {value}" for key, value in lines.items())])
            for name, lines in self.sections.items()
            if lines
        ]
        return heading + "\n" + "\n\n".join(blocks) + "\n"

    def _map(self, name: str, source: str, remark: str = "") -> None:
        self.sections["columns"][name] = source + (f"  # {remark}" if remark else "")

    def ask(self, topic: str, question: str) -> None:
        """A mapping cannot be used until its questions have been deleted."""
        if topic not in self.sections["questions"]:
            self.sections["questions"][topic] = _quoted(question)
            self.warnings.append(f"The draft asks about {topic}: {question}")

    def _try(self, rows: pl.DataFrame) -> None:
        """Take the first guess at the blocks whose table passes the check."""
        columns, failures = self.sections["columns"], []
        for block in self.blocks if "block" in columns else [""]:
            columns |= {"block": block} if block else {}
            try:
                self.tried = try_draft(self.write(), self.tables, rows)
                break
            except InputError as error:
                failures.append(str(error))
        if not self.tried:
            self.ask("table", failures[-1])
            return
        self.warnings += self.tried.data.notes
        for topic, question in self.tried.questions.items():
            self.ask(topic, question)

    def _with_trials(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Mark the rows that have an outcome, which may be on the row after its choice."""
        choice, reward = usual("choice", rows), usual("reward", rows)
        if not (title := reward or choice):
            return rows.with_columns(pl.lit(True).alias(TRIAL))
        has_outcome, chose = given(rows[title]), given(rows[choice or title])
        if not (has_outcome & chose).any() and (has_outcome.shift(-1) & chose).any():
            self.sections["fill"][title] = '"next"  # it follows its choice'
            rows = rows.with_columns(pl.col(title).shift(-1).over(FILE, PART))
        return rows.with_columns(given(rows[title]).alias(TRIAL))

    def _participant(self, rows: pl.DataFrame) -> None:
        """Take the first field with an id's name, or else each file, folder or part."""
        runs = rows.filter(TRIAL).select(FILE, PART).unique()
        paths = [Path(self.tables[file].source).absolute() for file in runs[FILE].unique()]
        ids = [title for title in matching("participant", rows) if _is_id(title, rows)]
        outer = nesting(rows)[:-1]
        if ids:
            title = ids[0]
            self._map("participant", _quoted(title))
            if not given(rows[title]).filter(rows[TRIAL]).all() and _is_on_first_rows(title, rows):
                self.sections["fill"][title] = '"down"  # on first rows only'
            visits = rows.drop_nulls(title).n_unique([title, *matching("session", rows)[:1]])
            if visits < len(runs):
                doubt = f"Check that no two people share an id: {len(runs):,} runs have {visits:,}."
                if len(runs) == len(paths) and usual("block", rows):  # as with a file a block
                    self.warnings.append(doubt)
                else:
                    self.ask("participant", doubt)
        elif outer and len(paths) == 1:
            self._map("participant", _quoted(outer.pop(0)))
            self.ask("participant", "Is the outermost level of the file, nested_1, the people?")
        elif len(runs) > len(paths):
            self._map("participant", '{ file = "part" }', "no field looks like an id")
            blocks = matching("block", rows)[:1]
            if len(paths) > 1 or (blocks and rows.n_unique([PART, *blocks]) == len(runs)):
                self.ask(
                    "participant", "No field looks like an id. Is each part of a file a person?"
                )
            self.warnings.append("Each run in a file was taken as one person. Check that it is.")
        else:
            source = "name" if len({path.stem for path in paths}) == len(paths) else "folder"
            self._map("participant", f'{{ file = "{source}" }}', "no field looks like an id")
            if len(paths) == 1:
                self.warnings.append("No field looks like an id, so the file is one person.")
        if outer:
            self.blocks = [_source(outer[-1], ['again = "new"'])]
        elif usual("trial", rows) and (ids or len(paths) > 1):
            self.blocks.append("{ count = true }  # a new block where the trial numbers restart")

    def _kept(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Choose rows by the field that best tells trials from the rest, and return those rows."""
        trials, ways = rows.filter(TRIAL), []
        for title in matching("kind", trials):
            if not trials[title].has_nulls() and trials[title].n_unique() < MOST_LISTED:
                kinds = sorted(trials[title].unique())
                line = f"{_quoted(kinds)}  # the kinds with an outcome"
                ways.append((rows.filter(rows[title].is_in(kinds)), "keep", title, line))
        numbers = [
            each for name in ("counter", "trial", "block") for each in matching(name, trials)
        ]
        needed = [title for title in numbers if not trials[title].has_nulls()]
        # If missed trials have an outcome too, a row with none is no trial.
        choices = trials.select(matching("choice", trials))
        if choices.width and any(map(usual_names.means_missed, comparable(choices[:, 0]).unique())):
            needed += matching("reward", trials)[:1]
        for title in needed:
            ways.append((rows.filter(given(rows[title])), "drop", title, '""  # not trials'))
        kept, section, title, line = min([(rows, "", "", ""), *ways], key=lambda way: len(way[0]))
        if section:
            self.sections[section][title] = line
        return kept

    def _other_columns(self, rows: pl.DataFrame) -> Family:
        """Map all but the participant, for the family that the fields fit best, and return it."""
        trials = rows.filter(TRIAL)
        titles = [each.name for each in trials.drop(FILE, PART, ROW, TRIAL) if each.count()]
        family = max(all_families(), key=lambda each: _fit(each, trials, titles))
        for name in usual_names.USUAL_NAMES:
            if name != "participant" and name in (*family.columns, *OPTIONAL):
                self._usual_column(name, trials)
        for title in titles:
            name = usual_names.plain_name(title)
            if name == "correct" and not comparable(trials[title]).is_in(FLAGS).all():
                continue  # it names the right answer
            if name not in self.sections["columns"] and re.fullmatch(_columns(family), name):
                self._map(name, _quoted(title))
        if re.fullmatch(_columns(family), "option1_stimulus"):
            self._options(trials, titles)
        for name in (each for each in family.columns if each not in self.sections["columns"]):
            self.ask(name, f'Name its field under [columns], as {name} = "…", or use [derive].')
        return family

    def _usual_column(self, name: str, trials: pl.DataFrame) -> None:
        title = usual(name, trials)
        if name == "block":
            if title:  # with one List, E-Prime's Block numbers the trials
                numbers_trials = not trials.select(FILE, PART, title).is_duplicated().any()
                by_person = [title, *matching("participant", trials)[:1]]
                numbers_trials |= not trials.select(by_person).is_duplicated().any()
                self.blocks = [_quoted(title), *(self.blocks if numbers_trials else [])]
            self._map(name, self.blocks[0])
        elif name == "trial" and not title:
            self._map(name, "{ count = true }", "numbers the rows that are kept")
        elif title and name in ("choice", "rt_ms"):
            cells = self._joined(name, trials)
            firsts, steps = usual_names.first_items(cells)
            if name == "choice":
                self._choice(firsts, steps, trials)
            elif in_seconds(firsts):
                self._map(name, _source(cells.name, [*steps, "times = 1000"]), "from seconds")
            else:
                self._map(name, _source(cells.name, steps))
        elif title and (name != "session" or trials[title].drop_nulls().n_unique() > 1):
            self._map(name, _quoted(title))

    def _joined(self, name: str, trials: pl.DataFrame) -> pl.Series:
        """The likeliest field, with those that take turns with it, as two keyboards do."""
        found = matching(name, trials)
        if name == "rt_ms" and "choice" in self.sections["columns"]:  # the same keyboard's first
            keyboard = str(usual("choice", trials)).rpartition(".")[0]
            found.sort(key=lambda title: title.rpartition(".")[0] != keyboard)
        cells, *others = (trials[title].set(~given(trials[title]), None) for title in found)
        fields = found[:1]
        for other in others:
            if not (cells.is_not_null() & other.is_not_null()).any():
                new = [each for each in set(other.drop_nulls()) - set(cells) if each[:1] != "["]
                in_doubt = not all(map(usual_names.means_missed, new))
                cells, fields = cells.fill_null(other), [*fields, other.name]
            else:
                is_rival = usual_names.rank(name, other.name) == usual_names.rank(name, found[0])
                in_doubt = is_rival and other.drop_nulls().n_unique() > 1
            if in_doubt and name == "choice":
                self.ask(
                    name, f"Both {found[0]!r} and {other.name!r} hold responses, of other kinds."
                )
        if len(fields) == 1:
            return cells
        quoted = ", ".join('"' + field.replace('"', '""') + '"' for field in fields)
        self.sections["derive"][f"any_{name}"] = _quoted(f"COALESCE({quoted})")
        return cells.alias(f"any_{name}")

    def _choice(self, cells: pl.Series, steps: list[str], trials: pl.DataFrame) -> None:
        """List the misses and number the options. Ask where a value's rewards belie its name."""
        title, cells = cells.name, comparable(cells)
        if flag := usual("timed_out", trials):
            self.sections["missed"][flag] = "[1, true]"
            in_time = ~comparable(trials[flag]).is_in(["1", "true"])
            cells, trials = cells.filter(in_time), trials.filter(in_time)
        values, unpaid = sorted(cells.unique()), _unpaid(trials, cells)
        misses = [each for each in values if usual_names.means_missed(each) and each in unpaid]
        options = [each for each in values if each not in misses]
        if misses:
            self.sections["missed"][title] = _quoted([*misses, "None", "[]"] if steps else misses)
        is_counted = all(re.fullmatch(r"\d{1,9}", each) for each in options)
        is_counted = is_counted and min(map(int, options), default=0) < LOWEST_KEY_CODE
        remark = ""
        if is_counted and "0" in options:
            steps, remark = [*steps, "add = 1"], "if 0 is an option, not a miss"
        elif not is_counted and len(options) < MOST_LISTED:
            keys = sorted(set(map(str.lower, options)))  # Caps Lock makes no other option
            codes = [f"{_quoted(each)} = {keys.index(each.lower()) + 1}" for each in options]
            steps, remark = [*steps, f"recode = {{ {', '.join(codes)} }}"], "check the order"
        self._map("choice", _source(title, steps), remark)
        remedy = "If it marks a miss, list it under [missed], and count the other values from 1."
        if paid := [repr(each) for each in options if usual_names.means_missed(each)]:
            self.ask("choice", f"{first_few(paid)} paid, so it is taken as an option. {remedy}")
        if (never := [repr(each) for each in options if each in unpaid]) and len(options) > 2:
            self.ask(
                "choice", f"{first_few(never)} never paid, but is taken as an option. {remedy}"
            )

    def _options(self, trials: pl.DataFrame, titles: list[str]) -> None:
        """Map a cue, and fields like Stim1 or Stim12 to the features of the options."""
        if cue := usual("cue", trials):
            self._map("cue_stimulus", _quoted(cue))
        matches = {
            each: re.fullmatch(usual_names.OPTION, usual_names.plain_name(each)) for each in titles
        }
        found = {title: match[1] for title, match in matches.items() if match}
        for title, number in found.items():
            lengths = {len(each) if each.isdigit() else 0 for each in trials[title].drop_nulls()}
            if len(number) == 2 and "9" not in found.values():
                remark = f"if this is option {number[0]}, dimension {number[1]}"
                self._map(f"option{number[0]}_dimension{number[1]}", _quoted(title), remark)
            elif len(lengths) > 1 or not 2 <= min(lengths) <= MOST_DIGITS:
                self._map(f"option{number}_stimulus", _quoted(title))
            else:
                for item in range(1, min(lengths) + 1):
                    steps = ['split = ""', f"item = {item}"]
                    self._map(f"option{number}_digit{item}", _source(title, steps))
        if found and "recode" in self.sections["columns"].get("choice", ""):
            self.ask("order", "Does recode give each response the number of its option?")


def known_fields(tables: Iterable[Records]) -> tuple[list[Records], pl.DataFrame]:
    """The tables with only the fields that a draft may use, to save memory, and all their rows."""
    pattern = "|".join([usual_names.OPTION, r"nested_\d+", *map(_columns, all_families())])
    slim: list[Records] = []
    frames, count, seen = [], 0, set[str]()
    for table in tables:
        titles = {}
        for name, title in table.titles.items():
            cells = table.frame[name].drop_nulls()
            is_label = 1 < cells.n_unique() <= len(cells) / 2  # of people, blocks or stimuli
            if (
                is_label
                or usual_names.is_usual(title)
                or re.fullmatch(pattern, usual_names.plain_name(title))
            ):
                titles[name] = title
            if name + LETTER in table and usual_names.rank("choice", title) is not None:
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


def _columns(family: Family) -> str:
    """A regular expression for the names of all the columns that a family reads."""
    return "|".join(filter(None, [*map(re.escape, family.columns), family.other_columns]))


def _fit(family: Family, trials: pl.DataFrame, titles: list[str]) -> tuple[int, int]:
    """A family's columns that were found, less the others. In a tie, exact names count."""
    unnamed = set(family.columns) - set(map(usual_names.plain_name, titles))
    missing = (
        unnamed - {name for name in usual_names.USUAL_NAMES if usual(name, trials)} - set(SUPPLIED)
    )
    return len(family.columns) - 2 * len(missing), -len(unnamed)


def _is_id(title: str, rows: pl.DataFrame) -> bool:
    """Whether a field holds ids, and not OpenSesame's unset 0 or the numbers of the rows."""
    name, trials = usual_names.plain_name(title), rows.filter(TRIAL).select(FILE, title)
    is_unset = name == "subject_nr" and (rows[title].drop_nulls() == "0").all()
    is_row_number = name == "id" and len(trials) > 1 and not trials.is_duplicated().any()
    return given(rows[title]).any() and not is_unset and not is_row_number


def _is_on_first_rows(title: str, rows: pl.DataFrame) -> bool:
    """Whether each id is written once, with one kind of empty cell below."""
    is_given = given(rows[title])
    repeats = rows.filter(is_given).select(FILE, PART, title).is_duplicated().any()
    return not repeats and rows[title].filter(~is_given).n_unique() == 1


def _unpaid(trials: pl.DataFrame, choices: pl.Series) -> list[str]:
    """The choices that always had the same outcome, of 0 or less, as a miss would."""
    if not (title := usual("reward", trials)):
        return [each for each in choices.unique() if usual_names.means_missed(each)]
    text = comparable(trials[title]).str.replace(",", ".").replace({"true": "1", "false": "0"})
    reward = text.cast(pl.Float64, strict=False).fill_null(0)  # a word is not known to pay
    never = (pl.col("reward").n_unique() == 1) & (pl.max("reward") <= 0)
    each = pl.DataFrame({"choice": choices, "reward": reward}).group_by("choice").agg(never)
    return sorted(each.filter("reward")["choice"])


def _source(title: str, steps: list[str]) -> str:
    return f"{{ from = {_quoted(title)}, {', '.join(steps)} }}" if steps else _quoted(title)


def _key(title: str) -> str:
    return title if re.fullmatch(r"[A-Za-z0-9_]+", title) else _quoted(title)


def _quoted(value: object) -> str:
    if isinstance(value, str) and '"' in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
