"""The measures of each trial. People and models are measured by the same code."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from cogtransfer.core.analysis import Responses, Trials
from cogtransfer.core.arrays import Floats
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.designs.design import FEW_AMOUNTS, Design
from cogtransfer.core.errors import InputError

NAMES = {
    "accuracy": "accuracy",
    "first_option": "choice of a pair's first option",
    "reward": "reward",
    "stay_after_win": "staying after a win",
    "stay_after_loss": "staying after a loss",
    "missed": "missed trials",
    "rt_ms": "response time (ms)",
    "rt_wrong_ms": "time of wrong responses (ms)",
}
REMEDIES = {
    "accuracy": "Add a column correct_choice, with the best option's number, or correct, with 1 "
    "or 0.",
    "reward": "No free choice has a reward.",
    "stay_after_win": "No choice came again after a win was shown.",
    "stay_after_loss": "No choice came again after a loss was shown.",
    "missed": "No row is a missed trial. If there were any, give each a row with no choice.",
    "rt_ms": "Add a column rt_ms, with a number of milliseconds.",
}
WINS = (
    f"A win was a shown reward above 0 where there were at most {FEW_AMOUNTS} amounts, some above "
    "0 and some not, and otherwise one above the mean."
)


def name_of(measure: str) -> str:
    """In words. A family's own measures are their own names."""
    return NAMES.get(measure, measure.replace("_", " "))


class Measures:
    """A table's trials, missed ones included. A measure is NaN on a trial that does not count."""

    def __init__(self, data: Dataset, design: Design | None = None) -> None:
        self.data, curves = data, data.family.analysis.curves
        self.rows = np.flatnonzero(data.starts_trial)  # of the table
        self.answered = data.answered[self.rows]
        lengths = [len(person.answered) for person in data.people]
        self.person = np.repeat(np.arange(len(lengths)), lengths)[self.rows]
        self.stage = np.concatenate([person.stage for person in data.people])[self.rows]
        self.trials = curves.trials(data, design) if curves else self._plain_trials()
        self.step_name = curves.step_name if curves else "Trial in the stage"
        self.pairs = None if data.family.rule.has_steps else data.family.analysis.pairs(data)
        self._has_first_option = (
            self.pairs is not None and np.isnan(self.trials.people.correct).all()
        )
        sentences = [self.trials.method, WINS]
        if self.pairs is not None:
            sentences.append("Each fixed pair of options was taken by itself for this.")
        if self._has_first_option:
            sentences.append(
                "A pair's first option (first_option) is the one that its name has first, "
                "wherever it stood."
            )
        self.method = " ".join([*sentences, "Forced choices were not scored."])
        keys = pl.DataFrame({"person": self.person[self.answered], "context": self.trials.context})
        previous = pl.col("index").cast(pl.Int64).shift(fill_value=-1).over("person", "context")
        self._previous = keys.with_row_index().select(previous).to_series().to_numpy()
        self._win_above = self._win_thresholds()

    def of_choices(self, responses: Responses) -> dict[str, Floats]:
        """The measures that a model can have too."""
        option, people, previous = responses.option, self.trials.people, self._previous
        is_repeat = (previous >= 0) & (option >= 0) & (option[previous] >= 0)
        stayed = np.where(is_repeat, option == option[previous], np.nan)
        margin = (responses.shown - self._win_above)[previous]
        measures = {"accuracy": responses.correct}
        if self.pairs is not None and self._has_first_option:
            is_first = (option == people.option) == self.pairs["is_taken"].to_numpy()
            measures["first_option"] = np.where(self.pairs["pair"].is_null(), np.nan, is_first)
        measures |= {
            "reward": np.where(np.isnan(people.reward), np.nan, responses.reward),
            "stay_after_win": np.where(margin > 0, stayed, np.nan),
            "stay_after_loss": np.where(margin <= 0, stayed, np.nan),
        }
        free = {name: np.where(self.trials.is_free, measures[name], np.nan) for name in measures}
        return {name: self.spread(values) for name, values in (free | {**responses.more}).items()}

    def of_people(self) -> dict[str, Floats]:
        """Every measure that the table can give."""
        measures = self.of_choices(self.trials.people)
        is_missed = self.spread(self.trials.people.option < 0) != 0
        if is_missed.any():
            measures["missed"] = is_missed.astype(np.float64)
        try:
            times = self.data.table.numbers("rt_ms").to_numpy()[self.rows]
            is_timed = (times > 0) & (self.spread(self.trials.is_free) == 1)
            measures["rt_ms"] = np.where(is_timed, times, np.nan)
        except InputError:  # nothing else depends on them, and their remedy is given
            pass
        return {name: values for name, values in measures.items() if not np.isnan(values).all()}

    def of_times(self, seconds: Floats, responses: Responses) -> dict[str, Floats]:
        """The measures that a model with diffusion has too, from each answered trial's time."""
        times = np.where(self.trials.is_free, 1000 * seconds, np.nan)
        of_wrong = np.where(responses.correct == 0, times, np.nan)
        return {"rt_ms": self.spread(times), "rt_wrong_ms": self.spread(of_wrong)}

    def spread(self, values: ArrayLike) -> Floats:
        """Values of the answered trials, with NaN for the missed ones between them."""
        spread = np.full(len(self.rows), np.nan)
        spread[self.answered] = values
        return spread

    def _win_thresholds(self) -> Floats:
        shown = pl.col("shown")
        table = pl.DataFrame({"shown": self.trials.people.shown}).fill_nan(None)
        table = table.with_columns(pair=0 if self.pairs is None else self.pairs["pair"])
        amounts = shown.drop_nulls().n_unique()
        spans_zero = (amounts <= FEW_AMOUNTS) & (shown.min() <= 0) & (shown.max() > 0)
        threshold = pl.when(spans_zero | (amounts == 1)).then(0.0).otherwise(shown.mean())
        return table.with_columns(threshold.over("pair").alias("above"))["above"].to_numpy()

    def _plain_trials(self) -> Trials:
        """For a family with no `curves`: a trial's first choice, and the sum of its rewards."""
        data = self.data
        given = data.family.table_check.responses(data)
        given = given.with_columns(
            **{name: None for name in ("choice", "reward") if name not in given}
        )
        reward = pl.col("reward").cast(pl.Float64)
        by_trial = given.group_by(pl.Series(data.starts_trial.cumsum()), maintain_order=True).agg(
            pl.first("choice").cast(pl.String), pl.when(reward.count() > 0).then(reward.sum())
        )
        cues = [name for name in data.table.frame.columns if name.partition("_")[0] == "cue"]
        block = np.concatenate([person.block for person in data.people])[self.rows]
        keys = pl.DataFrame({"person": self.person, "block": block, "stage": self.stage})
        keys = keys.with_columns(data.table.labels(name)[self.rows] for name in cues)
        found = keys.select(
            option=by_trial["choice"].rank("dense").cast(pl.Int64).fill_null(0),
            reward=by_trial["reward"],
            context=pl.struct("block", *cues).rank("dense").cast(pl.Int64),
            step=pl.int_range(1, pl.len() + 1).over("person", "block", "stage"),
        ).filter(self.answered)
        option, paid, context, step = (column.to_numpy() for column in found)
        correct = stated_accuracy(data)[self.rows][self.answered]
        method = (
            "A choice was correct if the column correct said so. Staying was making the same "
            f"choice as on the block's last trial{' with the same cue' if cues else ''}."
        )
        counts = np.concatenate(
            [data.family.open_actions(person.episode) for person in data.people]
        )
        is_free = counts[data.starts_trial[data.answered]] > 1
        return Trials(Responses(option, correct, paid, paid), context, step, is_free, method)


def stated_accuracy(data: Dataset) -> Floats:
    """The column `correct` by row, or all NaN if it holds anything but yes and no."""
    words = dict.fromkeys(["1", "true", "yes"], 1.0) | dict.fromkeys(["0", "false", "no"], 0.0)
    try:
        cells = data.table.labels("correct").str.to_lowercase()
    except InputError:  # a spreadsheet's error in it must not stop a fit
        return np.full(len(data.frame), np.nan)
    flags = cells.replace_strict(words, default=None, return_dtype=pl.Float64)
    return flags.to_numpy() if flags.count() == cells.count() else np.full(len(cells), np.nan)
