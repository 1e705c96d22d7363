"""Guess which of a lab's fields holds each of our columns."""

import re

import polars as pl

from cogtransfer.core.family import Family, all_families
from cogtransfer.core.messages import first_few
from cogtransfer.core.times import in_seconds
from cogtransfer.files.importing.drafts.draft import MOST_LISTED, Draft, column_source, quoted
from cogtransfer.files.importing.drafts.usual_names import (
    FILE,
    OPTION,
    PART,
    ROW,
    TRIAL,
    USUAL_NAMES,
    candidates,
    first_items,
    is_filled,
    likeliest,
    means_missed,
    plain_name,
    rank,
)
from cogtransfer.files.importing.fields import comparable

OPTIONAL = ("session", "condition", "stage", "rt_ms")  # in any family's table
SUPPLIED = ("participant", "block", "trial")  # a draft can make these without a field
FLAGS = ["", "0", "1", "false", "true"]
LOWEST_KEY_CODE = 8  # Backspace; choices that start lower count the options
MOST_DIGITS = 8  # in a stimulus that has one digit for each dimension


def guess_columns(draft: Draft, rows: pl.DataFrame) -> Family:
    """Map all but the participant, for the family that the fields fit best, and return it."""
    trials = rows.filter(TRIAL)
    titles = [cells.name for cells in trials.drop(FILE, PART, ROW, TRIAL) if cells.count()]
    family = max(all_families(), key=lambda family: _family_score(family, trials, titles))
    for name in USUAL_NAMES:
        if name != "participant" and name in (*family.columns, *OPTIONAL):
            _guess_column(draft, name, trials)
    for title in titles:
        name = plain_name(title)
        if name == "correct" and not comparable(trials[title]).is_in(FLAGS).all():
            continue  # it names the right answer
        if name not in draft.sections["columns"] and re.fullmatch(column_pattern(family), name):
            draft.map_column(name, quoted(title))
    if re.fullmatch(column_pattern(family), "option1_stimulus"):
        _guess_options(draft, trials, titles)
    for name in family.columns:
        if name not in draft.sections["columns"]:
            draft.ask(name, f'Name its field under [columns], as {name} = "…", or use [derive].')
    return family


def _guess_column(draft: Draft, name: str, trials: pl.DataFrame) -> None:
    """Map one of the usual columns, if some field seems to hold it."""
    title = likeliest(name, trials)
    if name == "block":
        if title:  # with one List, E-Prime's Block numbers the trials
            numbers_trials = not trials.select(FILE, PART, title).is_duplicated().any()
            by_person = [title, *candidates("participant", trials)[:1]]
            numbers_trials |= not trials.select(by_person).is_duplicated().any()
            draft.blocks = [quoted(title), *(draft.blocks if numbers_trials else [])]
        draft.map_column(name, draft.blocks[0])
    elif name == "trial" and not title:
        draft.map_column(name, "{ count = true }", "numbers the rows that are kept")
    elif title and name in ("choice", "rt_ms"):
        cells = _merged_fields(draft, name, trials)
        firsts, steps = first_items(cells)
        if name == "choice":
            _guess_choice(draft, firsts, steps, trials)
        elif in_seconds(firsts):
            draft.map_column(
                name, column_source(cells.name, [*steps, "times = 1000"]), "from seconds"
            )
        else:
            draft.map_column(name, column_source(cells.name, steps))
    elif title and (name != "session" or trials[title].drop_nulls().n_unique() > 1):
        draft.map_column(name, quoted(title))


def _merged_fields(draft: Draft, name: str, trials: pl.DataFrame) -> pl.Series:
    """The likeliest field, merged with any that fill its gaps, as two keyboards' do."""
    found = candidates(name, trials)
    if name == "rt_ms" and "choice" in draft.sections["columns"]:  # the same keyboard's first
        keyboard = str(likeliest("choice", trials)).rpartition(".")[0]
        found.sort(key=lambda title: title.rpartition(".")[0] != keyboard)
    cells, *others = (trials[title].set(~is_filled(trials[title]), None) for title in found)
    fields = found[:1]
    for other in others:
        if not (cells.is_not_null() & other.is_not_null()).any():
            new = [value for value in set(other.drop_nulls()) - set(cells) if value[:1] != "["]
            in_doubt = not all(map(means_missed, new))
            cells, fields = cells.fill_null(other), [*fields, other.name]
        else:
            is_rival = rank(name, other.name) == rank(name, found[0])
            in_doubt = is_rival and other.drop_nulls().n_unique() > 1
        if in_doubt and name == "choice":
            draft.ask(name, f"Both {found[0]!r} and {other.name!r} hold responses, of other kinds.")
    if len(fields) == 1:
        return cells
    arguments = ", ".join('"' + field.replace('"', '""') + '"' for field in fields)
    draft.sections["derive"][f"any_{name}"] = quoted(f"COALESCE({arguments})")
    return cells.alias(f"any_{name}")


def _guess_choice(draft: Draft, cells: pl.Series, steps: list[str], trials: pl.DataFrame) -> None:
    """List the misses and number the options. Ask if a miss paid, or an option never did."""
    title, cells = cells.name, comparable(cells)
    if flag := likeliest("timed_out", trials):
        draft.sections["missed"][flag] = "[1, true]"
        in_time = ~comparable(trials[flag]).is_in(["1", "true"])
        cells, trials = cells.filter(in_time), trials.filter(in_time)
    values, unpaid = sorted(cells.unique()), _never_paid(trials, cells)
    misses = [value for value in values if means_missed(value) and value in unpaid]
    options = [value for value in values if value not in misses]
    if misses:
        draft.sections["missed"][title] = quoted([*misses, "None", "[]"] if steps else misses)
    is_counted = all(re.fullmatch(r"\d{1,9}", value) for value in options)
    is_counted = is_counted and min(map(int, options), default=0) < LOWEST_KEY_CODE
    remark = ""
    if is_counted and "0" in options:
        steps, remark = [*steps, "add = 1"], "if 0 is an option, not a miss"
    elif not is_counted and len(options) < MOST_LISTED:
        keys = sorted(set(map(str.lower, options)))  # Caps Lock makes no other option
        codes = [f"{quoted(value)} = {keys.index(value.lower()) + 1}" for value in options]
        steps, remark = [*steps, f"recode = {{ {', '.join(codes)} }}"], "check the order"
    draft.map_column("choice", column_source(title, steps), remark)
    remedy = "If it marks a miss, list it under [missed], and count the other values from 1."
    if paid := [repr(value) for value in options if means_missed(value)]:
        draft.ask("choice", f"{first_few(paid)} paid, so it is taken as an option. {remedy}")
    if (never := [repr(value) for value in options if value in unpaid]) and len(options) > 2:
        draft.ask("choice", f"{first_few(never)} never paid, but is taken as an option. {remedy}")


def _guess_options(draft: Draft, trials: pl.DataFrame, titles: list[str]) -> None:
    """Map a cue, and fields like Stim1 or Stim12 to the features of the options."""
    if cue := likeliest("cue", trials):
        draft.map_column("cue_stimulus", quoted(cue))
    matches = {name: re.fullmatch(OPTION, plain_name(name)) for name in titles}
    found = {title: match[1] for title, match in matches.items() if match}
    for title, number in found.items():
        lengths = {len(cell) if cell.isdigit() else 0 for cell in trials[title].drop_nulls()}
        if len(number) == 2 and "9" not in found.values():
            remark = f"if this is option {number[0]}, dimension {number[1]}"
            draft.map_column(f"option{number[0]}_dimension{number[1]}", quoted(title), remark)
        elif len(lengths) > 1 or not 2 <= min(lengths) <= MOST_DIGITS:
            draft.map_column(f"option{number}_stimulus", quoted(title))
        else:
            for item in range(1, min(lengths) + 1):
                steps = ['split = ""', f"item = {item}"]
                draft.map_column(f"option{number}_digit{item}", column_source(title, steps))
    if found and "recode" in draft.sections["columns"].get("choice", ""):
        draft.ask("order", "Does recode give each response the number of its option?")


def column_pattern(family: Family) -> str:
    """A regular expression for the names of all the columns that a family reads."""
    return "|".join(filter(None, [*map(re.escape, family.columns), family.other_columns]))


def _family_score(family: Family, trials: pl.DataFrame, titles: list[str]) -> tuple[int, int]:
    """How many of a family's columns were found, less the rest. Exact names break a tie."""
    unnamed = set(family.columns) - set(map(plain_name, titles))
    missing = unnamed - {name for name in USUAL_NAMES if likeliest(name, trials)} - set(SUPPLIED)
    return len(family.columns) - 2 * len(missing), -len(unnamed)


def _never_paid(trials: pl.DataFrame, choices: pl.Series) -> list[str]:
    """The choices that always had the same outcome, of 0 or less, as a miss would."""
    if not (title := likeliest("reward", trials)):
        return [choice for choice in choices.unique() if means_missed(choice)]
    text = comparable(trials[title]).str.replace(",", ".").replace({"true": "1", "false": "0"})
    reward = text.cast(pl.Float64, strict=False).fill_null(0)  # a word is not known to pay
    never = (pl.col("reward").n_unique() == 1) & (pl.max("reward") <= 0)
    by_choice = pl.DataFrame({"choice": choices, "reward": reward}).group_by("choice").agg(never)
    return sorted(by_choice.filter("reward")["choice"])
