"""Test that a task family keeps the contract of the family interface."""

import copy
from collections.abc import Sequence

import numpy as np

from cogtransfer.core.agent import run
from cogtransfer.core.choosing import guesser
from cogtransfer.core.design import Design
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import Dataset, Family
from cogtransfer.core.model import Model
from cogtransfer.core.randomness import draw_parameters
from cogtransfer.core.record import playing, tracing
from cogtransfer.core.stepping import Episode, Stepper
from cogtransfer.core.table import Table

MOST_ACTIONS = 1_000_000  # of one episode, so that a rule that never ends is caught


def example_data(family: Family, design: Design) -> tuple[Dataset, Episode]:
    """A model's play of the design, as it is read back from a table, and as it was played."""
    condition, player = design.condition_names[-1], _learner(family)
    episode = design.draw(condition, 0)
    run(player, draw_parameters(player, [0])[0], episode, playing(0))
    frame = family.tabulate(design, ["example"], condition, [played := family.finish(episode)])
    _require(
        family, set(family.columns) <= set(frame.columns), "writes tables that lack its columns"
    )
    return family.read(Table("The example table", frame, np.arange(len(frame)) + 1)), played


def check_family(family: Family, design: Design) -> None:
    """Raise an InputError at the first breach. `design` is one of the family's."""
    import numba

    condition = design.condition_names[-1]
    first, again = (design.draw(condition, 0) for _ in range(2))
    blank = numba.typeof(family.blank_episode)
    _require(
        family, numba.typeof(first) == blank, "draws episodes of other types than its blank one"
    )
    steps = _wander(family, first)
    _require(family, steps == _wander(family, again), "draws other trials from the same seed")
    # The server takes each action in a fresh episode, with only the place to go by.
    for place, action, *effects in steps[:: len(steps) // 50 + 1]:
        stepper = Stepper(family.rule, design.draw(condition, 0), place._replace(row=0))
        reward, after = stepper.act(action), stepper.place._replace(row=place.row + 1)
        _require(
            family, effects == [reward, after], "has a rule that remembers more than the place"
        )
    data, played = example_data(family, design)
    person = data.people[0]
    _require(
        family,
        numba.typeof(person.episode) == blank,
        "reads episodes of other types than its blank one",
    )
    counts = {len(data.frame), family.count_choices(played), family.count_choices(person.episode)}
    _require(family, len(counts) == 1, "counts other choices than its table has rows")
    for model in [guesser(family.name), *family.models]:
        _require(family, model.family == family.name, f"lists '{model.name}' of another family")
        records = [tracing(len(data.frame)) for _ in range(2)]
        for episode, record in zip((played, person.episode), records, strict=True):
            run(model, model.defaults(), copy.deepcopy(episode), record)
        agree = np.allclose(records[0].p_choice, records[1].p_choice)
        _require(family, agree, f"reads back other trials than it wrote, as '{model.name}' finds")
    if family.measure and design.contrast_names:
        scores = family.measure(design, condition, played)
        fits = design.contrast_weights(condition).shape[1:] == scores.shape
        _require(family, fits, "measures other scores than its contrasts weigh")


def _learner(family: Family) -> Model:
    return next((model for model in family.models if model.free), guesser(family.name))


def _wander(family: Family, episode: Episode) -> Sequence[tuple]:  # type: ignore[type-arg]
    """Act at random. Each step has its place, its action, the reward and the next place."""
    stepper, random, steps = Stepper(family.rule, episode), np.random.default_rng(0), []
    while not stepper.is_over:
        place, action = stepper.place, int(random.integers(episode.n_actions))
        steps.append((place, action, stepper.act(action), stepper.place))
        _require(family, stepper.place.row == len(steps), "has a rule that miscounts its rows")
        _require(family, len(steps) < MOST_ACTIONS, "has a rule that never ends an episode")
    return steps


def _require(family: Family, holds: object, breach: str) -> None:
    if not holds:
        raise InputError(f"The task family '{family.name}' {breach}.")
