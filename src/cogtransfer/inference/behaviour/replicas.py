"""Let a fitted model play people's own trials, in one simulated study after another."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from cogtransfer.core.analysis import OwnTasks, Responses
from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.dataset import Dataset, Person
from cogtransfer.core.model import Model
from cogtransfer.core.rule import count_trials
from cogtransfer.core.running.playing import play_episode
from cogtransfer.core.seeds import participant_seeds
from cogtransfer.inference.behaviour.measures import Measures
from cogtransfer.inference.estimates import Estimates
from cogtransfer.inference.fitting import Fit


def with_inputs(model: Model, episode: Any, person: Person[Any]) -> Any:
    """The episode with the columns that the model reads, from the person as it sees them."""
    return episode._replace(inputs=person.episode.inputs) if model.inputs else episode


def replicate(
    measures: Measures, tasks: OwnTasks, estimates: Estimates, seeds: Sequence[int]
) -> Iterator[dict[str, Floats]]:
    """For each seed, the measures of each trial."""
    model, data = estimates.model, measures.data.seen_by(estimates.model)
    # As in the comparison of models, one choice is too few.
    is_left_out = np.array([fit.failed or fit.n_choices < 2 for fit in estimates.fits])
    session = _sessions(data, estimates.fits)
    for replica, seed in enumerate(seeds):
        fits = [fit.at_draw(replica * _n_draws(fit) // len(seeds)) for fit in estimates.fits]
        episodes = list(map(partial(with_inputs, model), tasks.draw(seed), data.people))
        streams = [participant_seeds(seed, person.name, 0).choices for person in data.people]
        plays = []
        # Each session is taken from a separate play, at that session's estimates.
        for nth in range(session.max(initial=0) + 1):
            played_by = partial(_play, model, nth)
            seconds = np.concatenate([*map(played_by, data.people, fits, episodes, streams)])
            *usual, more = tasks.score(episodes)
            plays.append((seconds, *usual, *more.values()))
        trial = np.arange(len(session))
        seconds, *fields = (np.array(field)[session, trial] for field in zip(*plays, strict=True))
        option, correct, reward, shown, *others = fields
        responses = Responses(option, correct, reward, shown, dict(zip(more, others, strict=True)))
        played = measures.of_choices(responses)
        if model.has_times:
            played |= measures.of_times(seconds, responses)
        yield {
            name: np.where(is_left_out[measures.person], np.nan, values)
            for name, values in played.items()
        }


def _play(
    model: Model, nth: int, person: Person[Any], fit: Fit, episode: Any, stream: int
) -> Floats:
    """Play at the person's nth estimates. Returns the time of each trial's first choice, or NaN."""
    seconds = np.full(count_trials(episode), np.nan)
    if not fit.failed and nth < max(len(fit.sessions), 1):
        values = fit.sessions[nth].values if fit.sessions else fit.values
        deadlines = person.timing.deadlines
        timing = play_episode(model, values, episode, stream, deadlines=deadlines).timing
        trials, first_rows = np.unique(timing.trials, return_index=True)
        seconds[trials] = timing.seconds[first_rows]
    return seconds


def _n_draws(fit: Fit) -> int:
    return 0 if fit.draws is None else len(fit.draws)


def _sessions(data: Dataset, fits: Sequence[Fit]) -> Integers:
    """For each answered trial, which of its person's sets of estimates holds."""
    by_choice = [
        np.argmax([session.choices for session in fit.sessions], axis=0)
        if fit.sessions
        else np.zeros(person.answered.sum(), np.int64)
        for person, fit in zip(data.people, fits, strict=True)
    ]
    return np.asarray(np.concatenate(by_choice)[data.starts_trial[data.answered]])
