"""The feature bandit, as screens for a browser."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from cogtransfer.bandit.design.condition_task import NO_TARGETS
from cogtransfer.bandit.design.design_file import BanditDesign
from cogtransfer.bandit.design.sections import Reward, Stage
from cogtransfer.bandit.screens import instructions
from cogtransfer.bandit.screens.pictures import Pictures, card
from cogtransfer.bandit.screens.rounding import draw_rounded
from cogtransfer.bandit.screens.stage_breaks import Interludes, asked_about, named_dimensions
from cogtransfer.bandit.task import CHOSEN, FREE, Episode, new_episode
from cogtransfer.core.errors import InputError
from cogtransfer.core.model import OUTCOMES_SHOWN
from cogtransfer.server.screens.keyboard import key_caps, key_codes
from cogtransfer.server.screens.screen import Deal, Entry, Fields, Screens, Step
from cogtransfer.server.screens.wording import complete, fill

HOME_ROW = "asdfghjkl"
READABLE_DECIMALS = 4
ONE_POINT = Reward(base=1, bonus=0, noise_sd=0)


class BanditScreens(Screens):
    kind = "choice"
    seconds_a_trial = 1.5
    chosen_columns = ("choice", "reward", "expected_reward", "correct")

    def __init__(self, design: BanditDesign) -> None:
        self.design, self._keys, self._is_basic = design, _keys(design), _is_basic(design)
        topics = instructions.topics(design)
        self.experiment = complete(design.experiment, Path(__file__).parent, topics)
        self.practice_word = "practice_bandit" if self._is_basic else "practice_alike"
        self.shows_points = "none" not in design.traits
        writes_symbols = self._is_basic and design.experiment.began_with_written_symbols
        self._pictures = Pictures(design, draws_symbols=not writes_symbols)
        self.for_the_page = {"longest_word": self._pictures.longest_word}
        self.unlabelled = self._pictures.unlabelled(named_dimensions(design))
        for number, session in enumerate(design.experiment.sessions, 1):
            if session.new_stimuli and not self.news(number):
                raise InputError(
                    f"Session {number} has new_stimuli, but there are no symbols and no targets "
                    "to deal again. Remove it."
                )
        self.facts = instructions.facts(design, self.experiment.words)
        self.facts["keys"] = key_caps(self._keys)
        self.notes = list(self._notes())

    def _notes(self) -> Iterator[str]:
        design = self.design
        for name in self._pictures.written:
            yield (
                f"Dimension '{name}' is shown in words, since there is no drawing of its features."
            )
        unasked = [
            f"'{name}'"
            for stage, name in enumerate(design.stage_names)
            if not all(asked_about(own, stage) for own in design.tasks.values())
        ]
        if self.experiment.ask_best_feature and unasked:
            yield (
                "ask_best_feature is skipped where a stage has no new target feature, shows no "
                f"outcomes, or begins or ends without notice: {', '.join(unasked)}."
            )
        if self.experiment.bonus and "criterion" in design.uses:
            yield "Reaching a criterion early leaves fewer trials in which to earn the bonus."
        if not self._is_basic:
            decimals = draw_rounded(design, design.condition_names[0], 0)[1]
            if decimals > READABLE_DECIMALS:
                yield f"Outcomes are shown with {decimals} decimals. Round or rescale them."

    def practice(self, count: int, seed: int) -> list[Step]:
        """Trials with pictures that the task does not use, so that nothing carries over."""
        design, spare = self.design, self._pictures.spare
        size, cues = design.options, [{"shape": shape} for shape in spare[-1:]]
        shapes = spare[:-1] if design.cues else spare
        features: list[Fields] = [{"shape": shape} for shape in shapes[:size]]
        if len(features) < size or set(design.dimensions) <= set(self._pictures.written):
            sample = self.experiment.words["sample"]
            features = [
                {"words": [["", fill(sample, {"number": str(n + 1)})]]} for n in range(size)
            ]
        practice = BanditDesign(
            family="bandit",
            options=size,
            blocks=1,
            dimensions={"shape": [str(number) for number in range(size)]},
            stages=[Stage(adds=["shape"], trials=count)],
            reward=design.reward if self._is_basic else ONE_POINT,
        )
        episode, decimals = draw_rounded(practice, "", seed)
        if design.cues and cues:
            episode = episode._replace(cues=np.zeros((count, 1), np.int32))
        return [self._choice(episode, trial, features, cues, decimals) for trial in range(count)]

    def news(self, session: int) -> list[str]:
        design, pictures = self.design, self._pictures
        is_renewed = design.experiment.sessions[session - 1].new_stimuli
        has_targets = any(own.by_targets.any() for own in design.tasks.values())
        applies = {
            "new_symbols": is_renewed and (pictures.has_symbols or pictures.has_symbol_cues),
            "new_targets": has_targets and (is_renewed or design.draw_targets != "once"),
        }
        return [self.experiment.words[name] for name in applies if session > 1 and applies[name]]

    def deal(
        self, condition: str, seed: int, session: int = 1, lasting: Fields | None = None
    ) -> Deal:
        if not lasting or self.experiment.sessions[session - 1].new_stimuli:
            lasting = {"looks": self._pictures.deal(seed, session), "targets": None}
        kept = np.array(lasting["targets"] or NO_TARGETS, np.int32)
        episode, decimals = draw_rounded(self.design, condition, seed, kept)
        if self.design.draw_targets == "once":
            lasting = lasting | {"targets": episode.targets.tolist()}
        (features, cues), stage_names = lasting["looks"], self.design.stage_names

        def trial(index: int) -> Step:
            step = self._choice(episode, index, features, cues, decimals)
            step.hidden.update(
                block=int(episode.block[index]),
                stage=int(episode.stage[index]),
                expected=episode.expected[index].tolist(),
                panel=stage_names[episode.stage[index]],
                visit=int(episode.position[index]) + 1,
            )
            if criterion := int(episode.criterion[index]):
                step.hidden.update(criterion=criterion, stage_length=int(episode.length[index]))
            return step

        interludes = Interludes(
            self.design, self.experiment, condition, episode, self._pictures, features
        )
        return Deal(episode, trial, interludes.between, lasting)

    def _choice(
        self,
        episode: Episode,
        trial: int,
        feature_looks: Sequence[Fields],
        cue_looks: Sequence[Fields],
        decimals: int,
    ) -> Step:
        """A field that a trial does not use is left out, as in the steps of earlier releases."""
        features, available = episode.features[trial].tolist(), episode.available[trial].tolist()
        options = [
            card(feature_looks, own) if is_offered and self.design.dimensions else {}
            for own, is_offered in zip(features, available, strict=True)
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
        return Step(self.kind, shown, hidden)

    def feedback(self, trial: Step, entry: Entry) -> Fields:
        """Without the entry's `cell`, which counts correct choices toward a criterion."""
        kind = trial.hidden.get("outcomes_shown")
        told: Fields = {
            "screen": {"kind": trial.kind, **trial.shown},
            "reward": None if kind == "none" else entry.reward,
        }
        if kind == "all" and not entry.is_missed:
            available = trial.shown.get("available", [True] * self.design.options)
            outcomes = zip(trial.hidden["outcomes"], available, strict=True)
            told["outcomes"] = [own if is_offered else None for own, is_offered in outcomes]
        return told

    def restore(self, trials: Sequence[Step]) -> Episode:
        """Only trials that were played are stored, so no criterion has any to skip."""
        stored = [step.shown | step.hidden for step in trials]

        def column(field: str, usual: object = 0) -> np.ndarray:
            return np.array([own.get(field, usual) for own in stored])

        return new_episode(
            column("features").astype(np.int32),
            cues=column("cues", []).astype(np.int32),
            block=column("block").astype(np.int32),
            stage=column("stage"),
            expected=column("expected"),
            outcomes=column("outcomes"),
            position=column("visit") - 1,
            available=column("available", [True] * self.design.options),
            forced=column("forced", FREE),
            shown=np.array([*map(OUTCOMES_SHOWN.index, column("outcomes_shown", "chosen"))]),
        )

    def resume(self, trial: Step) -> Episode:
        return self.restore([trial])._replace(
            criterion=np.array([trial.hidden.get("criterion", 0)]),
            length=np.array([trial.hidden.get("stage_length", 0)]),
        )

    def seen(self, trial: Step, entry: Entry) -> dict[str, str | None]:
        chosen = {} if entry.is_missed else trial.shown["options"][int(entry.answer)]
        return (
            {"shown_symbol": self._pictures.symbol_on(chosen)} if self._pictures.has_symbols else {}
        )


def _keys(design: BanditDesign) -> list[str]:
    if design.options > len(HOME_ROW):
        raise InputError(
            f"options is {design.options}, but a page shows at most {len(HOME_ROW)} clearly."
        )
    keys = design.experiment.keys or HOME_ROW[: design.options]
    if len(keys) != design.options:
        raise InputError(f"experiment.keys has {len(keys)} keys for {design.options} options.")
    return key_codes(keys)


def _is_basic(design: BanditDesign) -> bool:
    """Whether stages only add dimensions with targets, and conditions only set their carry.

    Earlier releases served these, so their practice must stay as it is.
    """
    return (
        bool(design.dimensions)
        and design.has_only_targets
        and not (design.within or design.uses)
        and not any(own.stages or own.reward.model_fields_set for own in design.conditions.values())
        and all(stage.adds and isinstance(stage.targets, str) for stage in design.stages)
        and not any(stage.features or stage.shift or stage.shows for stage in design.stages)
    )
