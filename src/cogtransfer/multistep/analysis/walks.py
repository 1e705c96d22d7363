"""Played episodes, end to end, as arrays that the measures are worked out from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cogtransfer.multistep.task import UNKNOWN, Episode, finish
from cogtransfer.plugin import Flags, Floats, Integers


class Walks(NamedTuple):
    # By row
    trial: Integers  # counted through everyone's episodes
    state: Integers
    choice: Integers
    next_state: Integers
    found: Floats
    # By trial
    person: Integers
    session: Integers  # likewise counted through everyone's
    stage: Integers
    start: Integers
    price_set: Integers
    first_choice: Integers
    first_reached: Integers
    is_free: Flags  # its first choice
    end: Integers  # the end state, or UNKNOWN if a miss cut it short
    reward: Floats  # the total, or NaN likewise
    is_shown: Flags
    follows_miss: Flags

    @property
    def shown(self) -> Floats:
        return np.where(self.is_shown, self.reward, np.nan)

    @property
    def context(self) -> Integers:
        """Equal for a session's trials that have the same start and the same prices."""
        keys = self.session, self.start, self.price_set
        return np.asarray(np.ravel_multi_index(keys, [key.max(initial=0) + 1 for key in keys]))


def walks_of(episodes: Sequence[Episode]) -> Walks:
    parts, trials, sessions = [], 0, 0
    for person, episode in enumerate(map(finish, episodes)):
        parts.append(_walks(episode, person, trials, sessions))
        trials, sessions = trials + len(episode.start), sessions + len(episode.session_ends)
    fields: list[Any] = [*map(np.concatenate, zip(*parts, strict=True))]
    return Walks(*fields)


def _walks(episode: Episode, person: int, earlier_trials: int, earlier_sessions: int) -> Walks:
    trials, n_trials = np.arange(len(episode.start)), len(episode.start)
    first = np.searchsorted(episode.trial, trials)
    last_reached = episode.next_state[np.searchsorted(episode.trial, trials, "right") - 1]
    is_whole = episode.n_options[last_reached] == 0
    rewards = (episode.found * episode.prices[episode.trial]).sum(axis=1)
    return Walks(
        trial=episode.trial + earlier_trials,
        state=episode.state,
        choice=episode.choice,
        next_state=episode.next_state,
        found=episode.found,
        person=np.full(n_trials, person),
        session=np.searchsorted(episode.session_ends, trials, "right") + earlier_sessions,
        stage=episode.stage,
        start=episode.start,
        price_set=episode.price_set,
        first_choice=episode.choice[first],
        first_reached=episode.next_state[first],
        is_free=episode.n_options[episode.start] > 1,
        end=np.where(is_whole, last_reached, UNKNOWN),
        reward=np.where(is_whole, np.bincount(episode.trial, rewards, n_trials), np.nan),
        is_shown=episode.is_shown,
        follows_miss=episode.follows_miss,
    )
