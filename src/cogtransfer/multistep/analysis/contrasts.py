"""One participant's score in each cell of a design's contrasts."""

import numpy as np

from cogtransfer.multistep.analysis.measures import staying
from cogtransfer.multistep.analysis.transitions import common_of, match_actions
from cogtransfer.multistep.analysis.walks import Walks, walks_of
from cogtransfer.multistep.design.design_file import MultistepDesign
from cogtransfer.multistep.design.generate import transition_chances
from cogtransfer.multistep.design.sections import MultistepCell
from cogtransfer.multistep.task import UNKNOWN, Episode
from cogtransfer.plugin import Dataset, Floats, InputError, Integers

IMPOSSIBLE = 1e-3  # the chance that is allowed to a transition that the design lacks


def measure(design: MultistepDesign, condition: str, episode: Episode) -> Floats:
    walks = walks_of([episode])
    usual = np.full(len(walks.start), UNKNOWN)
    if any(cell.transition for cell in design.cells):
        usual = _usual_next(design, condition, walks)
    scores = np.full(len(design.cells), np.nan)
    for index, cell in enumerate(design.cells):
        values = _by_trial(design, cell, walks, usual)
        counts = ~np.isnan(values)
        if cell.stage:
            counts &= walks.stage == design.stage_names.index(cell.stage)
        if cell.start:
            counts &= walks.start == design.states.index(cell.start)
        if counts.any():
            scores[index] = values[counts].mean()
    return scores


def _by_trial(
    design: MultistepDesign, cell: MultistepCell, walks: Walks, usual: Integers
) -> Floats:
    if cell.stays_after:
        return staying(walks, usual, cell.stays_after, cell.transition)
    if cell.choice:
        return np.where(walks.is_free, walks.first_choice + 1 == cell.choice, np.nan)
    if not cell.reaches:
        return walks.reward
    is_there = walks.next_state == design.states.index(cell.reaches)
    visits = np.bincount(walks.trial, is_there, len(walks.start))
    return np.where(walks.end == UNKNOWN, np.nan, visits)


def _usual_next(design: MultistepDesign, condition: str, walks: Walks) -> Integers:
    """By the design's chances. A lab may have numbered this person's actions the other way."""
    stages = design.stages_in(condition)
    chances = np.array([transition_chances(stage, design.states) for stage in stages])
    usual = np.empty_like(walks.start)
    for start in np.unique(walks.start):
        here, count = walks.start == start, design.n_options[start]
        stage, choice = walks.stage[here], walks.first_choice[here]
        likelihood = chances[stage, start, :count, walks.first_reached[here]] + IMPOSSIBLE
        fit = np.eye(count)[choice].T @ np.log(likelihood)
        usual[here] = common_of(chances[stage, start, match_actions(fit[None])[0, choice]])
    return usual


def renumber(design: MultistepDesign, data: Dataset[Episode], episode: Episode) -> Episode:
    """What `measure` reads of a person's episode, with the design's numbers."""
    number = data.renumber("state", np.arange(len(episode.n_options)), design.states)
    n_options = np.array(design.n_options)
    if (has_more := episode.n_options > n_options[number]).any():
        first = int(has_more.argmax())
        raise InputError(
            f"{data.table.source} has {episode.n_options[first]} actions in the state "
            f"'{data.labels['state'][first]}', but the design has {n_options[number[first]]}. "
            "Give the design that was run."
        )
    stage = np.zeros_like(episode.stage)
    if len(design.stages) > 1:
        stage = data.renumber("stage", episode.stage, design.stage_names)
    start, state, reached = number[episode.start], number[episode.state], number[episode.next_state]
    return episode._replace(
        start=start, state=state, next_state=reached, stage=stage, n_options=n_options
    )
