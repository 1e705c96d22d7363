"""What the learning curves of a bandit table can be drawn from. No outcome is ever guessed."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from cogtransfer.bandit.table.feedback import read_outcomes
from cogtransfer.bandit.task import FREE, Episode, finish
from cogtransfer.core.analysis import Curves
from cogtransfer.core.arrays import Flags
from cogtransfer.core.dataset import Dataset

NEEDS_OUTCOMES = (
    "It must say what the other options would have paid, in columns outcome1, outcome2… that agree "
    "with reward."
)


def choice_steps(data: Dataset[Episode]) -> pl.DataFrame:
    """The person, stage and trial within that stage, for each choice."""
    counts = [len(person.episode.choice) for person in data.people]
    person = np.repeat(np.arange(len(counts)), counts)
    stage, step = data.joined("stage"), data.joined("position") + 1
    return pl.DataFrame({"person": person, "stage": stage, "step": step})


def rebuild(data: Dataset[Episode], seed: int) -> tuple[list[Episode], str] | None:
    """The people's trials for a model to play, if the table says what every option paid."""
    episodes = with_outcomes(data)
    for episode in episodes:
        if disagrees(data, episode).any() or np.isnan(episode.outcomes[episode.available]).any():
            return None
    return episodes, "Models played each person's own trials, for the table's outcomes."


def with_outcomes(data: Dataset[Episode]) -> list[Episode]:
    """A copy of each person's episode, with NaN for an outcome that the table does not give."""
    by_person = data.split(read_outcomes(data.table, data.n_actions)[data.answered])
    return [
        finish(person.episode)._replace(outcomes=outcomes)
        for person, outcomes in zip(data.people, by_person, strict=True)
    ]


def disagrees(data: Dataset[Episode], episode: Episode) -> Flags:
    """The trials whose reward is not the chosen option's outcome."""
    chosen = episode.outcomes[np.arange(len(episode.choice)), episode.choice]
    return np.asarray(np.abs(chosen - episode.reward) > 0.01 * data.reward_unit)


def gains(data: Dataset[Episode], episodes: Sequence[Episode]) -> pl.DataFrame:
    """What each free choice paid, less the mean of what the options would have."""
    gain = []
    for episode in episodes:
        paid = episode.outcomes[np.arange(len(episode.choice)), episode.choice]
        chance = episode.outcomes.mean(axis=1, where=episode.available)
        gain.append(np.where(episode.forced == FREE, paid - chance, np.nan))
    return choice_steps(data).with_columns(value=np.concatenate(gain))


def targets(data: Dataset[Episode]) -> tuple[Flags, Flags] | None:
    """[choice, option]: which options had the table's target, if any, and which was chosen."""
    answered = data.frame["choice"].is_not_null()
    options = np.arange(data.n_actions)
    taken = data.joined("choice")[:, None] == options
    correct = data.table.labels("correct_choice").filter(answered).cast(pl.Int64, strict=False)
    named = correct.fill_null(0).to_numpy()[:, None] == options + 1
    feature = data.table.labels("target_feature").filter(answered)
    dimension = data.table.text("target_dimension").str.to_lowercase().filter(answered)
    shown = data.joined("features")
    labels, has_target = list(data.labels["feature"]), np.zeros(shown.shape[:2], np.bool_)
    for index, name in enumerate(data.labels["dimension"]):
        code = (f"{name}_" + feature).replace_strict(labels, range(len(labels)), default=None)
        code = code.cast(pl.Float64).set((dimension != name).fill_null(False), None)
        has_target |= shown[:, :, index] == code.to_numpy()[:, None]
    right = np.where(named.any(axis=1, keepdims=True), named, has_target)
    return (right & data.joined("available"), taken) if right.any() else None


CURVES = Curves(
    "Trial in the stage",
    "Mean reward",
    "Gain over chance",
    choice_steps,
    rebuild,
    gains,
    targets,
    remedy=f"{NEEDS_OUTCOMES} A column correct_choice or target_feature would also do.",
)
