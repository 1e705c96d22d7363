"""What the learning curves of a bandit table can be drawn from. No outcome is ever guessed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.family import Dataset, Person
from cogtransfer.core.playable import Playable, Rewritten
from cogtransfer.families.bandit.feedback import read_outcomes
from cogtransfer.families.bandit.task import FREE, NONE, Episode, finish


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
    episodes = _with_outcomes(data)
    for each in episodes:
        if _differs(data, each).any() or np.isnan(each.outcomes[each.available]).any():
            return None
    return episodes, "Models played each person's own trials, for the table's outcomes."


def _with_outcomes(data: Dataset) -> list[Episode]:
    """A copy of each person's episode, with NaN for an outcome that the table does not give."""
    answered = data.frame["choice"].is_not_null().to_numpy()
    outcomes = read_outcomes(data.table, data.n_actions)[answered]
    edges = np.cumsum([len(person.episode.block) for person in data.people])[:-1]
    return [
        finish(person.episode)._replace(outcomes=np.array(own, order="C"))
        for person, own in zip(data.people, np.split(outcomes, edges), strict=True)
    ]


def _differs(data: Dataset, episode: Episode) -> Flags:
    """The trials whose reward is not the chosen option's outcome."""
    own = episode.outcomes[np.arange(len(episode.choice)), episode.choice]
    return np.asarray(np.abs(own - episode.reward) > 0.01 * data.reward_unit)


def gains(data: Dataset, episodes: Sequence[Episode]) -> pl.DataFrame:
    """What each free choice paid, less the mean of what the options would have."""
    gain = []
    for each in episodes:
        paid = each.outcomes[np.arange(len(each.choice)), each.choice]
        chance = each.outcomes.mean(axis=1, where=each.available)
        gain.append(np.where(each.forced == FREE, paid - chance, np.nan))
    return choice_steps(data).with_columns(value=np.concatenate(gain))


def _joined(data: Dataset, field: str) -> Any:
    return np.concatenate([getattr(person.episode, field) for person in data.people])


def targets(data: Dataset) -> tuple[Flags, Flags] | None:
    """[choice, option]: which options had the table's target, and which was chosen."""
    answered = data.frame["choice"].is_not_null()
    options = np.arange(data.n_actions)
    taken = _joined(data, "choice")[:, None] == options
    correct = data.table.labels("correct_choice").filter(answered).cast(pl.Int64, strict=False)
    if not correct.has_nulls():
        return correct.to_numpy()[:, None] == options + 1, taken
    feature = data.table.labels("target_feature").filter(answered)
    if feature.has_nulls():
        return None
    dimension = data.table.text("target_dimension").str.to_lowercase().filter(answered)
    shown = _joined(data, "features")
    labels, has_target = list(data.labels["feature"]), np.zeros(shown.shape[:2], np.bool_)
    for index, name in enumerate(data.labels["dimension"]):
        code = (f"{name}_" + feature).replace_strict(labels, range(len(labels)), default=None)
        code = code.cast(pl.Float64).set((dimension != name).fill_null(False), None)
        has_target |= shown[:, :, index] == code.to_numpy()[:, None]
    return (has_target & _joined(data, "available"), taken) if has_target.any() else None


def _is_playable(data: Dataset, episode: Episode) -> bool:
    """Settle its outcomes, and say whether it has each one that a model could come to see."""
    outcomes, is_shown = episode.outcomes, episode.shown != NONE
    agrees = not _differs(data, episode)[is_shown].any()
    np.copyto(outcomes, episode.seen, where=~np.isnan(episode.seen))
    is_imposed = np.arange(data.n_actions) == episode.forced[:, None]
    is_open = np.where(episode.forced[:, None] == FREE, episode.available, is_imposed)
    is_lacking = np.count_nonzero(np.isnan(outcomes) & is_open, axis=1) > 0
    outcomes[is_lacking] = np.nan  # or only a model that chose as the person did would be paid
    return agrees and is_shown.size > 0 and not is_lacking[is_shown].any()


class BanditCurves(Playable):
    task_columns = (
        r"option_?\d+_.+|cue_.+|n_options|outcomes_shown|available|forced|notice|correct_choice"
        r"|target_(dimension|feature)|chance_reward"
    )

    def own_trials(self, data: Dataset, seed: int) -> tuple[list[Episode | None], str]:
        """Unlike a curve, a table can do without the outcomes that are never shown."""
        episodes = [each if _is_playable(data, each) else None for each in _with_outcomes(data)]
        return episodes, (
            "Models played each person's own trials, for the table's outcomes. Missed trials stay "
            "missed, and a stage ends where it did for that person, even if it had a criterion."
        )

    def rewrite(self, data: Dataset, person: Person, played: Episode) -> Rewritten:
        def spread(values: Floats | Integers) -> pl.Series:
            cells = np.full(len(person.answered), np.nan)
            cells[person.answered] = values
            return pl.Series(cells, nan_to_null=True)

        # Without option columns, an arm that no model chose would be lost.
        is_bare = data.labels["dimension"] == ["arm"]
        columns: dict[str, Any] = {"n_options": data.n_actions} if is_bare else {}
        columns["choice"] = spread(played.choice + 1).cast(pl.Int64)
        columns["reward"] = spread(played.reward)
        columns |= {f"outcome{k + 1}": spread(own) for k, own in enumerate(played.outcomes.T)}
        return np.arange(len(person.answered)), columns


CURVES = BanditCurves(
    "Trial in the stage",
    "Mean reward",
    "Gain over chance",
    choice_steps,
    rebuild,
    gains,
    targets,
    remedy="It must say what the other options would have paid, in columns outcome1, outcome2… "
    "that agree with reward. A column correct_choice or target_feature is enough for a curve, but "
    "not for playing the trials.",
)
