"""What labs commonly call their fields. A name is only a first guess, which a draft then tries."""

import functools
import itertools
import re

import polars as pl

from cogtransfer.files.importing.columns import find_item
from cogtransfer.files.importing.fields import comparable
from cogtransfer.files.importing.formats.matlab import LETTER
from cogtransfer.files.tables.headers import NOTHING, column_name

# Patterns for names in our spelling, the likeliest first.
USUAL_NAMES = {
    "participant": r"participant participant_private_id participant_?(id|nr|number|code) subject "
    r"sub(j|ject)?_?(idx?|num|number|no) subj sub uniqueid prolific_?p?id (jatos)?studyresultid "
    r"subject_nr participant_public_id (jatos)?worker_?id openlabid observation run_id pid id",
    "session": r"session session_(nr|num|number) visit",
    "condition": r"condition",
    "block": r"block block_?(nr|num|number) game round \w*block\w*_thisn "
    r"\w*block\w*_thisrepn count_block_sequence",
    "stage": r"stage",
    "trial": r"trial trial_?(nr|no|num|number)",
    "choice": r"choice response action arm key_press button_pressed \w+_keys \w+_resp",
    "reward": r"reward outcome points feedback payoff",
    "rt_ms": r"rt_ms rt reaction_time response_time \w+_rt",
    "cue": r"cue",
    # Fields that tell trials from other rows, by their value or by having one.
    "kind": r"trial_type phase task sender zone_type screen_name display response_type procedure",
    "counter": r"\w+_thisn",
    "timed_out": r"timed_out",  # Gorilla's
}
OPTION = r"(?:stim|stimulus|stimuli|option)_?([1-9]\d?)"
PRACTICE = r"(?i)(^|[^a-z]|^is)(prac|demo([^g]|$))"  # in a field's name or its values
# Fields that score or time a response, and so do not say what was shown.
SCORING = re.compile(r"corr|optimal|outcome|reward|(^|_)(acc|dur|time|(prob|rt|iti|isi)($|_))")
MISS = re.compile(r"\[\]|-\d+|miss(ed|ing)?|time[d _-]*out|too[ _-]?(slow|late)|no[ _-]?resp\w*")
# A draft's own fields: each row's file, part and number, and whether it looks like a trial.
FILE, PART, ROW, TRIAL = " file", " part", " row", " trial"  # no title starts with a space


def plain_name(title: str) -> str:
    """A title in our spelling, without the struct that MATLAB commonly holds it in."""
    return column_name(re.sub(r"^(data|results?)\.", "", title, flags=re.IGNORECASE))


@functools.lru_cache(maxsize=100_000)
def rank(name: str, title: str) -> int | None:
    """How well a title matches one of the usual names: 0 is best, and None no match."""
    title = title.removesuffix(LETTER) if name == "choice" else title
    inner = column_name(title.rpartition(".")[2])
    spellings = [plain_name(title), *([inner] if inner != "id" else [])]
    pairs = itertools.product(spellings, USUAL_NAMES[name].split())
    return next((at for at, pair in enumerate(pairs) if re.fullmatch(pair[1], pair[0])), None)


def is_usual(title: str) -> bool:
    return any(rank(name, title) is not None for name in USUAL_NAMES)


def candidates(name: str, rows: pl.DataFrame) -> list[str]:
    """The fields that may hold one of our columns. Of equally likely names, the fullest first."""
    found = [
        (place, cells.null_count(), cells.name)
        for cells in rows
        if cells.name[0] != " " and cells.count() and (place := rank(name, cells.name)) is not None
    ]
    return [title for *_, title in sorted(found, key=lambda match: match[:2])]


def likeliest(name: str, rows: pl.DataFrame) -> str | None:
    """The field that most likely holds one of our columns, if any may."""
    return next(iter(candidates(name, rows)), None)


def is_filled(cells: pl.Series) -> pl.Series:
    return comparable(cells) != ""


def means_missed(value: str) -> bool:
    return value.lower() in NOTHING or bool(MISS.fullmatch(value.lower()))


def first_items(cells: pl.Series) -> tuple[pl.Series, list[str]]:
    """If the cells are lists, as PsychoPy saves: their first items, and a mapping's step."""
    values = [cell for cell in cells.drop_nulls().unique() if cell.lower() not in {*NOTHING, "[]"}]
    if not values or not all(cell.startswith("[") for cell in values):
        return cells, []
    return cells.replace({cell: find_item(cell, None, 1) for cell in values}), ["item = 1"]
