"""Fitted people play their own trials, for `recover` to fit again."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from cogtransfer.core.arrays import Floats
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.errors import InputError
from cogtransfer.core.messages import first_few
from cogtransfer.core.model import Model
from cogtransfer.core.running.playing import play_episode
from cogtransfer.core.seeds import participant_seeds
from cogtransfer.inference.behaviour.measures import Measures
from cogtransfer.inference.behaviour.replicas import with_inputs
from cogtransfer.inference.fitting import Case, whole_case
from cogtransfer.planning.fitted_people import with_uncertainty

FEWEST_PEOPLE = 3  # fewer would play again, to give a correlation


class OwnPeople:
    """A table's trials, and models that each have a population fitted to them."""

    def __init__(self, data: Dataset, models: Sequence[Model], seed: int) -> None:
        own_tasks = Measures(data).trials.own_tasks
        self.tasks = data.family.require(own_tasks, "playing a table's own trials")()
        self.data, self.name = data, f"the trials of {data.table.source}"
        self.models = [with_uncertainty(data.reward_scale.rescale(model), seed) for model in models]
        self.warnings: list[str] = []
        if self.tasks.doubt:
            self.warnings.append(
                f"The trials are only roughly those of the table: {self.tasks.doubt}"
            )
        self._values = {model: self._values_by_person(model) for model in self.models}
        self.count = max(FEWEST_PEOPLE, *map(len, self._values.values()))

    def _values_by_person(self, model: Model) -> dict[int, list[Floats]]:
        assert model.population
        source, people, by_name = model.population.source, self.data.people, defaultdict(list)
        for name, values in zip(model.population.names, model.population.values, strict=True):
            by_name[name].append(values)
        lacking = [person.name for person in people if person.name not in by_name]
        if len(lacking) == len(people):
            raise InputError(
                f"{source} has no fit of {model.name} for anyone, such as '{lacking[0]}'. Give it "
                f"the same IDs as {self.data.table.source}."
            )
        if lacking:
            self.warnings.append(
                f"{model.name}: {source} has no fit for {first_few(lacking)}, who did not play."
            )
        return {
            at: by_name[person.name] for at, person in enumerate(people) if person.name in by_name
        }

    def cases(
        self, model: Model, rivals: Sequence[Model], count: int, seed: int
    ) -> tuple[dict[Model, list[Case]], Floats]:
        """Simulated people as each rival sees them, and their true values.

        People take turns in a random order, so nobody plays twice before all have played once.
        """
        family, random, fitted = self.data.family, np.random.default_rng(seed), self._values[model]
        order = random.permutation(list(fitted))
        as_seen = {rival: self.data.seen_by(rival) for rival in rivals}
        cases, true = defaultdict(list), []
        for index in range(count):
            seeds, person = participant_seeds(seed, "", index), order[index % len(order)]
            if person == order[0]:
                episodes = self.tasks.draw(seeds.choices)
            true.append(fitted[person][random.integers(len(fitted[person]))])
            episode = with_inputs(model, episodes[person], as_seen[model].people[person])
            deadlines = as_seen[model].people[person].timing.deadlines
            record = play_episode(model, true[-1], episode, seeds.choices, deadlines=deadlines)
            played = family.episodes.finish(episode)
            for rival, data in as_seen.items():
                episode = with_inputs(rival, played, data.people[person])
                cases[rival].append(whole_case(family.name, episode, timing=record.timing))
        return cases, np.array(true)
