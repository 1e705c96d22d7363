"""Try a draft: make its table, check it, and compare it with the rows that it came from."""

import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from cogtransfer.core.dataset import Dataset
from cogtransfer.core.messages import first_few
from cogtransfer.files.importing.drafts.usual_names import (
    FILE,
    PART,
    PRACTICE,
    ROW,
    SCORING,
    TRIAL,
    candidates,
    first_items,
    is_filled,
    likeliest,
    means_missed,
    plain_name,
)
from cogtransfer.files.importing.fields import comparable
from cogtransfer.files.importing.formats.records import Records
from cogtransfer.files.importing.gathering import apply_rules
from cogtransfer.files.importing.mapping import Rules
from cogtransfer.files.tables.reading import check_table
from cogtransfer.files.toml_files import validate

FEWEST_TRIALS = 8  # a person's; fewer rows may be a consent form or an abandoned run
ANSWERED, PERSON, BLOCK, RESULT = " answered", " person", " block", " result"


class DraftTable(NamedTuple):
    """The table that a draft gives, and the questions that it raises."""

    data: Dataset
    dropped: Counter[str]  # rows, by reason
    questions: dict[str, str]


def try_draft(text: str, tables: Sequence[Records], rows: pl.DataFrame) -> DraftTable:
    """`rows` has all the rows of the `tables`. A table that fails the check is an InputError."""
    sections = tomllib.loads(text)
    sections.pop("questions", None)
    sections["columns"]["draft_row"] = ROW
    rules, dropped = validate(Rules, sections, "The draft", text), Counter[str]()
    data = check_table(apply_rules(tables, rules, dropped, []))
    table = data.table
    won_or_lost = table.numbers("reward").sign().cast(pl.String).fill_null("")
    made = pl.DataFrame(
        {
            ROW: table.integers("draft_row"),
            ANSWERED: table.text("choice").is_not_null(),
            PERSON: table.text("participant"),
            BLOCK: table.labels("session").fill_null("") + "/" + table.labels("block"),
            RESULT: table.text("choice") + "/" + won_or_lost,
        }
    )
    rows = rows.join(made, ROW, "left", maintain_order="left")
    questions = [*_files_left_out(rows, tables)]
    if "choice" in table:
        kept = rows.drop_nulls(PERSON)
        questions += [*_lost_responses(rows), *_lost_outcomes(kept, rules)]
        mapped = {column.field for column in rules.columns.values()}
        unused = [title for title in kept.columns if title[0] not in " ^" and title not in mapped]
        questions += [*_practice(kept), *_unmapped_parts(kept, unused)]
        questions += [*_unmapped_stimuli(kept, unused, data), *_doubtful_options(data, rules)]
    return DraftTable(data, dropped, dict(questions))


def _files_left_out(rows: pl.DataFrame, tables: Sequence[Records]) -> Iterator[tuple[str, str]]:
    """Ask about files from which no row is kept."""
    is_lost = (pl.count(PERSON) == 0) & (pl.len() >= FEWEST_TRIALS)
    if lost := rows.filter(is_lost.over(FILE))[FILE].unique().sort().to_list():
        question = (
            f"No row is kept from {first_few([tables[file].source for file in lost])}. If there "
            "are trials in another layout, give each layout its own [[files]]."
        )
        yield "files", question


def _lost_responses(rows: pl.DataFrame) -> Iterator[tuple[str, str]]:
    """Ask about rows that give no choice, though they seem to hold responses."""
    answered = rows[ANSWERED].fill_null(False)
    is_lost = ~answered
    if flag := likeliest("timed_out", rows):
        is_lost &= ~comparable(rows[flag]).is_in(["1", "true"])
    for title in candidates("choice", rows):
        cells = comparable(first_items(rows[title])[0])
        responses = [cell for cell in cells.unique() if not means_missed(cell)]
        options = set(cells.filter(answered).unique()) & set(responses)
        is_option = pl.col(title).is_in(list(options)) if len(options) > 1 else pl.lit(False)
        distinct = pl.n_unique(title)
        is_series = (distinct > 1) & (pl.len() >= FEWEST_TRIALS) & (pl.len() >= 3 * distinct)
        lost = rows.with_columns(cells).filter(is_lost & cells.is_in(responses))
        if count := len(lost.filter(is_option | is_series.over(FILE, PART))):
            question = (
                f"{count:,} responses in {title!r} would be lost. If they are a test without "
                "feedback, keep them, with none in a column outcomes_shown. [derive] can join "
                "fields, and [[files]] can join layouts."
            )
            yield "responses", question


def _lost_outcomes(kept: pl.DataFrame, rules: Rules) -> Iterator[tuple[str, str]]:
    """Ask about rewards that look like running totals, and misses that may not be trials."""
    field = rules.columns["reward"].field if "reward" in rules.columns else None
    if field and field in kept:
        # Von Neumann's ratio of the two is about 2 for outcomes, and near 0 for a total.
        reward = pl.col(field).str.replace(",", ".").cast(pl.Float64, strict=False).drop_nulls()
        steps, spread = (reward.diff() ** 2).sum(), ((reward - reward.mean()) ** 2).sum()
        blocks = kept.filter(ANSWERED).group_by(PERSON, BLOCK)
        sums = blocks.agg(steps=steps, spread=spread, n=reward.len()).filter(pl.col("n") > 4)
        if len(sums) and sums["steps"].sum() <= sums["spread"].sum():
            question = (
                f"{field!r} changes little from trial to trial. If it is a total, name the field "
                "with what each trial paid, or make it under [derive]."
            )
            yield "reward", question
    if "trial" in rules.numbered and (count := len(kept.filter(~pl.col(TRIAL), ~pl.col(ANSWERED)))):
        question = (
            f"{count:,} rows with no choice and no outcome are kept as missed trials. If they are "
            "other screens, leave them out with [keep] or [drop]."
        )
        yield "misses", question


def _doubtful_options(data: Dataset, rules: Rules) -> Iterator[tuple[str, str]]:
    """Ask about choices that may not point to the option that was chosen."""
    choices = data.table.labels("choice")
    n_chosen = choices.drop_nulls().n_unique()
    if n_chosen < data.n_actions and choices.count() >= FEWEST_TRIALS:
        question = (
            f"The table has {data.n_actions} options, but only {n_chosen} are chosen. "
            "Check choice, and that each option column is an option, and not a dimension or a cue."
        )
        yield "options", question
    options = [data.table.labels(name) for name in rules.columns if name.startswith("option")]
    positions = [str(index + 1 - rules.columns["choice"].add) for index in range(data.n_actions)]
    are_numbered_alike = all(
        option.is_in(positions).all() and option.n_unique() > 1 for option in options
    )
    if len(options) == data.n_actions and are_numbered_alike:
        question = (
            "choice is taken as the position that was chosen. If it is the stimulus, make the "
            "position under [derive], as CASE WHEN choice = stim1 THEN 1 WHEN … THEN 2 END."
        )
        yield "order", question


def _practice(kept: pl.DataFrame) -> Iterator[tuple[str, str]]:
    """Ask about fields that may mark practice trials."""
    for title in (name for name in kept.columns if name[0] not in " ^"):
        values = comparable(kept[title].unique()).unique()
        words = pl.Series([plain_name(title)]).append(values)
        if len(values) > 1 and words.str.contains(PRACTICE).any():
            question = f"{title!r} may mark practice, which is kept. If so, add it to [drop]."
            yield "practice", question


def _unmapped_stimuli(
    kept: pl.DataFrame, unused: list[str], data: Dataset
) -> Iterator[tuple[str, str]]:
    """Ask about fields that may say what was shown, if each position is taken as one arm."""
    if any(name.startswith(("option", "cue_")) for name in data.table.frame.columns):
        return
    changing = []
    for title in (name for name in unused if not SCORING.search(plain_name(name))):
        trials = kept.select(PERSON, BLOCK, RESULT, title).filter(is_filled(kept[title]))
        trials, field = trials.drop_nulls(RESULT), pl.col(title)
        # As the key pressed or the feedback's text does.
        follows_from_result = trials.n_unique([RESULT, title]) == trials.n_unique([RESULT])
        blocks = trials.group_by(PERSON, BLOCK).agg(runs=field.rle().len(), values=field.n_unique())
        if not follows_from_result and blocks["runs"].sum() >= 2 * blocks["values"].sum():
            changing.append(repr(title))
    if changing:
        question = (
            f"Each position is taken as one arm, though trials differ in {', '.join(changing)}. "
            "Map what was shown as option1_stimulus, option2_stimulus… or cue_stimulus. If a "
            "field is part of the reward, add it under [derive]."
        )
        yield "stimuli", question


def _unmapped_parts(kept: pl.DataFrame, unused: list[str]) -> Iterator[tuple[str, str]]:
    """Ask about fields that divide what the draft has joined, such as people or blocks."""
    kinds, dividing = candidates("kind", kept), []
    for title in unused:
        groups = kept.drop_nulls(title).group_by(PERSON, *([] if title in kinds else [BLOCK]))
        if _divides(groups.agg(pl.col(title).rle())[title]):
            dividing.append(repr(title))
    if dividing:
        question = (
            f"The trials come in stretches with one value of {first_few(dividing)}. If that marks "
            "the participant, session, block or stage, map it so."
        )
        yield "stretches", question


def _divides(runs: pl.Series) -> bool:
    """Whether a field lasts for several trials, then changes, and never comes back in a group.

    Each cell of `runs` is one group's runs of equal values.
    """
    lengths = runs.explode().struct.field("len")
    values = runs.list.eval(pl.element().struct.field("value"))
    is_steady = 5 * (lengths == 1).sum() < len(lengths)
    comes_back = (values.list.n_unique() < values.list.len()).any()
    return is_steady and not comes_back and bool((values.list.len() > 1).any())
