"""The grid worlds, as screens for a browser."""

from collections.abc import Sequence
from itertools import permutations
from pathlib import Path
from string import ascii_uppercase

import numpy as np

from cogtransfer.core.errors import InputError
from cogtransfer.gridworld.analysis.scoring import visits
from cogtransfer.gridworld.design.design_file import GridDesign
from cogtransfer.gridworld.grid import MOVES
from cogtransfer.gridworld.task import NO_GOAL, Episode, blank_episode
from cogtransfer.server.screens.keyboard import key_caps, key_codes
from cogtransfer.server.screens.screen import Deal, Entry, Fields, Screens, Step
from cogtransfer.server.screens.shapes import SHAPES
from cogtransfer.server.screens.wording import complete

LONGEST_SHOWN = 20  # cells along a side
FOR_BANDITS = ("labels", "pictures", "deadline_ms", "later_sessions")

# Chosen to lie far apart in CIELAB under normal vision and all three kinds of dichromacy.
ROOM_COLORS = (
    "#6655ee", "#ee8833", "#00eeff", "#771133", "#bbddaa", "#eedd00",
    "#cc00aa", "#664400", "#cc88aa", "#ee3355", "#77aaff", "#443366",
)  # fmt: skip
PRACTICE_COLOR = "#9aa3ad"
*MARKERS, PRACTICE_MARKER = (shape for shape in SHAPES if shape != "square")  # goals are square


class GridScreens(Screens):
    kind = "walk"
    practice_word = "practice_grid"
    seconds_a_trial = 5.0

    def __init__(self, design: GridDesign) -> None:
        if max(design.width, design.height) > LONGEST_SHOWN:
            raise InputError(
                f"The grid is {design.width}×{design.height}, but a page shows at most "
                f"{LONGEST_SHOWN}×{LONGEST_SHOWN} clearly."
            )
        for name in FOR_BANDITS:
            if getattr(design.experiment, name):
                raise InputError(f"experiment.{name} is only for bandits. Remove it.")
        self.design = design
        walls, topics = design.walls, ["task"]
        if walls.share or walls.fixed:
            topics.append("changing_walls" if walls.share and not walls.by_context else "walls")
        self.experiment = complete(design.experiment, Path(__file__).parent, topics)
        self._keys = key_codes(design.keys)
        self._practice_keys = ["1", "2", "3", "4"]
        if set(self._practice_keys) & set(design.keys):
            self._practice_keys = ["left", "up", "down", "right"]
        self.facts: Fields = {
            "keys": key_caps(self._keys),
            "practice_keys": key_caps(key_codes(self._practice_keys)),
            "max_presses": design.max_presses,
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

    def check_new_study(self) -> None:
        if self.design.experiment.keys:
            raise InputError(
                f"Design '{self.design.name}': experiment.keys is only for bandits. A grid world "
                "takes its keys from `keys`, at the top of the design, and from its mappings."
            )

    def practice(self, count: int, seed: int) -> list[Step]:
        """A room with keys and letters of its own, so that it favours no mapping and no goal."""
        keys, random, walls = self._practice_keys, np.random.default_rng(seed), self.design.walls
        pattern = random.choice(_neutral_patterns(self.design)).tolist()
        shared = {"family", "width", "height", "goals", "start_distance", "max_presses"}
        design = GridDesign.model_validate(
            self.design.model_dump(include=shared)
            | {
                "keys": keys,
                "mappings": {"own": dict(zip(keys, pattern, strict=True))},
                # The instructions' example is such a room, and must show the walls that they name.
                "walls": walls.model_dump() | {"share": 1 if walls.share else 0},
                "contexts": {"practice": {"goal": self.design.goals[0], "mapping": "own"}},
                "parts": [{"stage": "train", "trials": {"practice": count}}],
            }
        )
        taken = {label.upper() for label in self._labels}
        spare = [each for each in [*ascii_uppercase[::-1], *"23456789"] if each not in taken]
        labels = random.permutation(spare[: len(design.goals)]).tolist()
        room = {"color": PRACTICE_COLOR, "marker": PRACTICE_MARKER, "keys": key_codes(keys)}
        episode = design.draw("", seed)
        return [_walk(episode, trial, labels, room) for trial in range(count)]

    def deal(
        self, condition: str, seed: int, session: int = 1, lasting: Fields | None = None
    ) -> Deal:
        episode, random = self.design.draw(condition, seed), np.random.default_rng(seed)
        labels = random.permutation(self._labels).tolist()
        size = min(len(episode.label), len(ROOM_COLORS))
        colors, markers = random.permutation(size), random.permutation(size)
        rooms = [
            {
                "color": ROOM_COLORS[colors[place % size]],
                "marker": MARKERS[markers[(place + place // size) % size]],
                "room": context + 1 if self._numbered else None,
                "keys": self._keys,
            }
            # Shuffled, or else the first rooms met would be the ones whose colours repeat.
            for context, place in enumerate(random.permutation(len(episode.label)).tolist())
        ]
        visit = visits(episode.context)

        def trial(index: int) -> Step:
            context, stage = episode.context[index], self.design.trial_stages[index]
            step = _walk(episode, index, labels, rooms[context])
            step.hidden.update(
                context=int(episode.label[context]), panel=stage, visit=int(visit[index])
            )
            return step

        return Deal(episode, trial)

    def restore(self, trials: Sequence[Step]) -> Episode:
        """Each trial is a context of its own, labelled with the design's."""

        def column(field: str) -> np.ndarray:
            return np.array([(step.shown | step.hidden).get(field, 0) for step in trials])

        room = len(trials) * self.design.max_presses
        return blank_episode()._replace(
            start=column("start"),
            goal_cells=column("goal_cells"),
            rewarded=column("rewarded"),
            blocked=column("blocked"),
            context=np.arange(len(trials)),
            label=column("context"),
            mapping=column("moves"),
            presses=np.zeros(len(trials), np.int64),
            reached=np.full(len(trials), NO_GOAL),
            key=np.empty(room, np.int64),
            move=np.empty(room, np.int64),
            cell=np.empty(room, np.int64),
            n_actions=len(trials[0].shown["keys"]),
            width=self.design.width,
            max_presses=self.design.max_presses,
        )

    def underway(self, trial: Step, last: Entry) -> Fields:
        return {
            "cell": last.cell if last.presses else trial.shown["start"],
            "presses": last.presses,
        }

    def seen(self, trial: Step, entry: Entry) -> dict[str, str | None]:
        letters = {cell: label for label, cell in trial.shown["goals"]}
        return {"shown_color": trial.shown["color"], "shown_goal": letters.get(entry.cell)}


def _neutral_patterns(design: GridDesign) -> list[tuple[str, ...]]:
    """The orders of moves over four keys that are equally like each mapping, and least like any."""
    tested = [[own[key] for key in design.keys if key in own] for own in design.mappings.values()]
    likeness = {}
    for pattern in permutations(MOVES[:4]):
        shared = [sum(a == b for a, b in zip(pattern, own, strict=False)) for own in tested]
        likeness[pattern] = max(shared) - min(shared), max(shared)
    return [pattern for pattern in likeness if likeness[pattern] == min(likeness.values())]


def _walk(episode: Episode, trial: int, labels: Sequence[str], room: Fields) -> Step:
    cells = episode.goal_cells[trial].tolist()
    shown = room | {
        "width": episode.width,
        "blocked": episode.blocked[trial].tolist(),
        "start": int(episode.start[trial]),
        # By letter, since the design's own order would tell which goal is the popular one.
        "goals": sorted(zip(labels, cells, strict=True)),
        "moves": episode.mapping[episode.context[trial]].tolist(),
        "max_presses": episode.max_presses,
    }
    hidden = {"goal_cells": cells, "rewarded": int(episode.rewarded[trial])}
    return Step(GridScreens.kind, shown, hidden)
