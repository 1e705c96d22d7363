"""A multi-step trial as screens. The page is sent one state at a time, and no state's name."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cogtransfer.multistep.design.design_file import MultistepDesign
from cogtransfer.multistep.screens import instructions
from cogtransfer.multistep.task import DRAWN, Episode, new_episode, priced
from cogtransfer.plugin import (
    Fields,
    Gamble,
    Looks,
    Screen,
    Screens,
    exact_decimals,
    notice,
    option_keys,
)

SECONDS_TO_CHOOSE = 1


class MultistepScreens(Screens):
    design: MultistepDesign
    swatch_kinds = "state", "end"

    def __init__(self, design: MultistepDesign) -> None:
        super().__init__(design)
        step_ms, features = design.experiment.step_ms, design.features
        self.shows_points = not design.traits
        self.page_settings = {"step_ms": step_ms}
        self.seconds_per_trial = _most_steps(design) * (SECONDS_TO_CHOOSE + step_ms / 1000)
        self.choice_columns = ["choice", "position", "next_state", "reward"]
        self.choice_columns += [f"feature_{name}" for name in features]
        self._news = instructions.news(design)
        amounts = [
            (state, amount)
            for stage in design.every_stage
            for state, pay in stage.pays.items()
            for amount in np.ravel(pay.amount if isinstance(pay, Gamble) else pay)
        ]
        prices = [prices for stage in design.every_stage for prices in stage.prices]
        self._decimals = exact_decimals(np.array([amount for _, amount in amounts]))
        self._decimals += exact_decimals(np.array(prices))
        self._pays_on_the_way = any(amount and state in design.actions for state, amount in amounts)

    def keys(self) -> Sequence[str]:
        return option_keys(self.design.experiment.keys, max(self.design.n_options))

    def stimuli(self) -> dict[str, list[str]]:
        """Each state's actions are a kind of their own, so their looks stay in that state."""
        states, actions = self.design.states, self.design.actions
        return {
            "state": [state for state in states if state in actions],
            "end": [state for state in states if state not in actions],
        } | {
            f"{state} action": [f"{state}:{index + 1}" for index in range(len(actions[state]))]
            for state in states
            if state in actions
        }

    def named_stimuli(self) -> dict[str, list[str]]:
        return {"feature": self.design.features}

    def is_shuffled(self, kind: str, look: Fields) -> bool:
        """A label means something, and so does a state's picture, so those stay as listed."""
        if "images" in look:
            return kind not in self.swatch_kinds and self.design.experiment.shuffle_pictures
        return "words" not in look

    def topics(self) -> list[str]:
        return instructions.topics(self.design)

    def placeholders(self) -> Fields:
        words = self.experiment.words
        return super().placeholders() | instructions.placeholders(self.design, words)

    def carry_over(self, episode: Episode, kept: Fields) -> Episode:
        """A person's order of actions lasts as long as their looks do."""
        if self.design.positions == "each person":
            kept.setdefault("positions", episode.positions[0].tolist())
            episode.positions[:] = kept["positions"]
        return episode

    def session_news(self, session: int) -> list[str]:
        """With the same looks, people must hear that the task starts again from its first stage."""
        words, changes = self.experiment.words, instructions.restart_news(self.design)
        return super().session_news(session) or [words[name] for name in changes if session > 1]

    def trial(self, episode: Episode, index: int, looks: Looks) -> tuple[Fields, Fields]:
        with_actions, ends = iter(looks["state"]), iter(looks["end"])
        states = [
            (next(with_actions), looks[f"{state} action"]) if count else (next(ends), [])
            for state, count in zip(self.design.states, episode.n_options, strict=True)
        ]
        shown, hidden = _fields(episode, index, states, looks["feature"])
        panel = self.design.stage_names[episode.stage[index]]
        return shown | {"decimals": self._decimals}, hidden | {"panel": panel}

    def after_trial(self, episode: Episode, index: int) -> list[Screen]:
        stage, *coming = episode.stage[index : index + 2].tolist()
        if coming != [stage + 1] or stage + 1 not in self._news:
            return []
        words, news = self.experiment.words, [*self._news[stage + 1]]
        if episode.is_shown[index] != episode.is_shown[index + 1]:
            news.append("now_none" if episode.is_shown[index] else "now_shown")
        return [notice(words["part_title"], "\n\n".join(words[name] for name in news))]

    def practice(self, count: int, seed: int) -> list[Screen]:
        """Two steps through other states, where no choice matters and prices are made up."""
        random, n_features = np.random.default_rng(seed), len(self.design.features)
        size = max(self.design.n_options)
        holds, prices = np.zeros((count, 3, n_features or 1)), np.ones((count, n_features or 1))
        holds[:, -1] = np.arange(holds.shape[2]) + 1
        if n_features:
            prices = random.choice([-1.0, 1.0, 2.0], prices.shape)
        episode = new_episode(
            n_options=[size, size, 0],
            has_features=bool(n_features),
            start=np.zeros(count),
            stage=np.zeros(count),
            prices=prices,
            is_shown=np.ones(count),
            positions=np.tile(np.arange(size), (count, 3, 1)),
            leads_to=np.tile([[1], [2], [2]], (count, 1, size)),
            holds=holds,
        )
        looks = self.spare_looks({"state": 3, "action": 2 * size, "feature": n_features})
        actions = [looks["action"][:size], looks["action"][size:], []]
        states = list(zip(looks["state"], actions, strict=True))
        trials = (_fields(episode, index, states, looks["feature"]) for index in range(count))
        return [self.screen(shown, hidden) for shown, hidden in trials]

    def restore(self, trials: Sequence[Screen]) -> Episode:
        fields: dict[str, Any] = {
            name: np.array([trial.hidden[name] for trial in trials]) for name in DRAWN
        }
        n_options = [len(state["options"]) for state in trials[0].hidden["states"]]
        return new_episode(n_options=n_options, has_features=bool(self.design.features), **fields)

    def underway(self, trial: Screen, step: int, position: int) -> Fields:
        """What a state on the way held is shown with its options, so that no step is previewed."""
        if not step:
            return dict(trial.hidden["states"][trial.hidden["start"]])
        state = trial.hidden["states"][position]
        return dict(state | _arrival(trial, position) if self._pays_on_the_way else state)

    def feedback(
        self, trial: Screen, action: int | None, reward: float | None, position: int | None
    ) -> Fields | None:
        state = trial.hidden["start"] if position is None else position
        screen = {"kind": self.kind, **trial.shown, **trial.hidden["states"][state]}
        if action is None:
            return {"screen": screen, "reward": None}
        return None if screen["options"] else {"screen": screen, **_arrival(trial, state)}

    def extra_columns(
        self, trial: Screen, action: int | None, position: int | None
    ) -> dict[str, str | None]:
        chosen = {} if action is None else trial.shown["options"][action]
        return {
            "shown_state": self.symbols.name_of(trial.shown["state"]),
            "shown_action": self.symbols.name_of(chosen),
        }


def _fields(
    episode: Episode,
    index: int,
    states: Sequence[tuple[Fields, Sequence[Fields]]],
    features: Sequence[Fields],
) -> tuple[Fields, Fields]:
    """A trial's shown and hidden fields. `states` has each one's look, and those of its actions."""
    hidden = {name: getattr(episode, name)[index].tolist() for name in DRAWN}
    hidden["states"] = [
        {"state": look, "options": [actions[at] for at in np.argsort(positions[: len(actions)])]}
        for (look, actions), positions in zip(states, hidden["positions"], strict=True)
    ]
    return {"features": features, "prices": hidden["prices"]} if features else {}, hidden


def _arrival(trial: Screen, state: int) -> Fields:
    """What was found at a state, and what that paid, unless the trial hides it."""
    if not trial.hidden["is_shown"]:
        return {"found": None, "reward": None}
    found = trial.hidden["holds"][state]
    return {"found": found, "reward": priced(found, trial.hidden["prices"])}


def _most_steps(design: MultistepDesign) -> int:
    steps: dict[str, int] = {}
    for state in reversed(design.states):
        following = [name for action in design.actions.get(state, ()) for name in action]
        steps[state] = max((steps[name] + 1 for name in following), default=0)
    return max(steps.values())
