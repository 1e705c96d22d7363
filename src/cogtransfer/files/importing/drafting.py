"""Draft a mapping from the names that labs commonly use, and ask where a guess could mislead."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import polars as pl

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
GRID = r"press|context|x|y|key|move|goal|goal_.+_[xy]|walls|width|height|keys"
KNOWN = re.compile(
    "|".join([*" ".join(USUAL_NAMES.values()).split(), KINDS, COUNTERS, OPTION, GRID])
    + r"|option\d+_\w+|timed_out"
)
MISS = re.compile(r"\[\]|-\d+|miss(ed|ing)?|time[d _-]*out|too[ _-]?(slow|late)|no[ _-]?resp\w*")
FILE, PART, TRIAL = " file", " part", " trial"  # no title starts with a space


class Draft:
    """It holds only the fields with known names, so that many wide files fit."""

    def __init__(self, layout: Layout) -> None:
        self.paths: list[Path] = []
        self.frames: list[pl.DataFrame] = []
        self.runs: dict[str, list[set[str]]] = defaultdict(list)  # other fields that may be ids
        stated = {key: each for key, each in layout if each is not None}
        self.sections: dict[str, list[str]] = {
            "file": [f"{key} = {json.dumps(each)}" for key, each in stated.items()],
            **{name: [] for name in ("fill", "keep", "drop", "missed", "columns")},
        }
        self.doubts: list[str] = []

    def add(self, table: Records) -> None:
        cells = {table.titles[each.name]: each.cast(pl.String) for each in table.frame}
        known = {title: each for title, each in cells.items() if KNOWN.fullmatch(_name(title))}
        frame = pl.DataFrame({PART: table.parts()} | {str(key): known[key] for key in known})
        trials = _trials(frame)[0]
        for title in (title for title in cells if title not in known):
            runs = cells[title].filter(trials).drop_nulls().alias("").rle().struct.unnest()
            if len(runs) and runs["value"].is_unique().all() and (runs["len"] > 1).all():
                self.runs[title].append(set(runs["value"]))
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
        self._participant(rows)
        kept = self._kept(rows)
        seen = [each.name for each in kept.filter(TRIAL) if each.count() and each.name[0] != " "]
        is_grid = {"context", "x", "y"} <= set(map(_name, seen))
        for name in [*USUAL_NAMES][1:]:
            if not is_grid or name not in ("choice", "block"):
                self._column(name, _usual(name, kept.filter(TRIAL)), kept)
        for title in seen:
            if re.fullmatch(
                rf"option\d+_\w+|{GRID}" if is_grid else r"option\d+_\w+", _name(title)
            ):
                self._map(_key(_name(title)), _quoted(title))
        self._options(kept.filter(TRIAL), seen)
        blocks = ["\n".join([f"[{name}]", *own]) for name, own in self.sections.items() if own]
        heading = "# A draft, guessed from the fields' names. Check each line before you use it."
        return heading + "\n" + "\n\n".join(blocks) + "\n"

    def _map(self, name: str, source: str, remark: str = "") -> None:
        self.sections["columns"].append(f"{name} = {source}" + (f"  # {remark}" if remark else ""))

    def _ask(self, name: str, source: str, question: str) -> None:
        """The line is left as a comment, so the draft cannot be used until it is answered."""
        self._map(f"# {name}", source, question)
        self.doubts.append(f"The draft leaves {name} to you: {question}.")

    def _participant(self, rows: pl.DataFrame) -> None:
        runs = rows.filter(TRIAL).select(FILE, PART).unique()
        ids = [title for title in _matching("participant", rows) if _is_id(title, rows)]
        sessions = _usual("session", rows)
        if ids:
            title = ids[0]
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
            owners = [rows[each].alias(each) for each in (title, sessions) if each]
            if (count := pl.DataFrame(owners).drop_nulls(title).n_unique()) < len(runs):
                self.doubts.append(
                    f"There are {len(runs):,} files or runs with trials, but only {count:,} values "
                    f"of {title}. Check that no two people share one."
                )
            return
        paths = [self.paths[each] for each in runs[FILE].unique()]
        source = "name" if len({path.stem for path in paths}) == len(paths) else "folder"
        # Unlike a block's label, an id is not found again in another file.
        others = [
            repr(title)
            for title, sets in self.runs.items()
            if len(sets) < sum(map(len, sets)) == len(set().union(*sets))
        ]
        if len(runs) > len(paths) and source == "name":
            self._map("participant", '{ file = "part" }', "no field looks like an id")
            self.doubts.append("Each run in a file was taken as one person. Check that it is.")
        elif others or len(runs) > len(paths):
            hint = (
                f', such as {some(others)}, or use {{ file = "name" }} if each file is one person'
            )
            self._ask("participant", '"?"', f"name the field with the id{hint if others else ''}")
        else:
            self._map("participant", f'{{ file = "{source}" }}', "no field looks like an id")
            if len(paths) == 1:
                self.doubts.append(
                    "No field looks like an id, so the file was taken as one person."
                )

    def _kept(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows that are left by the field which best tells trials from the rest."""
        best, section, line = rows, "keep", ""
        for cells in rows:
            own, name = cells.filter(rows[TRIAL]), _name(cells.name)
            if not len(own) or own.has_nulls():
                continue
            if re.fullmatch(KINDS, name) and own.n_unique() < 20:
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
        if doubtful := len(best) - best[TRIAL].sum():
            self.doubts.append(
                f"The draft keeps rows with no outcome ({doubtful:,}). If they are not missed "
                "trials, leave them out with [keep] or [drop]."
            )
        return best

    def _column(self, name: str, title: str | None, rows: pl.DataFrame) -> None:
        if title is None:
            if name in ("choice", "reward"):
                self._ask(name, '"?"', "name the field that holds it")
            elif name == "block":
                remark = "no field looks like a block; learning starts anew in each"
                self._map(name, "{ value = 1 }", remark)
            elif name == "trial":
                self._map(name, "{ count = true }", "numbers the rows that are kept")
            return
        cells, steps = _first_items(rows[title])
        if name == "choice":
            self._choice(title, rows)
        elif name == "rt_ms" and in_seconds(cells):
            self._map(name, _source(title, [*steps, "times = 1000"]), "it seems to be in seconds")
        elif name != "session" or cells.drop_nulls().n_unique() > 1:
            self._map(name, _source(title, steps if name == "rt_ms" else []))

    def _choice(self, title: str, rows: pl.DataFrame) -> None:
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
        is_counted = is_counted and min(map(int, options), default=0) < 8  # and not key codes
        remark = ""
        if is_counted and "0" in options:
            steps, remark = [*steps, "add = 1"], "if 0 is an option, not a miss"
        elif not is_counted and len(options) < 20:
            codes = ", ".join(f"{_quoted(each)} = {at}" for at, each in enumerate(options, 1))
            steps, remark = [*steps, f"recode = {{ {codes} }}"], "check the order"
        unpaid = _unpaid(rows.filter(TRIAL), cells)
        barren = [repr(each) for each in options if each in unpaid]
        paying = [each for each in misses if each.startswith("-") and each not in unpaid]
        if paying:
            question = f"{some(paying)} is under [missed], but paid. If it is an option, recode it"
            self._ask("choice", _source(title, steps), question)
        elif barren and len(options) > 2:
            question = (
                f"{some(barren)} never paid. If that marks a miss, list it under [missed], and "
                "count the other values from 1. If it is an option, use this line as it is"
            )
            self._ask("choice", _source(title, steps), question)
        else:
            self._map("choice", _source(title, steps), remark)

    def _options(self, trials: pl.DataFrame, titles: Iterable[str]) -> None:
        found = {each: match[1] for each in titles if (match := re.fullmatch(OPTION, _name(each)))}
        for title, number in found.items():
            lengths = {len(each) if each.isdigit() else 0 for each in trials[title].drop_nulls()}
            if len(number) == 2 and "9" not in found.values():
                remark = f"if this is option {number[0]}, dimension {number[1]}"
                self._map(f"option{number[0]}_dimension{number[1]}", _quoted(title), remark)
            elif len(lengths) > 1 or not 2 <= min(lengths) <= 8:
                self._map(f"option{number}_stimulus", _quoted(title))
            else:
                for item in range(1, min(lengths) + 1):
                    steps = ['split = ""', f"item = {item}"]
                    self._map(f"option{number}_digit{item}", _source(title, steps))


def _name(title: str) -> str:
    """In our spelling, and without the struct that MATLAB holds it in."""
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
    """Not OpenSesame's 0, which nobody set, nor an `id` that numbers the rows."""
    name, own = _name(title), rows[title].filter(rows[TRIAL])
    is_unset = name == "subject_nr" and (rows[title].drop_nulls() == "0").all()
    repeats = rows.filter(TRIAL).select(FILE, title).is_duplicated().any()
    is_row_number = name == "id" and len(own) > 1 and not repeats
    return _given(rows[title]).any() and not is_unset and not is_row_number


def _is_on_first_rows(title: str, rows: pl.DataFrame) -> bool:
    """Each id is there once in its run, above its trials, and the other cells are alike."""
    given = _given(rows[title])
    is_below = rows.select(pl.lit(given).alias(title), FILE, PART).select(
        pl.col(title).cum_sum().over(FILE, PART) > 0
    )
    return (
        is_below.to_series().filter(rows[TRIAL]).all()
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
    """PsychoPy can save a list of keys and of their times. The first is the response."""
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
