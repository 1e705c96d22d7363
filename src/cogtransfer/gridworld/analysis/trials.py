"""A grid-world table of presses, as one row a trial."""

import numpy as np
import polars as pl

from cogtransfer.core.dataset import Dataset
from cogtransfer.core.errors import InputError
from cogtransfer.core.messages import Detail
from cogtransfer.gridworld.analysis import scoring
from cogtransfer.gridworld.design.design_file import GridDesign
from cogtransfer.gridworld.task import NO_GOAL, Episode

FASTEST_MS = 100  # anything quicker is a held key, and would swamp a mean of reciprocals


def trial_table(design: GridDesign, data: Dataset[Episode]) -> tuple[pl.DataFrame, list[str]]:
    """The trials in order, and notes on those that were not as the design has them."""
    if len(data.labels["goal"]) != len(design.goals):
        raise InputError(
            f"{data.table.source} has the goals {', '.join(data.labels['goal'])}, but design "
            f"'{design.name}' has {', '.join(design.goals)}. Give the design that was run."
        )
    trials = _measure(design, data)
    # A run that stops in the middle of a trial was abandoned: that trial is no error.
    abandoned = pl.col("goal").is_null() & pl.col("participant").is_last_distinct()
    abandoned &= pl.len().over("participant") < design.n_trials
    trials = trials.filter(~abandoned | (pl.len().over("participant") == 1))
    repeat = (pl.col("context") == pl.col("context").shift()).over("participant").fill_null(False)
    usable = pl.col("goal").is_not_null() & (pl.col("rt_ms") >= FASTEST_MS)
    trials = trials.with_columns(
        repeat=repeat,
        after_correct=repeat & pl.col("correct").shift().fill_null(False),
        speed=pl.when(usable).then(1000 / pl.col("rt_ms")),
    )
    notes = []
    if timeouts := trials["goal"].null_count():
        notes.append(
            f"{timeouts:,} trials reached no goal. They count as errors, and are left out of "
            "reaction times, extra steps and first goals."
        )
    if hasty := (trials["rt_ms"] < FASTEST_MS).sum():
        notes.append(Detail(f"{hasty:,} reaction times under {FASTEST_MS} ms are left out."))
    return trials, notes


def contradictions(design: GridDesign, trials: pl.DataFrame) -> int:
    """How many trials paid, or did not, against what the design says of their context."""
    paying = [
        (condition, name, context.goal.casefold())
        for condition in design.condition_names
        for name, context in design.contexts_in(condition).items()
    ]
    expected = pl.DataFrame(paying, ["condition", "context", "pays"], orient="row")
    joined = trials.join(expected, on=["condition", "context"])
    return int(((joined["goal"].str.to_lowercase() == joined["pays"]) != joined["correct"]).sum())


def _measure(design: GridDesign, data: Dataset[Episode]) -> pl.DataFrame:
    parts = [_measure_person(person.episode) for person in data.people]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    person = np.repeat(np.arange(len(parts)), [len(part["visit"]) for part in parts])
    first_rows = np.cumsum(columns["presses"]) - columns["presses"]
    names = list(design.contexts)
    context = pl.Series(names).gather(data.renumber("context", columns["label"], names))
    stage = data.frame["stage"].gather(first_rows).str.to_lowercase()
    if not stage.is_in(["train", "test"]).all():
        stage = context.replace_strict(design.context_stages)
    conditions = data.conditions_in(design)
    reached = pl.col("goal").is_not_null()
    return pl.DataFrame(
        {
            "participant": data.frame["participant"].unique(maintain_order=True).gather(person),
            "condition": pl.Series(conditions).gather(person),
            "stage": stage,
            "context": context,
            "goal": pl.Series([*data.labels["goal"], None]).gather(columns["reached"]),
            "rt_ms": data.table.numbers("rt_ms").gather(first_rows),
            **{name: columns[name] for name in ("visit", "correct", "extra_steps", "closest")},
        }
    ).with_columns(pl.when(reached).then(pl.col("extra_steps", "closest")))


def _measure_person(episode: Episode) -> dict[str, np.ndarray]:
    trial = np.arange(len(episode.context))
    distances = episode.distance[trial, :, episode.start].astype(np.int64)
    shortest = distances[trial, np.where(episode.reached == NO_GOAL, 0, episode.reached)]
    return {
        "label": episode.label[episode.context],
        "presses": episode.presses,
        "reached": episode.reached,
        "visit": scoring.visits(episode.context),
        "correct": scoring.correct(episode),
        "extra_steps": episode.presses - shortest,
        "closest": shortest == distances.min(axis=1),
    }
