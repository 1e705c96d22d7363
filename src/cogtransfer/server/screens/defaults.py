"""The class that a plug-in's screens start from."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cogtransfer.core.rule import count_trials
from cogtransfer.server.screens.base import BaseScreens, DrawnTask
from cogtransfer.server.screens.keyboard import key_caps, key_codes
from cogtransfer.server.screens.screen import Fields, Screen
from cogtransfer.server.screens.stimuli import Symbols, check_names, sample_looks

LOOKS_STREAM = 1  # beside the seed, so that a person's looks do not follow from their trials

Looks = Mapping[str, Sequence[Fields]]


class Screens(BaseScreens):
    """A family's trials in a browser. Subclass it, and write `keys`, `trial` and `restore`.

    Its page.js and wording.toml, and any page.css, go in the folder of the subclass's module. In
    any method, `self.design` is the design that is served.
    """

    def __init__(self, design: Any) -> None:
        super().__init__(design)
        self._keys, self._stimuli = key_codes(self.keys()), self.stimuli()
        groups = list(self._stimuli.items())
        check_names(design.experiment, groups, renewable=self._stimuli)
        self.symbols = Symbols(design.experiment, groups)

    @abstractmethod
    def keys(self) -> Sequence[str]:
        """The keys that participants press, named as on a US keyboard."""

    def stimuli(self) -> Mapping[str, Sequence[str]]:
        """The names of what participants must tell apart, by kind. Each is given a look."""
        return {}

    @abstractmethod
    def trial(self, episode: Any, index: int, looks: Looks) -> tuple[Fields, Fields]:
        """What the page is shown of a trial, and what is hidden. `looks` is like `stimuli()`."""

    def after_trial(self, episode: Any, index: int) -> list[Screen]:
        """Any notices between this trial and the next."""
        return []

    def placeholders(self) -> Fields:
        """Values for the {names} in the family's own texts. By default, only `keys`."""
        return {"keys": key_caps(self._keys)}

    def practice(self, count: int, seed: int) -> list[Screen]:
        """By default, the first trials of another episode, with looks that the task lacks."""
        episode = self.design.draw(self.design.condition_names[0], seed)
        needed = sum(map(len, self._stimuli.values()))
        spare = [{"shape": shape} for shape in self.symbols.spare_shapes]
        unused = iter(spare if len(spare) >= needed else sample_looks(self.experiment, needed))
        looks = {kind: [next(unused) for _ in names] for kind, names in self._stimuli.items()}
        trials = range(min(count, count_trials(episode)))
        screens = [self._screen(episode, index, looks) for index in trials]
        for screen in screens:
            screen.hidden.pop("panel", None)  # it would mark the trial as scored
        return screens

    def draw(
        self, condition: str, seed: int, session: int = 1, kept: Fields | None = None
    ) -> DrawnTask:
        if not kept or self.experiment.sessions[session - 1].new_stimuli:
            shuffled = self.symbols.shuffle(np.random.default_rng([seed, LOOKS_STREAM]), session)
            kept = {"looks": dict(zip(self._stimuli, shuffled, strict=True))}
        episode, looks = self.design.draw(condition, seed), kept["looks"]

        def scored_trial(index: int) -> Screen:
            screen = self._screen(episode, index, looks)
            return screen._replace(hidden={"panel": "1", "visit": index + 1} | screen.hidden)

        return DrawnTask(
            episode, scored_trial, lambda index: self.after_trial(episode, index), kept
        )

    def session_news(self, session: int) -> list[str]:
        is_renewed = self._stimuli and self.experiment.sessions[session - 1].new_stimuli
        return [self.experiment.words["new_symbols"]] if is_renewed else []

    def _screen(self, episode: Any, index: int, looks: Looks) -> Screen:
        shown, hidden = self.trial(episode, index, looks)
        return Screen(self.kind, {"keys": self._keys, **shown}, dict(hidden))
