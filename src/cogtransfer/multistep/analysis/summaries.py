"""For `describe` and `analyze`: staying, the change of first choices, and where tests end."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.multistep.analysis import curves
from cogtransfer.multistep.analysis.measures import AS_LEARNED, ENDS_IN, METHOD, STAYING
from cogtransfer.multistep.task import Episode
from cogtransfer.plugin import (
    Analysis,
    Dataset,
    Detail,
    FamilyAnalysis,
    Study,
    analyze_contrasts,
    interval,
    share_interval,
    sum_of_means,
)

MOST_DRAWN = 60  # rows of a figure. The table beneath it has the rest
TITLES = {
    "staying": ("Staying by reward and transition", "Share of first choices that are repeated"),
    "first_choices": ("First choices", "Share that take what paid best in the first stage"),
    "end_states": ("Where test trials end", "Share of the last stage's trials"),
}
CELLS = (
    "In the contrasts, a transition was common by the design's chances, and a cell that reaches a "
    "state was the share of whole trials that arrived there. The other measures were as follows."
)


def describe(
    data: Dataset[Episode], columns: Mapping[str, pl.Series], kept: Sequence[str] | None = None
) -> Analysis:
    """Findings and tables, for each combination of the `columns`. Only those `kept` count."""
    groups = {name: cells for name, cells in columns.items() if name != "stage"}
    trials = pl.DataFrame(dict(curves.trials(data).people.more)).fill_nan(None)
    trials = trials.with_columns(
        participant=_by_trial(data, [person.name for person in data.people]),
        stage=pl.Series(data.stages).gather(data.joined("stage")),
        **groups,
    )
    if kept is not None:
        trials = trials.filter(pl.col("participant").is_in(kept))
    parts = trials.drop_nulls(list(groups)).sort(*groups).partition_by(*groups) if groups else []
    splits = list(groups) if parts else []
    findings, pieces = defaultdict(list), defaultdict(list)
    for part in parts or [trials]:
        labels = part.head(1).select(splits).cast(pl.String)
        where = ", ".join(f"{label.name} {label[0]}" for label in labels)
        for name, table, finding in _summaries(part, data.stages):
            findings[name].append(f"In {where}: {finding}" if where else finding)
            pieces[name].append(labels.join(table, how="cross") if where else table)
    tables = {name: pl.concat(pieces[name]) for name in TITLES if name in pieces}
    main, *minor = [findings[name] for name in tables] or [[]]
    lines = [*main, *map(Detail, chain(*minor))]
    return Analysis(lines, tables, [], partial(_sections, tables, splits))


def _sections(tables: Mapping[str, pl.DataFrame], splits: Sequence[str]) -> list[Any]:
    from cogtransfer.plugin.report import Picture, Section, forest_figure, listing

    row = pl.concat_str(*splits, pl.col("measure").str.replace_all("_", " "), separator=": ")
    sections, caption = [], "Means over participants, with 95% intervals"
    for name, table in tables.items():
        title, label = TITLES[name]
        figure = forest_figure(table.with_columns(row=row).head(MOST_DRAWN), "row", label)
        items = Picture(name, f"{caption}.", figure), listing(f"{caption} ({name}.csv)", table)
        sections.append(Section(title, items))
    return sections


def _by_trial(data: Dataset[Episode], by_person: Sequence[str]) -> pl.Series:
    return pl.Series(np.repeat(by_person, [len(person.episode.start) for person in data.people]))


def _summaries(
    trials: pl.DataFrame, stages: Sequence[str]
) -> Iterator[tuple[str, pl.DataFrame, str]]:
    """Each table that these trials can give: its name, its rows, and a finding."""
    people = trials.group_by("participant", maintain_order=True)
    if all(trials[name].count() for name in STAYING):
        yield "staying", *_staying(people.agg(pl.mean(*STAYING)))
    if AS_LEARNED in trials:
        shares = {
            f"in stage {name}": pl.col(AS_LEARNED).filter(stage=name).mean() for name in stages
        }
        by_stage = people.agg(**shares).select(*shares, change=pl.nth(-1) - pl.nth(1))
        if by_stage["change"].count():
            yield "first_choices", *_first_choices(by_stage)
    ends = [name for name in trials.columns if name.startswith(ENDS_IN)]
    if ends and trials[ends[0]].count():
        yield "end_states", *_end_states(people.agg(pl.mean(*ends))[ends], trials[ends].sum())


def _estimates(people: pl.DataFrame, differences: Collection[str] = ()) -> pl.DataFrame:
    """Each column's mean over people, with its interval. All but the `differences` are shares."""
    rows = []
    for column in people:
        if not len(scores := column.drop_nulls().to_numpy()):
            continue
        mean, low, high = sum_of_means([scores])[:3]
        if column.name not in differences and np.isin(scores, (0, 1)).all():
            low, high = share_interval(scores.mean(), len(scores))  # as with one trial each
        rows.append((column.name, mean, low, high, len(scores)))
    schema: dict[str, Any] = {"measure": pl.String} | dict.fromkeys(["mean", "low", "high"], float)
    return pl.DataFrame(rows, schema | {"participants": pl.Int64}, orient="row")


def _staying(people: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    common_win, rare_win, common_loss, rare_loss = map(pl.col, STAYING)
    effects = {
        "reward": (common_win + rare_win - common_loss - rare_loss) / 2,
        "reward_by_transition": (common_win - rare_win - common_loss + rare_loss) / 2,
    }
    table = _estimates(people.select(*STAYING, **effects), effects)
    finding = (
        "Staying after a win is {:.3f} if the transition was common and {:.3f} if rare, and after "
        "a loss {:.3f} and {:.3f}."
    ).format(*table["mean"])
    if tests := [*map(interval, table[len(STAYING) :].to_dicts())]:
        finding += " The effect of reward is {}, and of reward × transition {}.".format(*tests)
    return table, finding


def _first_choices(people: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    (first, *_, last, _), table = people.columns, _estimates(people, ["change"])
    rows = {row["measure"]: row for row in table.to_dicts()}
    return table, (
        f"The first choice that paid best {first} is made in {rows[first]['mean']:.3f} of trials "
        f"in its second half, and in {rows[last]['mean']:.3f} {last}: a change of "
        f"{interval(rows['change'])}."
    )


def _end_states(people: pl.DataFrame, counts: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    table = _estimates(people).with_columns(
        pl.col("measure").str.strip_prefix(ENDS_IN), n_trials=pl.Series(counts.row(0)).cast(int)
    )
    ends = ", ".join(f"{count:,} in {end}" for end, count in table["measure", "n_trials"].rows())
    return table, f"Of {table['n_trials'].sum():,} test trials, the ends are {ends}."


def analyze(study: Study) -> FamilyAnalysis:
    found, data = analyze_contrasts(study), study.data
    conditions = _by_trial(data, [person.condition for person in data.people])
    columns = {"condition": conditions} if len(study.design.condition_names) > 1 else {}
    added = describe(data, columns, found.sample.kept["participant"].to_list())
    # A page has room for too few findings to lead with one for each condition.
    lines = map(Detail, added.findings) if columns else added.findings
    return found._replace(
        findings=[*found.findings, *lines],
        tables=found.tables | added.tables,
        draw=lambda: [*found.draw(), *added.draw()],
        methods={**found.methods, "Measures": f"{CELLS} {METHOD}"},
    )
