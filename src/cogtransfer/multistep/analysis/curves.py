"""A table's trials, as `describe` and the checks of `fit` measure them in people and models."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from cogtransfer.multistep.analysis import measures
from cogtransfer.multistep.analysis.own_trials import METHOD, OwnTrials
from cogtransfer.multistep.analysis.transitions import estimate_transitions, usual_next
from cogtransfer.multistep.analysis.walks import walks_of
from cogtransfer.multistep.task import UNKNOWN, Episode
from cogtransfer.plugin import Curves, Dataset, OwnTasks, Responses, Trials, stated_accuracy


def trials(data: Dataset[Episode], design: object = None) -> Trials:
    episodes = [person.episode for person in data.people]
    people, test = walks_of(episodes), len(data.stages) - 1
    transitions = estimate_transitions(data.people, people)
    first_rows, ends = data.starts_trial & data.answered, np.setdiff1d(people.end, UNKNOWN)
    right = data.table.integers("correct_choice").to_numpy()[first_rows] - 1

    def score(played: Sequence[Episode]) -> Responses:
        walks = walks_of(played)
        usual = usual_next(transitions, walks)
        more = {name: measures.staying(walks, usual, *of) for name, of in measures.STAYING.items()}
        if test and not episodes[0].has_features:  # with prices, no choice is best throughout
            more[measures.AS_LEARNED] = measures.as_learned(walks, test)
        if test:
            more |= measures.ends_in(walks, test, data.labels["state"], ends)
        option = np.where(walks.end == UNKNOWN, UNKNOWN, walks.first_choice)
        correct = np.where(np.isnan(right), np.nan, walks.first_choice == right)
        return Responses(option, correct, walks.reward, walks.shown, more)

    def own_tasks() -> OwnTasks:
        return OwnTasks(OwnTrials(data, people, transitions).draw, score, METHOD)

    responses = score(episodes)
    if np.isnan(right).all():
        responses = responses._replace(correct=stated_accuracy(data)[first_rows])
    runs = pl.DataFrame({"session": people.session, "stage": people.stage})
    step = runs.select(pl.int_range(1, pl.len() + 1).over("session", "stage"))[:, 0].to_numpy()
    return Trials(responses, people.context, step, people.is_free, measures.METHOD, own_tasks)


CURVES = Curves("Trial in the stage", "Reward", trials)
