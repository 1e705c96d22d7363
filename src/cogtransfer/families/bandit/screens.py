"""The feature bandit, as screens for a browser."""

import math
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from cogtransfer.core.errors import InputError
from cogtransfer.core.experiment import Question
from cogtransfer.families.bandit.design import BanditDesign
from cogtransfer.families.bandit.sections import Stage
from cogtransfer.families.bandit.task import NOT_SHOWN, Episode, new_episode
from cogtransfer.server.keyboard import key_caps, key_codes
from cogtransfer.server.shapes import SHAPES, TEXTURES
from cogtransfer.server.steps import Deal, Fields, Screens, Step, notice
from cogtransfer.server.wording import complete, fill

HOME_ROW = "asdfghjkl"
MOST_WRITTEN = 6  # dimensions shown as words on one card


# Red, green and blue differ in lightness too, for those who confuse their hues.
COLORS = {
    "red": "#d1361b",
    "green": "#2fbf8f",
    "blue": "#1f62d0",
    "yellow": "#f0e442",
    "orange": "#e69f00",
    "purple": "#7b3294",
    "pink": "#f29bc8",
    "brown": "#7a4b22",
    "cyan": "#7fd8f5",
    "black": "#22262b",
    "white": "#ffffff",
}


class BanditScreens(Screens):
    kind = "choice"
    practice_word = "practice_bandit"
    seconds_a_trial = 1.5

    def __init__(self, design: BanditDesign) -> None:
        self.design = design
        self._round = "round" if design.draw_targets == "each block" else "same_round"
        applies = {"task": True, "stages": len(design.stages) > 1}
        applies[f"{self._round}s"] = design.blocks > 1
        topics = [topic for topic in applies if applies[topic]]
        self.experiment = complete(design.experiment, Path(__file__).parent, topics)
        self._keys = _keys(design)
        self._appearances, written = _appearances(design)
        self._labels = [label for each in design.dimensions.values() for label in each]
        self.notes = [
            f"Dimension '{name}' is shown in words, since there is no drawing of its features."
            for name in written
        ]
        self.facts: Fields = {
            "keys": key_caps(self._keys),
            "options": design.options,
            "rounds": f"{design.blocks} rounds" if design.blocks > 1 else "1 round",
            "blocks": design.blocks,
            "stages": len(design.stages),
        }

    def practice(self, count: int, seed: int) -> list[Step]:
        """Trials with features that the task does not use, so that nothing carries over."""
        taken, size = {label.lower() for label in self._labels}, self.design.options
        spare = [shape for shape in SHAPES if shape not in taken][:size]
        if len(spare) < size:
            spare = [f"?{number + 1}" for number in range(size)]
        design = BanditDesign(
            family="bandit",
            options=size,
            blocks=1,
            dimensions={"shape": spare},
            stages=[Stage(adds=["shape"], trials=count)],
            reward=self.design.reward,
        )
        episode, decimals = _rounded(self.design, design.draw("", seed))
        appearances = _appearances(design)[0]
        return [self._choice(episode, trial, appearances, decimals) for trial in range(count)]

    def deal(self, condition: str, seed: int) -> Deal:
        episode, decimals = _rounded(self.design, self.design.draw(condition, seed))

        def trial(index: int) -> Step:
            step, stage = (
                self._choice(episode, index, self._appearances, decimals),
                episode.stage[index],
            )
            step.hidden.update(
                block=int(episode.block[index]),
                stage=int(stage),
                expected=episode.expected[index].tolist(),
                panel=self.design.stage_names[stage],
                visit=int(episode.position[index]) + 1,
            )
            return step

        return Deal(episode, trial, partial(self._between, episode))

    def _choice(
        self, episode: Episode, trial: int, appearances: Sequence[Fields], decimals: int
    ) -> Step:
        features = episode.features[trial].tolist()
        options = [
            _card([appearances[each] for each in own if each != NOT_SHOWN]) for own in features
        ]
        shown = {"options": options, "keys": self._keys, "decimals": decimals}
        hidden = {"outcomes": episode.outcomes[trial].tolist(), "features": features}
        return Step(self.kind, shown, hidden)

    def _between(self, episode: Episode, ended: int, coming: int) -> list[Step]:
        """Ask about the stage that has ended, and announce the next."""
        is_over, steps = coming == len(episode.block), []
        if not is_over and episode.position[coming] > 0:
            return []
        if self.experiment.ask_best_feature:
            steps.append(self._ask_best(episode, int(episode.block[ended]), episode.stage[ended]))
        if not is_over:
            steps.append(self._announce(int(episode.block[coming]), episode.stage[coming]))
        return steps

    def _announce(self, block: int, stage: int) -> Step:
        words = self.experiment.words
        if stage == 0:
            numbers = {"number": block + 1, "count": self.design.blocks}
            return notice(fill(words["round_title"], numbers), words[self._round])
        added = ", ".join(map(_spoken, self.design.stages[stage].adds))
        return notice(words["stage_title"], fill(words["stage"], {"dimensions": added}))

    def _ask_best(self, episode: Episode, block: int, stage: int) -> Step:
        design, words = self.design, self.experiment.words
        adds = design.stages[stage].adds
        owners = [name for name, features in design.dimensions.items() for _ in features]
        groups = [[name] for name in adds] if design.stages[stage].targets == "each" else [adds]
        questions, targets = [], {}
        for group in groups:
            features = [index for index, owner in enumerate(owners) if owner in group]
            labels = [self._labels[index] for index in features]
            if len({label.casefold() for label in labels}) < len(labels):
                labels = [f"{owners[index]}: {self._labels[index]}" for index in features]
            kind = _spoken(group[0]) if len(group) == 1 else words["any_dimension"]
            name = f"best_{group[0] if len(group) == 1 else 'feature'}"
            asked = Question.model_construct(
                name=name, text=fill(words["best"], {"dimension": kind}), options=labels
            )
            questions.append(
                asked.model_dump() | {"pictures": [self._appearances[i] for i in features]}
            )
            is_target = np.isin(features, episode.targets[block, stage])
            targets[name] = labels[int(is_target.argmax())]
        hidden = {"block": block + 1, "stage": design.stage_names[stage], "targets": targets}
        return Step("form", {"title": words["best_title"], "questions": questions}, hidden)

    def restore(self, trials: Sequence[Step]) -> Episode:
        def column(field: str) -> np.ndarray:
            return np.array([step.hidden.get(field, 0) for step in trials])  # practice lacks some

        return new_episode(
            column("features").astype(np.int32),
            block=column("block"),
            stage=column("stage"),
            expected=column("expected"),
            outcomes=column("outcomes"),
            position=column("visit") - 1,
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


def _appearances(design: BanditDesign) -> tuple[list[Fields], list[str]]:
    """How each feature is shown, and the dimensions that have to be written out."""
    appearances: list[Fields] = []
    written = []
    for dimension, features in design.dimensions.items():
        picture = _picture_of(dimension, features)
        if picture and not any(picture[0] in appearance for appearance in appearances):
            appearances += [{picture[0]: value} for value in picture[1]]
        else:
            written.append(dimension)
            appearances += [{"words": [[_spoken(dimension), label]]} for label in features]
    if len(written) > MOST_WRITTEN:
        raise InputError(
            f"The dimensions {', '.join(written)} have no drawing, and an option has room for at "
            f"most {MOST_WRITTEN} in words."
        )
    return appearances, written


def _card(appearances: Sequence[Fields]) -> Fields:
    card = {aspect: value for appearance in appearances for aspect, value in appearance.items()}
    if "words" in card:
        card["words"] = [line for appearance in appearances for line in appearance.get("words", ())]
    return card


def _spoken(dimension: str) -> str:
    return "colour" if dimension == "color" else dimension.replace("_", " ")


def _rounded(design: BanditDesign, episode: Episode) -> tuple[Episode, int]:
    """What is stored, learned from and paid is the number that the person saw."""
    decimals = _decimals(design, episode)
    return episode._replace(outcomes=episode.outcomes.round(decimals) + 0.0), decimals  # never −0


def _decimals(design: BanditDesign, episode: Episode) -> int:
    """Enough to show a tenth of the noise or of the bonus; without noise, the exact reward."""
    reward = design.reward
    if reward.kind == "normal" and reward.noise_sd > 0:
        finest = min(reward.noise_sd, abs(reward.bonus) or math.inf)
        return min(20, max(0, 1 - math.floor(math.log10(finest))))
    pays = episode.outcomes
    return next((n for n in range(20) if np.allclose(pays.round(n), pays, 1e-12, 0)), 20)


def _picture_of(dimension: str, features: Sequence[str]) -> tuple[str, list[str]] | None:
    """The aspect of a picture that shows this dimension, and its value for each feature."""
    names = [feature.lower() for feature in features]
    if dimension == "shape" and set(names) <= set(SHAPES):
        return "shape", names
    is_twice_blank = {"plain", "solid"} <= set(names)
    if dimension in ("texture", "pattern") and set(names) <= set(TEXTURES) and not is_twice_blank:
        return "texture", names
    colors = [COLORS.get(name, name) for name in names]
    if dimension in ("color", "colour") and all(re.fullmatch("#[0-9a-f]{6}", c) for c in colors):
        return "color", colors
    return None
