"""The feature bandit, as screens for a browser."""

from collections.abc import Iterator, Sequence

import numpy as np

from cogtransfer.bandit.design.condition_task import NO_TARGETS
from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.design.sections import Reward, Stage
from cogtransfer.bandit.screens import instructions
from cogtransfer.bandit.screens.cards import Cards, card
from cogtransfer.bandit.screens.rounding import draw_rounded
from cogtransfer.bandit.screens.stage_breaks import StageBreaks, asked_about, named_dimensions
from cogtransfer.bandit.screens.stored_studies import as_first_served
from cogtransfer.bandit.task import CHOSEN, FREE, Episode, new_episode
from cogtransfer.core.model import OUTCOMES_SHOWN
from cogtransfer.server.screens.base import BaseScreens, DrawnTask
from cogtransfer.server.screens.keyboard import key_caps, key_codes, option_keys
from cogtransfer.server.screens.screen import Fields, Screen
from cogtransfer.server.screens.stimuli import sample_looks

READABLE_DECIMALS = 4
ONE_POINT = Reward(base=1, bonus=0, noise_sd=0)


class BanditScreens(BaseScreens):
    design: BanditDesign
    kind = "choice"
    practice_word = "practice_alike"
    choice_columns = ("choice", "reward", "expected_reward", "correct")

    def __init__(self, design: BanditDesign) -> None:
        super().__init__(design)
        self._keys = key_codes(option_keys(design.experiment.keys, design.options))
        self._cards = Cards(design)
        self.shows_points = "none" not in design.traits
        self.page_settings = {"longest_word": self._cards.longest_word}
        self.unlabelled = self._cards.unlabelled(named_dimensions(design))
        self.notes = list(self._notes())

    @classmethod
    def upgrade_stored(cls, design: BanditDesign) -> BanditDesign:
        return as_first_served(design)

    def topics(self) -> list[str]:
        return instructions.topics(self.design)

    def placeholders(self) -> Fields:
        values = instructions.placeholders(self.design, self.experiment.words)
        return values | {"keys": key_caps(self._keys)}

    def _notes(self) -> Iterator[str]:
        design = self.design
        for name in self._cards.written:
            yield (
                f"Dimension '{name}' is shown in words, since there is no drawing of its features."
            )
        unasked = [
            f"'{name}'"
            for stage, name in enumerate(design.stage_names)
            if not all(asked_about(task, stage) for task in design.tasks.values())
        ]
        if design.experiment.ask_best_feature and unasked:
            yield (
                "ask_best_feature is skipped where a stage has no new target feature, shows no "
                f"outcomes, or begins or ends without notice: {', '.join(unasked)}."
            )
        if design.experiment.bonus and "criterion" in design.uses:
            yield "Reaching a criterion early leaves fewer trials in which to earn the bonus."
        decimals = draw_rounded(design, design.condition_names[0], 0)[1]
        if decimals > READABLE_DECIMALS:
            yield f"Outcomes are shown with {decimals} decimals. Round or rescale them."

    def practice(self, count: int, seed: int) -> list[Screen]:
        """Trials with shapes that the task does not use, so that nothing carries over."""
        design, spare = self.design, self._cards.symbols.spare_shapes
        size, cues = design.options, spare[-1:]
        shapes = spare[:-1] if design.cues else spare
        features = shapes[:size]
        if len(features) < size or set(design.dimensions) <= set(self._cards.written):
            features = sample_looks(self.experiment, size)
        practice = BanditDesign(
            family="bandit",
            options=size,
            blocks=1,
            dimensions={"shape": [str(number) for number in range(size)]},
            stages=[Stage(adds=["shape"], trials=count)],
            reward=ONE_POINT,
        )
        episode, decimals = draw_rounded(practice, "", seed)
        if design.cues and cues:
            episode = episode._replace(cues=np.zeros((count, 1), np.int32))
        return [self._choice(episode, trial, features, cues, decimals) for trial in range(count)]

    def session_news(self, session: int) -> list[str]:
        design, cards = self.design, self._cards
        is_renewed = design.experiment.sessions[session - 1].new_stimuli
        has_targets = any(task.by_targets.any() for task in design.tasks.values())
        applies = {
            "new_symbols": is_renewed and (cards.has_symbols or cards.has_symbol_cues),
            "new_targets": has_targets and (is_renewed or design.draw_targets != "once"),
        }
        return [self.experiment.words[name] for name in applies if session > 1 and applies[name]]

    def draw(
        self, condition: str, seed: int, session: int = 1, kept: Fields | None = None
    ) -> DrawnTask:
        if not kept or self.experiment.sessions[session - 1].new_stimuli:
            kept = {"looks": self._cards.draw(seed, session), "targets": None}
        targets = np.array(kept["targets"] or NO_TARGETS, np.int32)
        episode, decimals = draw_rounded(self.design, condition, seed, targets)
        if self.design.draw_targets == "once":
            kept = kept | {"targets": episode.targets.tolist()}
        (features, cues), stage_names = kept["looks"], self.design.stage_names

        def trial(index: int) -> Screen:
            screen = self._choice(episode, index, features, cues, decimals)
            screen.hidden.update(
                block=int(episode.block[index]),
                stage=int(episode.stage[index]),
                expected=episode.expected[index].tolist(),
                panel=stage_names[episode.stage[index]],
                visit=int(episode.position[index]) + 1,
            )
            if self.design.inputs:
                screen.hidden.update(inputs=episode.inputs[index].tolist())
            if criterion := int(episode.criterion[index]):
                screen.hidden.update(criterion=criterion, stage_length=int(episode.length[index]))
            return screen

        symbols = self._cards.symbols
        breaks = StageBreaks(self.design, self.experiment, condition, episode, symbols, features)
        return DrawnTask(episode, trial, breaks.after, kept)

    def _choice(
        self,
        episode: Episode,
        trial: int,
        feature_looks: Sequence[Fields],
        cue_looks: Sequence[Fields],
        decimals: int,
    ) -> Screen:
        """A field that a trial does not use is left out, as in stored trials."""
        features, available = episode.features[trial].tolist(), episode.available[trial].tolist()
        options = [
            card(feature_looks, option) if is_offered and self.design.dimensions else {}
            for option, is_offered in zip(features, available, strict=True)
        ]
        shown: Fields = {"options": options, "keys": self._keys, "decimals": decimals}
        hidden: Fields = {"outcomes": episode.outcomes[trial].tolist(), "features": features}
        if cues := episode.cues[trial].tolist():
            shown["cue"], hidden["cues"] = card(cue_looks, cues), cues
        if not all(available):
            shown["available"] = available
        if episode.forced[trial] != FREE:
            shown["forced"] = int(episode.forced[trial])
        if episode.shown[trial] != CHOSEN:
            hidden["outcomes_shown"] = OUTCOMES_SHOWN[episode.shown[trial]]
        return Screen(self.kind, shown, hidden)

    def feedback(
        self, trial: Screen, action: int | None, reward: float | None, position: int | None
    ) -> Fields:
        """Only the outcomes that the trial shows."""
        outcomes_shown = trial.hidden.get("outcomes_shown")
        feedback: Fields = {"reward": None if outcomes_shown == "none" else reward}
        if outcomes_shown == "all" and action is not None:
            available = trial.shown.get("available", [True] * self.design.options)
            outcomes = zip(trial.hidden["outcomes"], available, strict=True)
            feedback["outcomes"] = [
                amount if is_offered else None for amount, is_offered in outcomes
            ]
        return feedback

    def restore(self, trials: Sequence[Screen]) -> Episode:
        """Only trials that were played are stored, so no criterion has any to skip."""
        stored = [trial.shown | trial.hidden for trial in trials]

        def column(field: str, usual: object = 0) -> np.ndarray:
            return np.array([fields.get(field, usual) for fields in stored])

        return new_episode(
            column("features").astype(np.int32),
            cues=column("cues", []).astype(np.int32),
            block=column("block").astype(np.int32),
            stage=column("stage"),
            expected=column("expected"),
            outcomes=column("outcomes"),
            inputs=column("inputs", []),
            position=column("visit") - 1,
            available=column("available", [True] * self.design.options),
            forced=column("forced", FREE),
            shown=np.array([*map(OUTCOMES_SHOWN.index, column("outcomes_shown", "chosen"))]),
        )

    def resume(self, trial: Screen) -> Episode:
        return self.restore([trial])._replace(
            criterion=np.array([trial.hidden.get("criterion", 0)]),
            length=np.array([trial.hidden.get("stage_length", 0)]),
        )

    def extra_columns(
        self, trial: Screen, action: int | None, position: int | None
    ) -> dict[str, str | None]:
        if not self._cards.has_symbols:
            return {}
        chosen = {} if action is None else trial.shown["options"][action]
        return {"shown_symbol": self._cards.symbols.name_of(chosen)}
