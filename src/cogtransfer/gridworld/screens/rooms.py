"""How a grid world's contexts and goals look."""

from string import ascii_uppercase

import numpy as np

from cogtransfer.core.errors import InputError
from cogtransfer.gridworld.design.design_file import GridDesign
from cogtransfer.gridworld.task import Episode
from cogtransfer.server.screens.screen import Fields
from cogtransfer.server.screens.shapes import SHAPES
from cogtransfer.server.screens.stimuli import all_labels, check_names, picture_looks

LONGEST_MARK = 2  # characters that fit a cell

# Chosen to lie far apart in CIELAB under normal vision and all three kinds of dichromacy.
ROOM_COLORS = (
    "#6655ee", "#ee8833", "#00eeff", "#771133", "#bbddaa", "#eedd00",
    "#cc00aa", "#664400", "#cc88aa", "#ee3355", "#77aaff", "#443366",
)  # fmt: skip
*MARKERS, PRACTICE_MARKER = (shape for shape in SHAPES if shape != "square")  # goals are square
PRACTICE_ROOM = {"color": "#9aa3ad", "marker": PRACTICE_MARKER}


class Rooms:
    """A goal is shown by its *mark*, usually a letter, or by the picture of that mark."""

    def __init__(self, design: GridDesign) -> None:
        experiment, goals, contexts = design.experiment, design.goals, list(design.contexts)
        check_names(experiment, [("goal", goals), ("context", contexts)])
        self.notes = []
        self.goal_looks = picture_looks(experiment, "goal", goals)
        labels = all_labels(experiment, "goal", goals)
        if too_long := [label for label in labels if len(label) > LONGEST_MARK]:
            raise InputError(
                f"experiment.labels: '{too_long[0]}' does not fit a cell. Give each goal a label "
                f"of at most {LONGEST_MARK} characters, or a picture."
            )
        self._goals, self.goal_marks = goals, labels or goals
        if max(map(len, self.goal_marks)) > LONGEST_MARK:
            self.goal_marks = list(ascii_uppercase[: len(goals)])
            if not self.goal_looks:
                self.notes.append(
                    "The goals are shown as letters, since their names do not fit a cell."
                )
        self._labels = all_labels(experiment, "context", contexts)
        self._pictures = picture_looks(experiment, "context", contexts)
        self._is_numbered = experiment.room_numbers or len(contexts) > len(ROOM_COLORS)
        if len(contexts) > len(ROOM_COLORS):
            self.notes.append(
                f"With more than {len(ROOM_COLORS)} contexts, colours repeat with other markers, "
                "and rooms are numbered."
            )

    def draw(self, episode: Episode, seed: int) -> Fields:
        """What one person's rooms are like, in every session. Lists go by the design's order."""
        random, n_contexts = np.random.default_rng(seed), len(episode.label)
        goal_marks = random.permutation(self.goal_marks).tolist()
        size = min(n_contexts, len(ROOM_COLORS))
        colors, markers = random.permutation(size), random.permutation(size)
        # Shuffled, or else the first rooms met would be the ones whose colours repeat.
        styles = random.permutation(n_contexts)
        order_met = np.argsort(episode.label)
        rooms = [
            {
                "color": ROOM_COLORS[colors[style % size]],
                "marker": MARKERS[markers[(style + style // size) % size]],
                "room": int(met) + 1 if self._is_numbered else None,
                **self._labels_and_pictures(context),
            }
            for context, (met, style) in enumerate(zip(order_met, styles[order_met], strict=True))
        ]
        first_trials = np.unique(episode.context, return_index=True)[1][order_met]
        return {
            "goal_marks": goal_marks,
            "rooms": rooms,
            "mappings": episode.mapping[order_met].tolist(),
            "walls": episode.blocked[first_trials].tolist(),
        }

    def _labels_and_pictures(self, context: int) -> Fields:
        fields: Fields = {}
        if self._labels:
            fields["room_label"] = self._labels[context]
        if self._pictures:
            fields["room_look"] = self._pictures[context]
        if self.goal_looks:
            fields["goal_looks"] = dict(zip(self.goal_marks, self.goal_looks, strict=True))
        return fields

    def name_of(self, mark: str) -> str:
        """What a goal was seen as: its mark, or the name that its picture is listed under."""
        return self._goals[self.goal_marks.index(mark)] if self.goal_looks else mark
