"""The class that a plug-in's screens start from."""

from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from cogtransfer.core.rule import count_trials
from cogtransfer.server.screens.base import BaseScreens, DrawnTask
from cogtransfer.server.screens.keyboard import key_caps, key_codes
from cogtransfer.server.screens.screen import Fields, Screen
from cogtransfer.server.screens.stimuli import (
    Symbols,
    check_names,
    label_of,
    named_looks,
    sample_looks,
)

LOOKS_STREAM = 1  # beside the seed, so that a person's looks do not follow from their trials

Looks = Mapping[str, Sequence[Fields]]


class Screens(BaseScreens):
    """A family's trials in a browser. Subclass it, and write `keys`, `trial` and `restore`.

    Its page.js and wording.toml, and any page.css, go in the folder of the subclass's module. In
    any method, `self.design` is the design that is served.
    """

    swatch_kinds: Collection[str] = ()  # of stimuli, drawn as patches of colour and not as shapes

    def __init__(self, design: Any) -> None:
        super().__init__(design)
        self._keys, self._stimuli = key_codes(self.keys()), self.stimuli()
        given, groups, named = design.experiment, [*self._stimuli.items()], self.named_stimuli()
        check_names(given, [*groups, *named.items()], renewable=self._stimuli)
        self.symbols = Symbols(given, groups, swatch_kinds=self.swatch_kinds)
        self._named_looks = {kind: named_looks(given, kind, named[kind]) for kind in named}
        self.unlabelled = [
            name
            for kind, names in named.items()
            for name, look in zip(names, self._named_looks[kind], strict=True)
            if "words" in look and not label_of(given, kind, name)
        ]

    @abstractmethod
    def keys(self) -> Sequence[str]:
        """The keys that participants press, named as on a US keyboard."""

    def stimuli(self) -> Mapping[str, Sequence[str]]:
        """The names of what participants must tell apart, by kind. Each is given a look."""
        return {}

    def named_stimuli(self) -> Mapping[str, Sequence[str]]:
        """Likewise, for those whose names may be read. They look the same to everyone, always."""
        return {}

    def is_shuffled(self, kind: str, look: Fields) -> bool:
        """Whether each person gets a kind's looks in a random order. `look` is one of them."""
        return True

    def carry_over(self, episode: Any, kept: Fields) -> Any:
        """The episode to play. What is put in `kept` is there again until stimuli are renewed."""
        return episode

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
        kinds = {**self._stimuli, **self._named_looks}
        looks = self.spare_looks({kind: len(kinds[kind]) for kind in kinds})
        trials = range(min(count, count_trials(episode)))
        screens = [self.screen(*self.trial(episode, index, looks)) for index in trials]
        for screen in screens:
            screen.hidden.pop("panel", None)  # it would mark the trial as scored
        return screens

    def spare_looks(self, counts: Mapping[str, int]) -> Looks:
        """For practice, this many looks of each kind: drawings that the task lacks, or samples."""
        samples = sample_looks(self.experiment, sum(counts.values()))
        shapes, swatches = [*self.symbols.spare_shapes], [*self.symbols.spare_swatches]
        looks = {}
        for kind, count in counts.items():
            spare = swatches if kind in self.swatch_kinds else shapes
            if len(spare) < count:
                spare = samples
            looks[kind] = [spare.pop(0) for _ in range(count)]
        return looks

    def draw(
        self, condition: str, seed: int, session: int = 1, kept: Fields | None = None
    ) -> DrawnTask:
        if not kept or self.experiment.sessions[session - 1].new_stimuli:
            kept = {"looks": self._draw_looks(seed, session)}
        episode = self.carry_over(self.design.draw(condition, seed), kept)
        looks = kept["looks"] | self._named_looks

        def scored_trial(index: int) -> Screen:
            screen = self.screen(*self.trial(episode, index, looks))
            return screen._replace(hidden={"panel": "1", "visit": index + 1} | screen.hidden)

        return DrawnTask(
            episode, scored_trial, lambda index: self.after_trial(episode, index), kept
        )

    def _draw_looks(self, seed: int, session: int) -> Looks:
        shuffled = self.symbols.shuffle(np.random.default_rng([seed, LOOKS_STREAM]), session)
        groups = zip(self._stimuli, self.symbols.looks[session], shuffled, strict=True)
        return {
            kind: mixed if listed and self.is_shuffled(kind, listed[0]) else listed
            for kind, listed, mixed in groups
        }

    def session_news(self, session: int) -> list[str]:
        is_renewed = self._stimuli and self.experiment.sessions[session - 1].new_stimuli
        return [self.experiment.words["new_symbols"]] if is_renewed else []

    def screen(self, shown: Fields, hidden: Fields) -> Screen:
        """A trial's screen, from fields like those that `trial` returns."""
        return Screen(self.kind, {"keys": self._keys, **shown}, dict(hidden))
