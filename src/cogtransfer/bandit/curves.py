"""What the learning curves of a bandit table can be drawn from. No outcome is ever guessed."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from cogtransfer.bandit.task import Session, finish
from cogtransfer.engine.arrays import Flags
from cogtransfer.engine.family import Dataset


def choice_steps(data: Dataset) -> pl.DataFrame:
    """The person, stage and trial within that stage, for each choice."""
    sessions = [person.session for person in data.people]
    return pl.DataFrame(
        {
            "person": np.repeat(np.arange(len(sessions)), [len(each.block) for each in sessions]),
            "stage": np.concatenate([session.stage for session in sessions]),
            "step": np.concatenate([session.position for session in sessions]) + 1,
        }
    )


def rebuild(data: Dataset, seed: int) -> tuple[list[Session], str] | None:
    """The people's trials for a model to play, if the table says what every option paid."""
    names = [f"outcome{option + 1}" for option in range(data.n_actions)]
    if not all(name in data.table for name in names):
        return None
    answered = data.frame["choice"].is_not_null()
    outcomes = pl.DataFrame(map(data.table.numbers, names)).filter(answered).to_numpy()
    choice, reward = data.frame.filter(answered)["choice", "reward"].get_columns()
    chosen = outcomes[np.arange(len(choice)), choice.to_numpy() - 1]
    if np.isnan(outcomes).any() or not np.allclose(chosen, reward, atol=0.01 * data.reward_unit):
        return None
    edges = np.cumsum([len(person.session.block) for person in data.people])[:-1]
    sessions = [
        finish(person.session)._replace(outcomes=np.array(own, order="C"))
        for person, own in zip(data.people, np.split(outcomes, edges), strict=True)
    ]
    return sessions, "Models played each person's own trials, for the table's outcomes."


def gains(data: Dataset, sessions: Sequence[Session]) -> pl.DataFrame:
    """What each choice paid, less the mean of what the options would have."""
    gain = [each.reward - each.outcomes.mean(axis=1) for each in sessions]
    return choice_steps(data).with_columns(value=np.concatenate(gain))


def targets(data: Dataset) -> tuple[Flags, Flags] | None:
    """[choice, option]: which options had the table's target, and which was chosen."""
    answered = data.frame["choice"].is_not_null()
    feature = data.table.labels("target_feature").filter(answered)
    if feature.has_nulls():
        return None
    dimension = data.table.text("target_dimension").str.to_lowercase().filter(answered)
    shown = np.concatenate([person.session.features for person in data.people])
    labels, has_target = list(data.labels["feature"]), np.zeros(shown.shape[:2], np.bool_)
    for index, name in enumerate(data.labels["dimension"]):
        code = (f"{name}_" + feature).replace_strict(labels, range(len(labels)), default=None)
        code = code.cast(pl.Float64).set((dimension != name).fill_null(False), None)
        has_target |= shown[:, :, index] == code.to_numpy()[:, None]
    choice = np.concatenate([person.session.choice for person in data.people])
    return (has_target, choice[:, None] == np.arange(data.n_actions)) if has_target.any() else None
