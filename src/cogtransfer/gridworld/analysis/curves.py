"""What is measured in each trial. Each person's mappings and goals are worked out, for models."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.core.analysis import Curves, OwnTasks, Playable, Responses, Trials
from cogtransfer.core.arrays import Integers
from cogtransfer.core.dataset import Dataset, Person
from cogtransfer.gridworld.analysis.scoring import correct, visits
from cogtransfer.gridworld.grid import MOVES, N_DIRECTIONS, NO_MOVE
from cogtransfer.gridworld.task import NO_GOAL, Episode

UNSEEN = -1
MAX_PRESSES = 2000  # in a trial, since a table does not say when its trials time out


def rebuild(data: Dataset[Episode], seed: int) -> tuple[list[Episode], str]:
    """People's trials for a model to play, and a sentence on how they were worked out."""
    random = np.random.default_rng(seed)
    episodes = []
    for person in data.people:
        episode = person.episode
        room = len(episode.context) * MAX_PRESSES
        rebuilt = episode._replace(
            rewarded=_goals(episode, random)[episode.context],
            mapping=_mappings(episode),
            presses=episode.presses.copy(),
            reached=episode.reached.copy(),
            key=np.empty(room, np.int8),
            move=np.empty(room, np.int8),
            cell=np.empty(room, np.int16),
            max_presses=MAX_PRESSES,
        )
        episodes.append(rebuilt)
    return episodes, (
        "Models played each person's own trials. Each context's goal and mapping were worked "
        "out from that person's presses, and guessed where those left them open."
    )


def _goals(episode: Episode, random: np.random.Generator) -> Integers:
    """Each context's goal: the one that paid, or else a guess among those that never failed."""
    evidence = random.random((len(episode.label), episode.goal_cells.shape[1]))
    ended = episode.reached != NO_GOAL
    signs = np.where(episode.rewarded == NO_GOAL, -1, 1)
    np.add.at(evidence, (episode.context[ended], episode.reached[ended]), signs[ended])
    return np.asarray(evidence.argmax(axis=1), dtype=np.int32)


def _mappings(episode: Episode) -> Integers:
    """Each context's move for each key. Untried keys are filled in from contexts that agree."""
    seen = np.full((len(episode.label), episode.n_actions), UNSEEN, np.int8)
    seen[np.repeat(episode.context, episode.presses), episode.key] = episode.move
    mappings = seen.copy()
    for mapping in mappings:
        for other in seen:
            both = (mapping != UNSEEN) & (other != UNSEEN)
            if (mapping[both] == other[both]).all() and (mapping[both] != NO_MOVE).any():
                mapping[mapping == UNSEEN] = other[mapping == UNSEEN]
        missing = np.setdiff1d(np.arange(N_DIRECTIONS), mapping)
        spare = np.flatnonzero(mapping == UNSEEN)[: len(missing)]
        mapping[spare] = missing[: len(spare)]
        mapping[mapping == UNSEEN] = NO_MOVE
    return mappings


def score(episodes: Sequence[Episode]) -> Responses:
    won = np.concatenate([correct(episode) for episode in episodes]).astype(np.float64)
    return Responses(np.concatenate([episode.reached for episode in episodes]), won, won, won)


def trials(data: Dataset[Episode], design: object) -> Trials:
    def own_tasks() -> OwnTasks:
        episodes, method = rebuild(data, 0)  # little is guessed, so once is enough
        return OwnTasks(lambda seed: episodes, score, method)

    step = np.concatenate([visits(person.episode.context) for person in data.people])
    method = (
        "A trial was correct if it ended at the goal that pays. Staying was going to the same "
        "goal as on the last visit to that context."
    )
    people = score([person.episode for person in data.people])
    return Trials(people, data.joined("context"), step, step > 0, method, own_tasks)


def rewrite(
    data: Dataset[Episode], person: Person[Episode], played: Episode
) -> tuple[Integers, dict[str, Any]]:
    """For each of the model's presses, the person's first row of that trial, and its columns."""
    presses, width, theirs = played.presses, played.width, person.episode.presses
    trial = np.repeat(np.arange(len(presses)), presses)
    press = np.arange(len(trial)) - (np.cumsum(presses) - presses)[trial] + 1
    goal = np.where(press == presses[trial], played.reached[trial], NO_GOAL)
    reward = np.where(goal == NO_GOAL, np.nan, goal == played.rewarded[trial])
    return (np.cumsum(theirs) - theirs)[trial], {
        "width": width,
        "height": played.blocked.shape[1] // width,
        "press": press,
        "x": played.cell % width,
        "y": played.cell // width,
        "key": pl.Series(data.labels["key"]).gather(played.key),
        "move": pl.Series(MOVES).gather(played.move),
        "goal": pl.Series([*data.labels["goal"], None]).gather(goal),  # NO_GOAL picks the null
        "reward": pl.Series(reward, nan_to_null=True).cast(pl.Int8),
    }


CURVES = Curves("Visit to the context", "Accuracy", trials)
PLAYABLE = Playable(rebuild, rewrite, r"context|goal_.+_[xy]|walls|keys")
