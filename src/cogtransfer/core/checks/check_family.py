"""Test that a task family keeps the contract of the family interface."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from cogtransfer.core.choice_rules import guesser
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.designs.design import Design
from cogtransfer.core.engine.agent import run
from cogtransfer.core.engine.record import tracing
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import Family, find_family
from cogtransfer.core.inputs import input_columns
from cogtransfer.core.model import Model
from cogtransfer.core.rule import Episode, Place, Stepper, inputs_of
from cogtransfer.core.running.simulation import Cohort, play
from cogtransfer.core.table import Table

MOST_ACTIONS = 1_000_000  # of one episode, so that a rule that never ends is caught
RETAKEN = 50  # actions that are taken again, each in a fresh episode


class Step(NamedTuple):
    place: Place
    situation: str
    action: int
    reward: float
    after: Place


def example_data(family: Family, design: Design, people: int = 1) -> tuple[Dataset, list[Episode]]:
    """A model's plays of the design, as they are read back from a table, and as played."""
    condition, names = design.condition_names[-1], [f"p{number}" for number in range(people)]
    learner = next((model for model in family.models if model.free), guesser(family.name))
    plays = play(Cohort(design, condition, 0, range(people)), [learner])
    played = [family.episodes.finish(agent.episode) for agent in plays]
    frame = family.tabulate(design, names, condition, played)
    _require(
        family, set(family.columns) <= set(frame.columns), "writes a table without its columns"
    )
    return family.read(Table("The example table", frame, np.arange(len(frame)) + 1)), played


def example_task(model: Model, design: Design) -> tuple[Dataset, Episode]:
    """A table and an unplayed episode, with made-up numbers for the model's `inputs` and times."""
    data, _ = example_data(find_family(design.family), design)
    unplayed = design.draw(design.condition_names[-1], 0)
    if not (model.inputs or model.has_times):
        return data, unplayed
    # 1 is safe as a flag, an index or a divisor.
    needed = [*input_columns(model), *["rt_ms"] * model.has_times]
    lacking = {name: pl.lit(1.0) for name in needed if name not in data.table}
    if "rt_ms" in lacking:
        lacking["rt_ms"] = pl.lit(np.random.default_rng(0).lognormal(6.5, 0.5, len(data.frame)))
    table = replace(data.table, frame=data.table.frame.with_columns(**lacking))
    data = replace(data, table=table).seen_by(model)
    if not model.inputs:
        return data, unplayed
    shape = len(inputs_of(unplayed)), len(model.inputs)
    inputs = np.resize(inputs_of(data.people[0].episode), shape)
    return data, unplayed._replace(inputs=inputs)


def check_family(family: Family, design: Design) -> None:
    """Raise an InputError at the first breach. `design` is one of the family's."""
    condition = design.condition_names[-1]
    _check_rule(family, design, condition)
    data, played = example_data(family, design, people=2)
    _require(family, data.family_name == family.name, "gives its Dataset another family's name")
    found = [person.condition for person in data.people]
    _require(
        family, found == [condition] * 2, "reads back other people or conditions than it wrote"
    )
    for person, episode in zip(data.people, played, strict=True):
        _check_type(family, person.episode, "reads")
        rows = int((data.frame["participant"] == person.name).sum())
        counts = {family.count_choices(episode), family.count_choices(person.episode)}
        _require(family, counts == {rows}, "has a count_choices that differs from its table's rows")
        lengths = {len(person.answered), len(person.block), len(person.stage)}
        _require(family, lengths == {rows}, "gives a Person arrays that do not have an entry a row")
        _check_replay(family, episode, person.episode, rows)
    if family.measure and design.contrast_names:
        scores = family.measure(design, condition, played[0])
        fits = design.contrast_weights(condition).shape[1:] == scores.shape
        _require(family, fits, "measures other scores than its contrasts weigh")
        weighed = scores[design.contrast_weights(condition).any(axis=0)]
        _require(family, np.isfinite(weighed).all(), "measures scores that are not numbers")


def _check_rule(family: Family, design: Design, condition: str) -> None:
    episode = design.draw(condition, 0)
    _check_type(family, episode, "draws")
    steps = _play_at_random(family, episode, seed=0)
    again = _play_at_random(family, design.draw(condition, 0), seed=0)
    _require(family, steps == again, "draws other trials from the same seed")
    has_steps = any(step.place.step for step in steps)
    _require(family, family.rule.has_steps or not has_steps, "needs has_steps=True in its rule")
    # Models play one episode in turn, so nothing of an earlier play may show in a later one.
    finished = family.episodes.finish(episode)
    table = family.tabulate(design, ["p"], condition, [finished]).write_csv()
    fresh = _play_at_random(family, design.draw(condition, 0), seed=1)
    _require(
        family,
        _play_at_random(family, episode, seed=1) == fresh,
        "has a rule that sees earlier plays",
    )
    is_kept = table == family.tabulate(design, ["p"], condition, [finished]).write_csv()
    _require(family, is_kept, "has a finish that does not copy the actions")
    # The server takes each action in a fresh episode, with only the place to go by.
    for index in np.random.default_rng(0).permutation(len(steps))[:RETAKEN]:
        step = steps[index]
        retaken = _take(
            family, Stepper(family.rule, design.draw(condition, 0), step.place), step.action
        )
        _require(family, retaken == step, "has a rule that remembers more than the place")


def _play_at_random(family: Family, episode: Episode, seed: int) -> Sequence[Step]:
    """Act at random until the episode is over."""
    stepper, random, steps = Stepper(family.rule, episode), np.random.default_rng(seed), []
    while not stepper.is_over:
        steps.append(_take(family, stepper, int(random.choice(np.flatnonzero(stepper.allowed)))))
        _require(family, stepper.place.row == len(steps), "has a rule that miscounts its rows")
        _require(family, len(steps) < MOST_ACTIONS, "has a rule that never ends an episode")
    return steps


def _take(family: Family, stepper: Stepper, action: int) -> Step:
    place = stepper.place
    situation = [
        np.asarray(field).tolist() for field in family.rule.observe(stepper.episode, place)
    ]
    family.rule.act(stepper.episode, place, action)
    taken, reward = stepper.follow()
    _require(family, taken == action, "has a rule that advances by another action than was taken")
    return Step(place, str(situation), action, reward, stepper.place)


def _check_replay(family: Family, played: Episode, read: Episode, rows: int) -> None:
    for model in [guesser(family.name), *family.models]:
        _require(family, model.family == family.name, f"lists '{model.name}' of another family")
        records = [tracing(rows), tracing(rows)]
        for episode, record in zip((played, read), records, strict=True):
            run(model, model.defaults(), copy.deepcopy(episode), record)
        agree = np.allclose(records[0].p_choice, records[1].p_choice)
        _require(family, agree, f"reads back other trials than it wrote, as '{model.name}' finds")


def _check_type(family: Family, episode: Episode, verb: str) -> None:
    import numba

    is_alike = numba.typeof(episode) == numba.typeof(family.blank_episode)
    _require(family, is_alike, f"{verb} episodes of other types than its blank one")


def _require(family: Family, holds: object, breach: str) -> None:
    if not holds:
        raise InputError(f"The task family '{family.name}' {breach}.")
