"""The grid worlds, as screens for a browser."""

from collections.abc import Sequence
from itertools import permutations
from string import ascii_uppercase

import numpy as np

from cogtransfer.core.errors import InputError
from cogtransfer.gridworld.analysis.scoring import visits
from cogtransfer.gridworld.design.design_file import GridDesign
from cogtransfer.gridworld.grid import MOVES
from cogtransfer.gridworld.screens.rooms import PRACTICE_ROOM, Rooms
from cogtransfer.gridworld.task import NO_GOAL, Episode, blank_episode
from cogtransfer.server.screens.base import BaseScreens, DrawnTask
from cogtransfer.server.screens.keyboard import key_caps, key_codes
from cogtransfer.server.screens.screen import Fields, Screen
from cogtransfer.server.screens.wording import fill

LONGEST_SHOWN = 20  # cells along a side


class GridScreens(BaseScreens):
    design: GridDesign
    kind = "walk"
    practice_word = "practice_grid"
    seconds_per_trial = 5.0

    def __init__(self, design: GridDesign) -> None:
        if max(design.width, design.height) > LONGEST_SHOWN:
            raise InputError(
                f"The grid is {design.width}×{design.height}, but a page shows at most "
                f"{LONGEST_SHOWN}×{LONGEST_SHOWN} clearly."
            )
        if any(session.new_stimuli for session in design.experiment.later_sessions):
            raise InputError(
                "Remove new_stimuli. Grid-world agents carry what they learned of each context "
                "into later sessions, so its room must stay the same."
            )
        self._rooms = Rooms(design)
        super().__init__(design)
        self.notes = self._rooms.notes
        self._keys = key_codes(design.keys)
        self._practice_keys = ["1", "2", "3", "4"]
        if set(self._practice_keys) & set(design.keys):
            self._practice_keys = ["left", "up", "down", "right"]

    def topics(self) -> list[str]:
        walls, topics = self.design.walls, ["pictures" if self._rooms.goal_looks else "letters"]
        topics.append("task")
        if walls.share or walls.fixed:
            topics.append("changing_walls" if walls.share and not walls.by_context else "walls")
        return topics

    def placeholders(self) -> Fields:
        words, seconds = self.experiment.words, (self.experiment.deadline_ms or 0) / 1000
        return {
            "keys": key_caps(self._keys),
            "practice_keys": key_caps(key_codes(self._practice_keys)),
            "max_presses": self.design.max_presses,
            "mark": words["goal_picture" if self._rooms.goal_looks else "goal_letter"],
            "time": fill(
                words["press_limit" if seconds else "no_press_limit"], {"seconds": seconds}
            ),
        }

    def check_new_study(self) -> None:
        if self.design.experiment.keys:
            raise InputError(
                f"Design '{self.design.name}': experiment.keys is only for bandits. A grid world "
                "takes its keys from `keys`, at the top of the design, and from its mappings."
            )

    def practice(self, count: int, seed: int) -> list[Screen]:
        """A room with keys and letters of its own, so that it favours no mapping and no goal."""
        keys, random, walls = self._practice_keys, np.random.default_rng(seed), self.design.walls
        pattern = random.choice(_neutral_patterns(self.design)).tolist()
        shared = {"family", "width", "height", "goals", "start_distance", "max_presses"}
        design = GridDesign.model_validate(
            self.design.model_dump(include=shared)
            | {
                "keys": keys,
                "mappings": {"practice": dict(zip(keys, pattern, strict=True))},
                # The instructions' example is such a room, and must show the walls that they name.
                "walls": walls.model_dump() | {"share": 1 if walls.share else 0},
                "contexts": {"practice": {"goal": self.design.goals[0], "mapping": "practice"}},
                "parts": [{"stage": "train", "trials": {"practice": count}}],
            }
        )
        taken = {mark.upper() for mark in self._rooms.goal_marks}
        spare = [mark for mark in [*ascii_uppercase[::-1], *"23456789"] if mark not in taken]
        marks = random.permutation(spare[: len(design.goals)]).tolist()
        episode, room = design.draw("", seed), PRACTICE_ROOM | {"keys": key_codes(keys)}
        return [_walk(episode, trial, marks, room) for trial in range(count)]

    def draw(
        self, condition: str, seed: int, session: int = 1, kept: Fields | None = None
    ) -> DrawnTask:
        episode = self.design.draw(condition, seed)
        if kept:
            episode = self._in_known_rooms(episode, condition, seed, kept)
        else:
            kept = self._rooms.draw(episode, seed)
        marks, rooms, visit = kept["goal_marks"], kept["rooms"], visits(episode.context)

        def trial(index: int) -> Screen:
            context = int(episode.label[episode.context[index]])
            screen = _walk(episode, index, marks, rooms[context] | {"keys": self._keys})
            stage = self.design.trial_stages[index]
            screen.hidden.update(context=context, panel=stage, visit=int(visit[index]))
            return screen

        return DrawnTask(episode, trial, kept=kept)

    def _in_known_rooms(self, episode: Episode, condition: str, seed: int, kept: Fields) -> Episode:
        """A later session's episode, with the keys, and any lasting walls, of the first."""
        if self.design.walls.by_context:
            for context, walls in enumerate(kept["walls"]):
                walled = self.design.draw(condition, seed, np.array(walls))
                trials = episode.label[episode.context] == context
                for field in ("blocked", "start", "goal_cells", "distance"):
                    getattr(episode, field)[trials] = getattr(walled, field)[trials]
        return episode._replace(mapping=np.array(kept["mappings"], np.int8)[episode.label])

    def restore(self, trials: Sequence[Screen]) -> Episode:
        """Each trial is a context of its own, labelled with the design's."""

        def column(field: str) -> np.ndarray:
            return np.array([(trial.shown | trial.hidden).get(field, 0) for trial in trials])

        most_presses = len(trials) * self.design.max_presses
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
            key=np.empty(most_presses, np.int64),
            move=np.empty(most_presses, np.int64),
            cell=np.empty(most_presses, np.int64),
            inputs=np.empty((len(trials), 0)),
            n_actions=len(trials[0].shown["keys"]),
            width=self.design.width,
            max_presses=self.design.max_presses,
        )

    def underway(self, trial: Screen, step: int, position: int) -> Fields:
        return {"cell": position if step else trial.shown["start"], "presses": step}

    def feedback(
        self, trial: Screen, action: int | None, reward: float | None, position: int | None
    ) -> Fields:
        return {"reward": reward, "screen": {"kind": self.kind, **trial.shown, "cell": position}}

    def extra_columns(
        self, trial: Screen, action: int | None, position: int | None
    ) -> dict[str, str | None]:
        mark = {cell: mark for mark, cell in trial.shown["goals"]}.get(position)
        return {
            "shown_color": trial.shown["color"],
            "shown_goal": mark and self._rooms.name_of(mark),
        }


def _neutral_patterns(design: GridDesign) -> list[tuple[str, ...]]:
    """The orders of moves over four keys that are equally like each mapping, and least like any."""
    mappings = design.mappings.values()
    tested = [[mapping[key] for key in design.keys if key in mapping] for mapping in mappings]
    likeness = {}
    for pattern in permutations(MOVES[:4]):
        shared = [sum(a == b for a, b in zip(pattern, moves, strict=False)) for moves in tested]
        likeness[pattern] = max(shared) - min(shared), max(shared)
    return [pattern for pattern in likeness if likeness[pattern] == min(likeness.values())]


def _walk(episode: Episode, trial: int, marks: Sequence[str], room: Fields) -> Screen:
    cells = episode.goal_cells[trial].tolist()
    shown = room | {
        "width": episode.width,
        "blocked": episode.blocked[trial].tolist(),
        "start": int(episode.start[trial]),
        # By mark, since the design's own order would tell which goal is the popular one.
        "goals": sorted(zip(marks, cells, strict=True)),
        "moves": episode.mapping[episode.context[trial]].tolist(),
        "max_presses": episode.max_presses,
    }
    hidden = {"goal_cells": cells, "rewarded": int(episode.rewarded[trial])}
    return Screen(GridScreens.kind, shown, hidden)
