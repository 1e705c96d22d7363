"""The steps that a model's terms and effects add to the loop."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.engine.variant import Variant, usual_coordinates, vary
from cogtransfer.core.rule import Episode, Place, Rule
from cogtransfer.core.terms.diffusion import DIFFUSION
from cogtransfer.core.terms.term import Offer, Term

MOST_MEMORY = 20_000_000  # contexts × options, for each term


class Workspace(NamedTuple):
    """The arrays that the terms and effects need for one session."""

    variant: Variant
    values: Floats  # by parameter
    fields: Floats  # the numbers behind `parameters`
    usual: Floats  # [effect]
    memory: Floats  # [term, context, option]
    block: Integers  # one entry: the block that the memory is of
    options: Integers  # the rest go by action
    positions: Integers
    chance: Floats
    added: Floats
    decided: Floats  # for diffusion, the probabilities before its lapses


class TermSteps(NamedTuple):
    start: Callable[..., Any]
    begin_choice: Callable[..., Any]
    adjust: Callable[..., Any]
    learn: Callable[..., Any]


def term_steps(rule: Rule, terms: Sequence[Term], has_inputs: bool) -> TermSteps:
    if not terms:
        return TermSteps(_nothing, _nothing, _nothing, _nothing)
    sizes, identify, block_at, state_at, locate = rule.options
    restrict, n_terms = rule.restrict, len(terms)
    apply_effects: Any = _apply_effects if has_inputs else _nothing
    add: Any = _nothing
    mix: Any = _nothing
    learn: Any = _nothing
    for index, term in enumerate(terms):
        add = _then_add(add, index, term.add) if term.add else add
        mix = _then_keep(mix) if term == DIFFUSION else mix
        mix = _then_mix(mix, index, term.mix) if term.mix else mix
        learn = _then_learn(learn, index, term.learn) if term.learn else learn

    def start(variant: Variant, values: Floats, fields: Floats, episode: Episode) -> Workspace:
        (n_contexts, n_options), n_actions = sizes(episode), episode.n_actions
        if n_contexts * n_options > MOST_MEMORY:
            raise ValueError("there are too many combinations of cues and options for its terms")
        return Workspace(
            variant,
            values,
            fields,
            usual_coordinates(variant.effects, values),
            np.zeros((n_terms, n_contexts, max(n_options, n_actions))),
            np.zeros(1, np.int64),
            np.zeros(n_actions, np.int64),
            np.arange(n_actions),
            np.zeros(n_actions),
            np.zeros(n_actions),
            np.zeros(n_actions),
        )

    def begin_choice(work: Workspace, episode: Episode, place: Place, situation: Any) -> Offer:
        apply_effects(work, episode, place)
        if block_at(episode, place) != work.block[0]:
            work.block[0] = block_at(episode, place)
            work.memory.fill(0.0)
        work.chance.fill(1.0 / len(work.chance))
        restrict(episode, place, work.chance)
        context, state = identify(episode, place, work.options), state_at(episode, place)
        locate(episode, place, work.positions)
        return Offer(work.options, context, work.chance, situation, state, work.positions)

    def adjust(work: Workspace, parameters: Any, offer: Offer, probabilities: Floats) -> None:
        add(work, parameters, offer)
        _add_to_logarithms(probabilities, work.added)
        mix(work, parameters, offer, probabilities)

    return TermSteps(start, begin_choice, adjust, learn)


def _apply_effects(work: Workspace, episode: Any, place: Place) -> None:
    if len(work.usual):
        inputs = episode.inputs[place.trial]
        vary(work.variant.effects, work.usual, work.values, inputs, place.step + 1, work.fields)


def _add_to_logarithms(probabilities: Floats, added: Floats) -> None:
    """p ∝ p × exp(added), and `added` is cleared for the next choice."""
    first, total = added[0], 0.0
    for action in range(len(probabilities)):
        if added[action] != first:  # only differences count, which spares an exponential
            probabilities[action] *= math.exp(added[action] - first)
        total, added[action] = total + probabilities[action], 0.0
    scale = 1.0 / total
    for action in range(len(probabilities)):
        probabilities[action] *= scale


# Compiled code cannot loop over functions, so each term's is chained to those before it.


def _nothing(*arguments: Any) -> None:
    pass


def _then_add(earlier: Any, index: int, function: Any) -> Any:
    def add(work: Workspace, parameters: Any, offer: Offer) -> None:
        earlier(work, parameters, offer)
        if work.variant.is_active[index]:
            function(work.memory[index], parameters, offer, work.added)

    return add


def _then_mix(earlier: Any, index: int, function: Any) -> Any:
    def mix(work: Workspace, parameters: Any, offer: Offer, probabilities: Floats) -> None:
        earlier(work, parameters, offer, probabilities)
        if work.variant.is_active[index]:
            function(parameters, offer, probabilities)

    return mix


def _then_keep(earlier: Any) -> Any:
    def mix(work: Workspace, parameters: Any, offer: Offer, probabilities: Floats) -> None:
        earlier(work, parameters, offer, probabilities)
        for action in range(len(probabilities)):
            work.decided[action] = probabilities[action]

    return mix


def _then_learn(earlier: Any, index: int, function: Any) -> Any:
    def learn(work: Workspace, parameters: Any, offer: Offer, action: int, outcome: Any) -> None:
        earlier(work, parameters, offer, action, outcome)
        if work.variant.is_active[index]:
            function(work.memory[index], parameters, offer, action, outcome)

    return learn
