"""What the learning curves of a bandit table can be drawn from. No outcome is ever guessed."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Flags
from cogtransfer.core.family import Curves, Dataset
from cogtransfer.families.bandit.task import Episode, finish


def choice_steps(data: Dataset) -> pl.DataFrame:
    """The person, stage and trial within that stage, for each choice."""
    episodes = [person.episode for person in data.people]
    return pl.DataFrame(
        {
            "person": np.repeat(np.arange(len(episodes)), [len(each.block) for each in episodes]),
            "stage": np.concatenate([episode.stage for episode in episodes]),
            "step": np.concatenate([episode.position for episode in episodes]) + 1,
        }
    )


def rebuild(data: Dataset, seed: int) -> tuple[list[Episode], str] | None:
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
    edges = np.cumsum([len(person.episode.block) for person in data.people])[:-1]
    episodes = [
        finish(person.episode)._replace(outcomes=np.array(own, order="C"))
        for person, own in zip(data.people, np.split(outcomes, edges), strict=True)
    ]
    return episodes, "Models played each person's own trials, for the table's outcomes."


def gains(data: Dataset, episodes: Sequence[Episode]) -> pl.DataFrame:
    """What each choice paid, less the mean of what the options would have."""
    gain = [each.reward - each.outcomes.mean(axis=1) for each in episodes]
    return choice_steps(data).with_columns(value=np.concatenate(gain))


def targets(data: Dataset) -> tuple[Flags, Flags] | None:
    """[choice, option]: which options had the table's target, and which was chosen."""
    answered = data.frame["choice"].is_not_null()
    feature = data.table.labels("target_feature").filter(answered)
    if feature.has_nulls():
        return None
    dimension = data.table.text("target_dimension").str.to_lowercase().filter(answered)
    shown = np.concatenate([person.episode.features for person in data.people])
    labels, has_target = list(data.labels["feature"]), np.zeros(shown.shape[:2], np.bool_)
    for index, name in enumerate(data.labels["dimension"]):
        code = (f"{name}_" + feature).replace_strict(labels, range(len(labels)), default=None)
        code = code.cast(pl.Float64).set((dimension != name).fill_null(False), None)
        has_target |= shown[:, :, index] == code.to_numpy()[:, None]
    choice = np.concatenate([person.episode.choice for person in data.people])
    return (has_target, choice[:, None] == np.arange(data.n_actions)) if has_target.any() else None


CURVES = Curves(
    "Trial in the stage",
    "Mean reward",
    "Gain over chance",
    choice_steps,
    rebuild,
    gains,
    targets,
    remedy="It must say what the other options would have paid: in columns outcome1, outcome2… "
    "that agree with reward, or in a column target_feature.",
)
