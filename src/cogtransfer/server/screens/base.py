"""All that the server asks of a task family. A plug-in starts from `defaults.Screens` instead."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cogtransfer.core.designs.experiment import Experiment
from cogtransfer.core.errors import InputError
from cogtransfer.core.family import find_family
from cogtransfer.core.rule import count_trials
from cogtransfer.server.screens.screen import Fields, Screen
from cogtransfer.server.screens.wording import with_default_texts

MOST_TRIALS_SERVED = 5000


class DrawnTask(NamedTuple):
    """One participant's task in one session."""

    episode: Any  # it pays what the screens show
    trial: Callable[[int], Screen]  # by its index
    after: Callable[[int], list[Screen]] = lambda index: []  # notices and questions after a trial
    kept: Fields = {}  # what the person keeps for their next session, such as their symbols

    def screens(self) -> list[Screen]:
        """Every trial that may be played, and the screens between them."""
        return [
            screen
            for index in range(count_trials(self.episode))
            for screen in (self.trial(index), *self.after(index))
        ]


class BaseScreens(ABC):
    """What a family adds to the timeline that every participant follows."""

    kind = "trial"  # of its trials' screens
    seconds_per_trial = 1.5  # for the duration that consent states
    practice_word = "practice_notice"  # the word that announces practice
    shows_points = True  # as they add up. A running total would give hidden outcomes away
    choice_columns: Sequence[str] = ()  # those that a miss leaves empty. With none, it has no row
    notes: Sequence[str] = ()  # for the researcher, when serving starts
    unlabelled: Sequence[str] = ()  # the design's names that participants read untranslated
    page_settings: Fields = {}  # added to `study` in page.js

    def __init__(self, design: Any) -> None:
        self.design = design
        self.experiment: Experiment = with_default_texts(
            design.experiment, self.folder(), self.topics()
        )

    @classmethod
    def folder(cls) -> Path:
        """Where the family's page.js, page.css and wording.toml are."""
        return Path(inspect.getfile(cls)).parent

    @classmethod
    def upgrade_stored(cls, design: Any) -> Any:
        """The design of a study that has begun, with what keeps its stimuli as they were."""
        return design

    def check_new_study(self) -> None:  # noqa: B027
        """Refuse what is a mistake in a design, but no reason to stop a study that has begun."""

    def topics(self) -> list[str]:
        """The tables of wording.toml that apply to the design."""
        return ["task"]

    def placeholders(self) -> Fields:
        """Values for the {names} in the family's own texts."""
        return {}

    @abstractmethod
    def practice(self, count: int, seed: int) -> list[Screen]:
        """Trials that teach the keys, and nothing about the task's stimuli."""

    @abstractmethod
    def draw(
        self, condition: str, seed: int, session: int = 1, kept: Fields | None = None
    ) -> DrawnTask:
        """One person's task. `kept` is what they kept from the session before."""

    @abstractmethod
    def restore(self, trials: Sequence[Screen]) -> Any:
        """An unplayed episode of just these stored trials, for the rule and the table."""

    def resume(self, trial: Screen) -> Any:
        """An episode of the one trial that is being played. The rule may skip trials after it."""
        return self.restore([trial])

    def session_news(self, session: int) -> list[str]:
        """What a person is told has changed since the session before."""
        return []

    def underway(self, trial: Screen, step: int, position: int) -> Fields:
        """What the page is also sent of a trial, at this step and position of the rule's place."""
        return {}

    def feedback(
        self, trial: Screen, action: int | None, reward: float | None, position: int | None
    ) -> Fields | None:
        """What the page is told of an outcome, or None to go on at once. A miss has no action."""
        return {"reward": reward}

    def extra_columns(
        self, trial: Screen, action: int | None, position: int | None
    ) -> dict[str, str | None]:
        """What the exported row of an action also says. `trial.shown` is as it was seen then."""
        return {}


def screens_class(design: Any) -> type[BaseScreens]:
    family = find_family(design.family)
    return family.require(family.screens, "running in a browser")


def screens_of(design: Any) -> BaseScreens:
    """Refuses, by name, a design that a page cannot show."""
    make_screens = screens_class(design)
    try:
        if design.n_trials > MOST_TRIALS_SERVED:
            raise InputError(
                f"It has {design.n_trials:,} trials, and the limit is {MOST_TRIALS_SERVED:,}."
            )
        screens = make_screens(design)
        for number, session in enumerate(design.experiment.sessions, 1):
            if session.new_stimuli and not screens.session_news(number):
                raise InputError(
                    f"Session {number} has new_stimuli, but there are no symbols and no targets "
                    "to draw again. Remove it."
                )
    except InputError as error:
        raise InputError(f"Design '{design.name}' cannot be served. {error}") from None
    return screens
