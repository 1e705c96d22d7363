"""Draft a mapping from the names that labs commonly use, and ask where a guess could mislead."""

import json
import re
from collections import defaultdict
from pathlib import Path

import polars as pl

from cogtransfer.core.family import Family, all_families
from cogtransfer.files.headers import NOTHING, Layout, column_name
from cogtransfer.files.importing.columns import find_item
from cogtransfer.files.importing.fields import comparable, some
from cogtransfer.files.importing.gathering import in_seconds
from cogtransfer.files.importing.records import Records
from cogtransfer.files.limits import check_shape

# Patterns for names in our spelling, the likeliest first. A MATLAB struct's name may come before.
USUAL_NAMES = {
    "participant": r"participant participant_private_id participant_?(id|nr|number|code) subject "
    r"subj(ect)?_?(id|num|number|no) subj sub uniqueid prolific_?p?id (jatos)?studyresultid "
    r"subject_nr participant_public_id (jatos)?worker_?id openlabid observation run_id pid id",
    "session": r"session session_(nr|num|number) visit",
    "condition": r"condition",
    "block": r"block block_?(nr|num|number) game round \w*block\w*_thisn "
    r"\w*block\w*_thisrepn count_block_sequence",
    "stage": r"stage",
    "trial": r"trial trial_number trial_num",
    "choice": r"choice response action arm key_press button_pressed \w+_keys \w+_resp",
    "reward": r"reward outcome points feedback payoff",
    "rt_ms": r"rt_ms rt reaction_time response_time \w+_rt",
}
# Fields that tell trials from other rows, by their value or by having one.
KINDS = r"trial_type|phase|task|sender|zone_type|screen_name|display|response_type"
COUNTERS = r"\w+_thisn"
OPTION = r"(?:stim|stimulus|stimuli|option)_?([1-9]\d?)"
KNOWN = "|".join([*" ".join(USUAL_NAMES.values()).split(), KINDS, COUNTERS, OPTION, "timed_out"])
MISS = re.compile(r"\[\]|-\d+|miss(ed|ing)?|time[d _-]*out|too[ _-]?(slow|late)|no[ _-]?resp\w*")
OPTIONAL = ("session", "condition", "stage", "rt_ms")  # in any family's table
SUPPLIED = ("participant", "block", "trial")  # a draft can make these without a field
MOST_LISTED = 20  # a field with this many values is not a list of keys or of kinds of row
LOWEST_KEY_CODE = 8  # Backspace; choices that start lower count the options
MOST_DIGITS = 8  # in a stimulus that has one digit for each dimension
# The draft's own columns: each row's file, its part, and whether it is a trial.
FILE, PART, TRIAL = " file", " part", " trial"  # no title starts with a space


class Draft:
    """`add` each file, and then `write` the mapping. `doubts` has the warnings to go with it."""

    def __init__(self, layout: Layout) -> None:
        self.paths: list[Path] = []
        self.frames: list[pl.DataFrame] = []  # only the fields with known names, to save memory
        self.possible_ids: dict[str, list[set[str]]] = defaultdict(
            list
        )  # values, by field and file
        names = ("file", "fill", "keep", "drop", "missed", "columns")
        self.sections: dict[str, list[str]] = {name: [] for name in names}
        for key, value in layout.model_dump(exclude_defaults=True).items():
            self.sections["file"].append(f"{key} = {json.dumps(value)}")
        self.doubts: list[str] = []

    def add(self, table: Records) -> None:
        cells = {table.titles[each.name]: each.cast(pl.String) for each in table.frame}
        pattern = "|".join([KNOWN, *map(_column_pattern, all_families())])
        known = {title: cells[title] for title in cells if re.fullmatch(pattern, _name(title))}
        frame = pl.DataFrame({PART: table.parts()} | known)
        is_trial, _ = _trials(frame)
        for title in (title for title in cells if title not in known):
            # An id stays the same for several trials, and never comes back.
            runs = cells[title].filter(is_trial).drop_nulls().alias("").rle().struct.unnest()
            if len(runs) and runs["value"].is_unique().all() and (runs["len"] > 1).all():
                self.possible_ids[title].append(set(runs["value"]))
        self.frames.append(frame.with_columns(pl.lit(len(self.paths)).alias(FILE)))
        self.paths.append(Path(table.source).absolute())

    def write(self) -> str:
        titles = {title for frame in self.frames for title in frame.columns}
        check_shape("The import", sum(map(len, self.frames)), len(titles))
        rows = pl.concat(self.frames, how="diagonal")
        is_trial, late_reward = _trials(rows)
        if late_reward:
            self.sections["fill"].append(f'{_key(late_reward)} = "next"  # it follows its choice')
            rows = rows.with_columns(rows[late_reward].shift(-1))
        rows = rows.with_columns(is_trial.alias(TRIAL))
        if ids := [title for title in _matching("participant", rows) if _is_id(title, rows)]:
            self._participant_from_field(ids, rows)
        else:
            self._participant_from_file(rows)
        family = self._other_columns(self._kept(rows))
        blocks = ["\n".join([f"[{name}]", *own]) for name, own in self.sections.items() if own]
        heading = f"# A draft for a {family.name} table, guessed from names. Check each line."
        return heading + "\n" + "\n\n".join(blocks) + "\n"

    def _map(self, name: str, source: str, remark: str = "") -> None:
        self.sections["columns"].append(f"{name} = {source}" + (f"  # {remark}" if remark else ""))

    def _ask(self, name: str, source: str, question: str) -> None:
        """The line is left as a comment, so the draft cannot be used until it is answered."""
        self._map(f"# {name}", source, question)
        self.doubts.append(f"The draft leaves {name} to you: {question}.")

    def _participant_from_field(self, ids: list[str], rows: pl.DataFrame) -> None:
        """Map the first of the fields with an id's name, unless that could merge people."""
        title, session = ids[0], _usual("session", rows)
        varied = [each for each in ids if rows[each].drop_nulls().n_unique() > 1]
        has_gaps = not _given(rows[title]).filter(rows[TRIAL]).all()
        if varied and title not in varied:
            question = f"{title!r} never changes, but {varied[0]!r} does. Name the id"
            self._ask("participant", '"?"', question)
        elif has_gaps and not _is_on_first_rows(title, rows):
            question = (
                f"some trials have no {title!r}. Give them one, or drop them, or add "
                f'{_key(title)} = "down" under [fill] if they belong to the person above'
            )
            self._ask("participant", _quoted(title), question)
        else:
            self._map("participant", _quoted(title))
            if has_gaps:
                self.sections["fill"].append(f'{_key(title)} = "down"  # on first rows only')
        n_runs = rows.filter(TRIAL).select(FILE, PART).n_unique()
        n_ids = rows.drop_nulls(title).n_unique([title, session] if session else title)
        if n_ids < n_runs:
            self.doubts.append(
                f"There are {n_runs:,} files or runs with trials, but only {n_ids:,} values of "
                f"{title}. Check that no two people share one."
            )

    def _participant_from_file(self, rows: pl.DataFrame) -> None:
        """Take each part, file or folder as a person, unless another field may be the id."""
        runs = rows.filter(TRIAL).select(FILE, PART).unique()
        paths = [self.paths[each] for each in runs[FILE].unique()]
        source = "name" if len({path.stem for path in paths}) == len(paths) else "folder"
        # Unlike a block's label, an id is not found again in another file.
        others = [
            repr(title)
            for title, by_file in self.possible_ids.items()
            if len(by_file) < sum(map(len, by_file)) == len(set().union(*by_file))
        ]
        if len(runs) > len(paths) and source == "name":
            self._map("participant", '{ file = "part" }', "no field looks like an id")
            self.doubts.append("Each run in a file was taken as one person. Check that it is.")
        elif others or len(runs) > len(paths):
            question = "name the field with the id"
            if others:
                question += f", such as {some(others)}"
                question += ', or use { file = "name" } if each file is one person'
            self._ask("participant", '"?"', question)
        else:
            self._map("participant", f'{{ file = "{source}" }}', "no field looks like an id")
            if len(paths) == 1:
                self.doubts.append(
                    "No field looks like an id, so the file was taken as one person."
                )

    def _kept(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Choose rows by the field that best tells trials from the rest, and return those rows."""
        best, section, line = rows, "keep", ""
        for cells in rows:
            own, name = cells.filter(rows[TRIAL]), _name(cells.name)
            if not len(own) or own.has_nulls():
                continue
            if re.fullmatch(KINDS, name) and own.n_unique() < MOST_LISTED:
                kinds = sorted(own.unique())
                left = rows.filter(cells.is_in(kinds))
                found = "keep", f"[{', '.join(map(_quoted, kinds))}]  # the kinds with an outcome"
            elif re.fullmatch(COUNTERS, name):
                left, found = rows.filter(_given(cells)), ("drop", '""  # rows outside the loop')
            else:
                continue
            if len(left) < len(best):
                best, section, line = left, found[0], f"{_key(cells.name)} = {found[1]}"
        if line:
            self.sections[section].append(line)
        if choice := _usual("choice", rows):
            answers = rows[choice].filter(rows[TRIAL]).drop_nulls().unique().implode()
            given, kept = (int(own[choice].is_in(answers).sum()) for own in (rows, best))
            if unpaid := given - kept:
                self.doubts.append(
                    f"The draft leaves out rows that have a trial's response but no outcome "
                    f"({unpaid:,}). If they are a test without feedback, keep them, and give them "
                    "none in a column outcomes_shown."
                )
        if doubtful := len(best) - best[TRIAL].sum():
            self.doubts.append(
                f"The draft keeps rows with no outcome ({doubtful:,}). If they are not missed "
                "trials, leave them out with [keep] or [drop]."
            )
        return best

    def _other_columns(self, rows: pl.DataFrame) -> Family:
        """Map all but the participant, for the family that the fields fit best, and return it."""
        trials = rows.filter(TRIAL)
        titles = [each.name for each in trials.drop(FILE, PART, TRIAL) if each.count()]
        family = max(all_families(), key=lambda each: _fit(each, trials, titles))
        for name in USUAL_NAMES:
            if name != "participant" and name in (*family.columns, *OPTIONAL):
                self._usual_column(name, _usual(name, trials), rows)
        for title in titles:
            name = _name(title)
            if name not in USUAL_NAMES and re.fullmatch(_column_pattern(family), name):
                self._map(_key(name), _quoted(title))
        for name in family.columns:
            if name not in (*USUAL_NAMES, *map(_name, titles)):
                self._ask(name, '"?"', "name the field that holds it")
        if re.fullmatch(_column_pattern(family), "option1_stimulus"):
            self._options(trials, titles)
        return family

    def _usual_column(self, name: str, title: str | None, rows: pl.DataFrame) -> None:
        if title is None:
            if name == "block":
                remark = "no field looks like a block; learning starts anew in each"
                self._map(name, "{ value = 1 }", remark)
            elif name == "trial":
                self._map(name, "{ count = true }", "numbers the rows that are kept")
            elif name not in OPTIONAL:
                self._ask(name, '"?"', "name the field that holds it")
            return
        cells, steps = _first_items(rows[title])
        if name == "choice":
            self._choice(title, rows)
        elif name == "rt_ms" and in_seconds(cells):
            self._map(name, _source(title, [*steps, "times = 1000"]), "it seems to be in seconds")
        elif name != "session" or cells.drop_nulls().n_unique() > 1:
            self._map(name, _source(title, steps if name == "rt_ms" else []))

    def _choice(self, title: str, rows: pl.DataFrame) -> None:
        """List the misses and number the options, or ask if the rewards cast doubt on that."""
        cells, steps = _first_items(rows[title])
        cells = comparable(cells).filter(rows[TRIAL])
        values = sorted(cells.unique())
        # With -1 and 1 alone, -1 is one of the two options.
        is_signed = [each for each in values if each.lower() not in NOTHING] == ["-1", "1"]
        misses = [
            each
            for each in values
            if each.lower() in NOTHING or (MISS.fullmatch(each.lower()) and not is_signed)
        ]
        if misses:
            listed = [*misses, "None", "[]"] if steps else misses
            self.sections["missed"].append(f"{_key(title)} = [{', '.join(map(_quoted, listed))}]")
        for flag in (each for each in rows.columns if _name(each) == "timed_out"):  # Gorilla's
            self.sections["missed"].append(f"{_key(flag)} = [1, true]")
        options = [each for each in values if each not in misses]
        is_counted = all(re.fullmatch(r"\d{1,9}", each) for each in options)
        is_counted = is_counted and min(map(int, options), default=0) < LOWEST_KEY_CODE
        remark = ""
        if is_counted and "0" in options:
            steps, remark = [*steps, "add = 1"], "if 0 is an option, not a miss"
        elif not is_counted and len(options) < MOST_LISTED:
            codes = ", ".join(f"{_quoted(each)} = {at}" for at, each in enumerate(options, 1))
            steps, remark = [*steps, f"recode = {{ {codes} }}"], "check the order"
        unpaid = _unpaid(rows.filter(TRIAL), cells)
        never_paid = [repr(each) for each in options if each in unpaid]
        paid_misses = [each for each in misses if each.startswith("-") and each not in unpaid]
        if paid_misses:
            question = (
                f"{some(paid_misses)} is under [missed], but paid. If it is an option, recode it"
            )
            self._ask("choice", _source(title, steps), question)
        elif never_paid and len(options) > 2:
            question = (
                f"{some(never_paid)} never paid. If that marks a miss, list it under [missed], and "
                "count the other values from 1. If it is an option, use this line as it is"
            )
            self._ask("choice", _source(title, steps), question)
        else:
            self._map("choice", _source(title, steps), remark)

    def _options(self, trials: pl.DataFrame, titles: list[str]) -> None:
        """Map fields like Stim1 or Stim12 to the features of the options."""
        found = {each: match[1] for each in titles if (match := re.fullmatch(OPTION, _name(each)))}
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


def _column_pattern(family: Family) -> str:
    """A regular expression for the names of all the columns that a family reads."""
    return "|".join(filter(None, [*map(re.escape, family.columns), family.other_columns]))


def _fit(family: Family, trials: pl.DataFrame, titles: list[str]) -> tuple[int, int]:
    """A family's columns that were found, less the others. In a tie, exact names count."""
    unnamed = set(family.columns) - set(map(_name, titles))
    usual = {name for name in USUAL_NAMES if _usual(name, trials)}
    missing = unnamed - usual - set(SUPPLIED)
    return len(family.columns) - 2 * len(missing), -len(unnamed)


def _name(title: str) -> str:
    """A title in our spelling, without the struct that MATLAB holds it in."""
    return column_name(re.sub(r"^(data|results?)\.", "", title, flags=re.IGNORECASE))


def _matching(name: str, rows: pl.DataFrame) -> list[str]:
    """The fields that may hold one of our columns. Of equally likely names, the fullest first."""
    columns = sorted((each for each in rows if each.name[0] != " "), key=pl.Series.null_count)
    return [
        each.name
        for pattern in USUAL_NAMES[name].split()
        for each in columns
        if re.fullmatch(pattern, _name(each.name)) and each.count()
    ]


def _usual(name: str, rows: pl.DataFrame) -> str | None:
    return next(iter(_matching(name, rows)), None)


def _given(cells: pl.Series) -> pl.Series:
    return comparable(cells) != ""


def _is_id(title: str, rows: pl.DataFrame) -> bool:
    """Whether a field holds ids, and not OpenSesame's unset 0 or the numbers of the rows."""
    name, own = _name(title), rows[title].filter(rows[TRIAL])
    is_unset = name == "subject_nr" and (rows[title].drop_nulls() == "0").all()
    repeats = rows.filter(TRIAL).select(FILE, title).is_duplicated().any()
    is_row_number = name == "id" and len(own) > 1 and not repeats
    return _given(rows[title]).any() and not is_unset and not is_row_number


def _is_on_first_rows(title: str, rows: pl.DataFrame) -> bool:
    """Whether each id is written once, above its trials, with one kind of empty cell below."""
    given = _given(rows[title])
    is_below = rows.with_columns(given).select(pl.col(title).cum_sum().over(FILE, PART) > 0)
    return (
        is_below[title].filter(rows[TRIAL]).all()
        and not rows.filter(given).select(FILE, PART, title).is_duplicated().any()
        and rows[title].filter(~given).n_unique() == 1
    )


def _trials(rows: pl.DataFrame) -> tuple[pl.Series, str | None]:
    """The rows that look like trials, and the reward's field if it is on the row after them."""
    choice, reward = _usual("choice", rows), _usual("reward", rows)
    if not (title := reward or choice):
        return pl.repeat(True, len(rows), eager=True), None
    filled = _given(rows[title])
    if choice and reward and not (filled & _given(rows[choice])).any():
        before = filled.shift(-1, fill_value=False)
        if (before & _given(rows[choice])).any():
            return before, reward
    return filled, None


def _unpaid(trials: pl.DataFrame, choices: pl.Series) -> list[str]:
    """The choices that always had the same outcome, of 0 or less, as a miss would."""
    if not (title := _usual("reward", trials)):
        return []
    text = comparable(trials[title]).str.replace(",", ".").replace({"true": "1", "false": "0"})
    reward = text.cast(pl.Float64, strict=False).fill_null(0)  # a word is not known to pay
    never = (pl.col("reward").n_unique() == 1) & (pl.max("reward") <= 0)
    each = pl.DataFrame({"choice": choices, "reward": reward}).group_by("choice").agg(never)
    return sorted(each.filter("reward")["choice"])


def _first_items(cells: pl.Series) -> tuple[pl.Series, list[str]]:
    """The first item of each cell and the step for it, if they are lists, as PsychoPy saves."""
    values = [each for each in cells.drop_nulls().unique() if each.lower() not in {*NOTHING, "[]"}]
    if not values or not all(each.startswith("[") for each in values):
        return cells, []
    return cells.replace({each: find_item(each, None, 1) for each in values}), ["item = 1"]


def _source(title: str, steps: list[str]) -> str:
    return f"{{ from = {_quoted(title)}, {', '.join(steps)} }}" if steps else _quoted(title)


def _key(title: str) -> str:
    return title if re.fullmatch(r"[A-Za-z0-9_]+", title) else _quoted(title)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
