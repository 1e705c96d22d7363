"""The grid worlds, as steps for a browser and back as a table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from string import ascii_uppercase

import numpy as np
import polars as pl

from cogtransfer.engine.errors import InputError
from cogtransfer.gridworld.design import GridDesign
from cogtransfer.gridworld.grid import MOVES
from cogtransfer.gridworld.task import NO_GOAL, Outcome, Session, blank_session, outcome_of
from cogtransfer.server.keyboard import key_caps, key_codes
from cogtransfer.server.looks import MARKERS, PRACTICE_COLOR, PRACTICE_MARKER, ROOM_COLORS
from cogtransfer.server.steps import Fields, Played, Step
from cogtransfer.server.wording import complete

LONGEST_SHOWN = 20  # cells along a side
_BLANK = blank_session()


class GridTask:
    practice_word = "practice_grid"
    seconds_a_trial = 5.0

    def __init__(self, design: GridDesign) -> None:
        if max(design.width, design.height) > LONGEST_SHOWN:
            raise InputError(
                f"The grid is {design.width}×{design.height}, but a page shows at most "
                f"{LONGEST_SHOWN}×{LONGEST_SHOWN} clearly."
            )
        self.design = design
        has_walls = bool(design.walls.share or design.walls.fixed)
        self.experiment = complete(design.experiment, ["gridworld", *["walls"] * has_walls])
        self._keys = key_codes(design.keys)
        self._rehearsal_keys = ["1", "2", "3", "4"]
        if set(self._rehearsal_keys) & set(design.keys):
            self._rehearsal_keys = ["left", "up", "down", "right"]
        self.facts: Fields = {
            "keys": key_caps(self._keys),
            "practice_keys": key_caps(key_codes(self._rehearsal_keys)),
        }
        self.notes = []
        self._labels = design.goals
        if max(map(len, design.goals)) > 2:
            self._labels = list(ascii_uppercase[: len(design.goals)])
            self.notes.append(
                "The goals are shown as letters, since their names do not fit a cell."
            )
        self._numbered = self.experiment.room_numbers or len(design.contexts) > len(ROOM_COLORS)
        if len(design.contexts) > len(ROOM_COLORS):
            self.notes.append(
                f"With more than {len(ROOM_COLORS)} contexts, colours repeat with other markers, "
                "and rooms are numbered."
            )

    def example(self, seed: int) -> Step:
        return self._rehearse(1, seed)[0]

    def practice(self, seed: int) -> list[Step]:
        return self._rehearse(self.experiment.practice_trials, seed)

    def _rehearse(self, count: int, seed: int) -> list[Step]:
        """A room with keys and letters of its own, so that it favours no mapping and no goal."""
        keys = self._rehearsal_keys
        shared = {"family", "width", "height", "goals", "start_distance", "max_presses", "walls"}
        design = GridDesign.model_validate(
            self.design.model_dump(include=shared)
            | {
                "keys": keys,
                "mappings": {"own": dict(zip(keys, ["west", *MOVES[:3]], strict=True))},
                "contexts": {"practice": {"goal": self.design.goals[0], "mapping": "own"}},
                "parts": [{"stage": "train", "trials": {"practice": count}}],
            }
        )
        taken = {label.upper() for label in self._labels}
        spare = [each for each in [*ascii_uppercase[::-1], *"23456789"] if each not in taken]
        labels = np.random.default_rng(seed).permutation(spare[: len(design.goals)]).tolist()
        room = {"color": PRACTICE_COLOR, "marker": PRACTICE_MARKER, "keys": key_codes(keys)}
        return list(_walks(design.draw("", seed), labels, [room]))

    def trials(self, condition: str, seed: int) -> list[Step]:
        session, random = self.design.draw(condition, seed), np.random.default_rng(seed)
        labels = random.permutation(self._labels).tolist()
        size = min(len(session.label), len(ROOM_COLORS))
        colors, markers = random.permutation(size), random.permutation(size)
        rooms = [
            {
                "color": ROOM_COLORS[colors[place % size]],
                "marker": MARKERS[markers[(place + place // size) % size]],
                "room": context + 1 if self._numbered else None,
                "keys": self._keys,
            }
            # Shuffled, or else the first rooms met would be the ones whose colours repeat.
            for context, place in enumerate(random.permutation(len(session.label)).tolist())
        ]
        steps = list(_walks(session, labels, rooms))
        visits: Counter[int] = Counter()
        contexts = session.label[session.context].tolist()
        for step, context, stage in zip(steps, contexts, self.design.trial_stages, strict=True):
            visits[context] += 1
            step.hidden.update(context=context, panel=stage, visit=visits[context])
        return steps

    def table(self, name: str, condition: str, played: Played) -> pl.DataFrame:
        keys, moves, cells, reached, rows = [], [], [], [], []
        for step, entries in played:
            pressed = [int(entry.answer) for entry in entries]
            keys += pressed
            moves += [step.shown["moves"][key] for key in pressed]
            cells += [step.shown["start"], *(entry.cell for entry in entries[:-1])]
            goal_cells, last = step.hidden["goal_cells"], entries[-1].cell
            reached.append(goal_cells.index(last) if last in goal_cells else NO_GOAL)
            letters = {cell: label for label, cell in step.shown["goals"]}
            rows += [(step.shown["color"], letters.get(entry.cell)) for entry in entries]
        session = _BLANK._replace(
            context=np.array([step.hidden["context"] for step, _ in played]),
            label=np.arange(len(self.design.contexts)),
            goal_cells=np.array([step.hidden["goal_cells"] for step, _ in played]),
            rewarded=np.array([step.hidden["rewarded"] for step, _ in played]),
            blocked=np.array([step.shown["blocked"] for step, _ in played], np.int8),
            presses=np.array([len(entries) for _, entries in played]),
            reached=np.array(reached),
            key=np.array(keys),
            move=np.array(moves),
            cell=np.array(cells),
        )
        seen = pl.DataFrame(rows, {"shown_color": pl.String, "shown_goal": pl.String}, orient="row")
        return self.design.tabulate([name], condition, [session]).hstack(seen)

    def session(self, condition: str, seed: int, trials: Sequence[Step]) -> Session:
        return self.design.draw(condition, seed)

    def answers(self, played: Session) -> list[tuple[list[int], float]]:
        keys = np.split(played.key[: played.presses.sum()], np.cumsum(played.presses)[:-1])
        won = (played.reached == played.rewarded).tolist()
        return [(each.tolist(), float(paid)) for each, paid in zip(keys, won, strict=True)]


def _walks(session: Session, labels: Sequence[str], rooms: Sequence[Fields]) -> Iterator[Step]:
    for trial, context in enumerate(session.context.tolist()):
        cells = session.goal_cells[trial].tolist()
        shown = rooms[context] | {
            "width": session.width,
            "blocked": session.blocked[trial].tolist(),
            "start": int(session.start[trial]),
            # By letter, since the design's own order would tell which goal is the popular one.
            "goals": sorted(zip(labels, cells, strict=True)),
            "moves": session.mapping[context].tolist(),
            "max_presses": session.max_presses,
        }
        yield Step("walk", shown, {"goal_cells": cells, "rewarded": int(session.rewarded[trial])})


def press(step: Step, cell: int, key: int) -> tuple[int, Outcome]:
    """Judge a key press by the rule that simulations use."""
    trial = _BLANK._replace(
        blocked=np.array([step.shown["blocked"]]),
        goal_cells=np.array([step.hidden["goal_cells"]]),
        rewarded=np.array([step.hidden["rewarded"]]),
        width=step.shown["width"],
    )
    return outcome_of(trial, 0, cell, step.shown["moves"][key])
