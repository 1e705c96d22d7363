"""Let models play a design."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.choice_rules import guesser
from cogtransfer.core.designs.design import Design
from cogtransfer.core.family import Family, find_family
from cogtransfer.core.model import Model, Population
from cogtransfer.core.running.design_inputs import with_inputs
from cogtransfer.core.running.playing import play_episode
from cogtransfer.core.running.runner import Runner
from cogtransfer.core.seeds import draw_parameters, draw_people, participant_seeds
from cogtransfer.core.times import Timing

TRIALS_A_CHUNK = 20_000  # enough to dwarf the cost of handing a chunk to a core
CHANCE_SEED = 2**62  # a design's level of chance does not depend on --seed


class Cohort(NamedTuple):
    """Some participants of one condition: the unit of work that goes to a core."""

    design: Design
    condition: str
    seed: int
    indices: range

    def among(self, people: Population) -> Integers:
        """Which of the fitted people each participant is."""
        return draw_people(len(people.names), self.seed, self.condition, self.indices)


class Play(NamedTuple):
    """One model's run. The next model overwrites the episode's choices, so read them first."""

    model: int
    row: int  # within the cohort
    values: Floats
    episode: Any  # of the design's family
    capped: bool
    timing: Timing  # empty without diffusion
    family: Family

    def finished(self) -> "Play":
        """With a copy of the episode, which is ready to be replayed."""
        return self._replace(episode=self.family.episodes.finish(self.episode))

    def answered(self) -> "Play":
        """Without the trials that were missed."""
        if (is_kept := ~self.timing.missed).all():
            return self
        keep = self.family.require(self.family.episodes.keep, "missed trials")
        episode = keep(self.finished().episode, is_kept)
        return self._replace(episode=episode, timing=Timing(self.timing.seconds[is_kept]))


class Measures(NamedTuple):
    scores: Floats  # [model, participant, cell]
    capped: Floats  # [model]: how many participants reached the model's cap
    timeouts: Floats  # [model]: how many trials timed out


def cohorts(design: Design, condition: str, seed: int, count: int, size: int) -> list[Cohort]:
    return [
        Cohort(design, condition, seed, range(first, min(first + size, count)))
        for first in range(0, count, size)
    ]


def play(cohort: Cohort, models: Sequence[Model], hidden: Sequence[Floats] = ()) -> Iterator[Play]:
    """Draw each participant's trials once, and let every model play them.

    `hidden` has an array for each model, into which it reveals its variables trial by trial.
    """
    seeds = [participant_seeds(cohort.seed, cohort.condition, index) for index in cohort.indices]
    values = [
        model.population.values[cohort.among(model.population)]
        if model.population
        else draw_parameters(model, [streams.parameters for streams in seeds])
        for model in models
    ]
    design, condition, seen = cohort.design, cohort.condition, {}
    family = find_family(design.family)
    episodes: Iterable[Any] = (design.draw(condition, streams.task) for streams in seeds)
    if readers := [model for model in models if model.inputs]:
        episodes = list(episodes)  # their inputs are far quicker to work out together
        seen = {model: with_inputs(design, condition, episodes, model) for model in readers}
    for row, (streams, episode) in enumerate(zip(seeds, episodes, strict=True)):
        for index, model in enumerate(models):
            given = seen[model][row] if model.inputs else episode
            revealed = hidden[index : index + 1]
            record = play_episode(
                model, values[index][row], given, streams.choices, *revealed, may_miss=True
            )
            capped = bool(record.capped[0])
            yield Play(index, row, values[index][row], episode, capped, record.timing, family)


def measure(cohort: Cohort, models: Sequence[Model]) -> Measures:
    """Play, and keep only the scores that contrasts are made from."""
    family = find_family(cohort.design.family)
    score = family.require(family.measure, "contrasts")
    scores: list[list[Floats]] = [[] for _ in models]
    capped, timeouts = np.zeros(len(models)), np.zeros(len(models))
    for played in play(cohort, models):
        found = score(cohort.design, cohort.condition, played.episode)
        if played.timing.missed.any():  # late choices count only for a score that has no others
            in_time = score(cohort.design, cohort.condition, played.answered().episode)
            found = np.where(np.isnan(in_time), found, in_time)
        scores[played.model].append(found)
        capped[played.model] += played.capped
        timeouts[played.model] += family.episodes.count_timeouts(played.episode)
    return Measures(np.array(scores), capped, timeouts)


def measure_many(
    runner: Runner, designs: Sequence[Design], models: Sequence[Model], count: int, seed: int
) -> list[list[Measures]]:
    """`count` participants of each model, for each design and each of its conditions."""
    groups = [
        [
            cohorts(design, condition, seed, count, max(1, TRIALS_A_CHUNK // design.n_trials))
            for condition in design.condition_names
        ]
        for design in designs
    ]
    chunks = [cohort for design in groups for condition in design for cohort in condition]
    answers = iter(list(runner.map(partial(measure, models=models), chunks, "Simulating")))

    def gather(parts: int) -> Measures:
        scores, capped, timeouts = zip(*islice(answers, parts), strict=True)
        return Measures(np.concatenate(scores, axis=1), np.sum(capped, 0), np.sum(timeouts, 0))

    return [[gather(len(condition)) for condition in design] for design in groups]


def guess(cohort: Cohort) -> Floats:
    """[participant, cell]: scores whose means are those of random choosers."""
    family = find_family(cohort.design.family)
    if family.analysis.chance:
        return family.analysis.chance(cohort.design, cohort.condition, cohort.indices)
    return np.asarray(measure(cohort, [guesser(family.name)]).scores[0])


def guess_many(runner: Runner, design: Design, count: int) -> list[Floats]:
    """The same, for `count` participants of each condition."""
    size = max(1, TRIALS_A_CHUNK // design.n_trials)
    groups = [cohorts(design, name, CHANCE_SEED, count, size) for name in design.condition_names]
    chunks = [cohort for condition in groups for cohort in condition]
    scores = np.concatenate(list(runner.map(guess, chunks, "Simulating chance")))
    return np.split(scores, len(groups))


def trouble(capped: float, timeouts: float) -> list[str]:
    """Warnings about runs that reached a model's cap, and trials that timed out."""
    warnings = []
    if capped:
        warnings.append(
            f"{capped:,.0f} runs reached the cap on partitions, and kept only the most probable. "
            "--set max_partitions=N changes it."
        )
    if timeouts:
        warnings.append(f"{timeouts:,.0f} trials timed out, and count as errors.")
    return warnings


def trouble_in(measures: Sequence[Measures]) -> list[str]:
    capped = sum(part.capped.sum() for part in measures)
    return trouble(capped, sum(part.timeouts.sum() for part in measures))
