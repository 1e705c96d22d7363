"""People's own bandit trials, for models to play and write back as a table."""

from typing import Any

import numpy as np
import polars as pl

from cogtransfer.bandit.table.feedback import read_outcomes
from cogtransfer.bandit.task import FREE, NONE, Episode, finish
from cogtransfer.core.analysis import Playable
from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.dataset import Dataset, Person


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


def _is_playable(data: Dataset[Episode], episode: Episode) -> bool:
    """Whether it has every outcome that a model could see. Those that were shown are filled in."""
    outcomes, is_shown = episode.outcomes, episode.shown != NONE
    agrees = not disagrees(data, episode)[is_shown].any()
    np.copyto(outcomes, episode.seen, where=~np.isnan(episode.seen))
    is_imposed = np.arange(data.n_actions) == episode.forced[:, None]
    is_open = np.where(episode.forced[:, None] == FREE, episode.available, is_imposed)
    is_lacking = np.count_nonzero(np.isnan(outcomes) & is_open, axis=1) > 0
    outcomes[is_lacking] = np.nan  # or only a model that chose as the person did would be paid
    return agrees and is_shown.size > 0 and not is_lacking[is_shown].any()


def own_trials(data: Dataset[Episode], seed: int) -> tuple[list[Episode | None], str]:
    """Each person's episode for a model to play. Outcomes that are never shown may be unknown."""
    episodes = [episode if _is_playable(data, episode) else None for episode in with_outcomes(data)]
    return episodes, (
        "Models played each person's own trials, for the table's outcomes. Missed trials stay "
        "missed, and a stage ends where it did for that person, even if it had a criterion."
    )


def rewrite(
    data: Dataset[Episode], person: Person[Episode], played: Episode
) -> tuple[Integers, dict[str, Any]]:
    """The person's rows, with the choices and rewards of the model that played them."""

    def spread(values: Floats | Integers) -> pl.Series:
        cells = np.full(len(person.answered), np.nan)
        cells[person.answered] = values
        return pl.Series(cells, nan_to_null=True)

    # Without option columns, an arm that no model chose would be lost.
    is_bare = data.labels["dimension"] == ["arm"]
    columns: dict[str, Any] = {"n_options": data.n_actions} if is_bare else {}
    columns["choice"] = spread(played.choice + 1).cast(pl.Int64)
    columns["reward"] = spread(played.reward)
    columns |= {
        f"outcome{option + 1}": spread(outcomes)
        for option, outcomes in enumerate(played.outcomes.T)
    }
    return np.arange(len(person.answered)), columns


PLAYABLE = Playable(
    own_trials,
    rewrite,
    r"option_?\d+_.+|cue_.+|n_options|outcomes_shown|available|forced|notice|correct_choice"
    r"|target_(dimension|feature)|chance_reward",
    "It must say what the other options would have paid, in columns outcome1, outcome2… that agree "
    "with reward.",
)
