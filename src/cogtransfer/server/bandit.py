"""The feature bandit, as steps for a browser and back as a table."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from cogtransfer.bandit.design import BanditDesign, Stage
from cogtransfer.bandit.task import NOT_SHOWN, Session, blank_session
from cogtransfer.engine.errors import InputError
from cogtransfer.engine.experiment import Question
from cogtransfer.server.keyboard import key_caps, key_codes
from cogtransfer.server.looks import SHAPES, drawing_of
from cogtransfer.server.steps import Fields, Played, Step, notice
from cogtransfer.server.wording import complete, fill

HOME_ROW = "asdfghjkl"
MOST_WRITTEN = 6  # dimensions shown as words on one card


class BanditTask:
    practice_word = "practice_bandit"
    seconds_a_trial = 1.5

    def __init__(self, design: BanditDesign) -> None:
        self.design = design
        topics = ["stages"] * (len(design.stages) > 1) + ["rounds"] * (design.blocks > 1)
        self.experiment = complete(design.experiment, ["bandit", *topics])
        self._keys = _keys(design)
        self._looks, written = _looks(design)
        self._labels = [label for each in design.dimensions.values() for label in each]
        self.notes = [
            f"Dimension '{name}' is shown in words, since there is no drawing of its features."
            for name in written
        ]
        self.facts: Fields = {
            "keys": key_caps(self._keys),
            "options": design.options,
            "rounds": f"{design.blocks} round{'s' * (design.blocks > 1)}",
            "blocks": design.blocks,
            "stages": len(design.stages),
        }

    def example(self, seed: int) -> Step:
        return self._rehearse(1, seed)[0]

    def practice(self, seed: int) -> list[Step]:
        return self._rehearse(self.experiment.practice_trials, seed)

    def _rehearse(self, count: int, seed: int) -> list[Step]:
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
        return list(self._choices(design.draw("", seed), _looks(design)[0]))

    def _choices(self, session: Session, looks: Sequence[Fields]) -> Iterator[Step]:
        # What is stored, learned from and paid is the number that the person saw.
        decimals = _decimals(self.design, session)
        outcomes = (session.outcomes.round(decimals) + 0.0).tolist()
        for features, pays in zip(session.features.tolist(), outcomes, strict=True):
            options = [
                _card([looks[each] for each in own if each != NOT_SHOWN]) for own in features
            ]
            shown = {"options": options, "keys": self._keys, "decimals": decimals}
            yield Step("choice", shown, {"outcomes": pays, "features": features})

    def trials(self, condition: str, seed: int) -> list[Step]:
        session, steps = self.design.draw(condition, seed), []
        names = self.design.stage_names
        for index, step in enumerate(self._choices(session, self._looks)):
            block, stage = int(session.block[index]), int(session.stage[index])
            position = int(session.position[index])
            if position == 0 and index > 0:
                steps.append(self._announce(block, stage))
            step.hidden.update(
                block=block,
                stage=stage,
                expected=session.expected[index].tolist(),
                panel=names[stage],
                visit=position + 1,
            )
            steps.append(step)
            if position == session.length[index] - 1 and self.experiment.ask_best_feature:
                steps.append(self._ask_best(session, block, stage))
        return steps

    def _announce(self, block: int, stage: int) -> Step:
        words = self.experiment.words
        if stage == 0:
            numbers = {"number": block + 1, "count": self.design.blocks}
            return notice(fill(words["round_title"], numbers), words["round"])
        added = ", ".join(map(_spoken, self.design.stages[stage].adds))
        return notice(words["stage_title"], fill(words["stage"], {"dimensions": added}))

    def _ask_best(self, session: Session, block: int, stage: int) -> Step:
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
            questions.append(asked.model_dump() | {"pictures": [self._looks[i] for i in features]})
            is_target = np.isin(features, session.targets[block])
            targets[name] = labels[int(is_target.argmax())]
        hidden = {"block": block + 1, "stage": design.stage_names[stage], "targets": targets}
        return Step("form", {"title": words["best_title"], "questions": questions}, hidden)

    def table(self, name: str, condition: str, played: Played) -> pl.DataFrame:
        def column(field: str) -> np.ndarray:
            return np.array([step.hidden[field] for step, _ in played])

        session = blank_session()._replace(
            features=column("features"),
            block=column("block"),
            stage=column("stage"),
            position=column("visit") - 1,
            expected=column("expected"),
            outcomes=column("outcomes"),
            choice=np.array([int(entry.answer) for _, (entry,) in played]),
            reward=np.array([entry.reward for _, (entry,) in played]),
        )
        return self.design.tabulate([name], condition, [session])

    def session(self, condition: str, seed: int, trials: Sequence[Step]) -> Session:
        outcomes = np.array([step.hidden["outcomes"] for step in trials])
        return self.design.draw(condition, seed)._replace(outcomes=outcomes)

    def answers(self, played: Session) -> list[tuple[list[int], float]]:
        pairs = zip(played.choice.tolist(), played.reward.tolist(), strict=True)
        return [([choice], reward) for choice, reward in pairs]


def _keys(design: BanditDesign) -> list[str]:
    if design.options > len(HOME_ROW):
        raise InputError(
            f"options is {design.options}, but a page shows at most {len(HOME_ROW)} clearly."
        )
    keys = design.experiment.keys or HOME_ROW[: design.options]
    if len(keys) != design.options:
        raise InputError(f"experiment.keys has {len(keys)} keys for {design.options} options.")
    return key_codes(keys)


def _looks(design: BanditDesign) -> tuple[list[Fields], list[str]]:
    """How each feature is shown, and the dimensions that have to be written out."""
    looks: list[Fields] = []
    written = []
    for dimension, features in design.dimensions.items():
        drawing = drawing_of(dimension, features)
        if drawing and not any(drawing[0] in look for look in looks):
            looks += [{drawing[0]: value} for value in drawing[1]]
        else:
            written.append(dimension)
            looks += [{"words": [[_spoken(dimension), label]]} for label in features]
    if len(written) > MOST_WRITTEN:
        raise InputError(
            f"The dimensions {', '.join(written)} have no drawing, and an option has room for at "
            f"most {MOST_WRITTEN} in words."
        )
    return looks, written


def _card(looks: Sequence[Fields]) -> Fields:
    card = {aspect: value for look in looks for aspect, value in look.items()}
    if "words" in card:
        card["words"] = [line for look in looks for line in look.get("words", ())]
    return card


def _spoken(dimension: str) -> str:
    return "colour" if dimension == "color" else dimension.replace("_", " ")


def _decimals(design: BanditDesign, session: Session) -> int:
    """Enough to show a tenth of the noise or of the bonus; without noise, the exact reward."""
    reward = design.reward
    if reward.kind == "normal" and reward.noise_sd > 0:
        finest = min(reward.noise_sd, abs(reward.bonus) or math.inf)
        return min(20, max(0, 1 - math.floor(math.log10(finest))))
    pays = session.outcomes
    return next((n for n in range(20) if np.allclose(pays.round(n), pays, 1e-12, 0)), 20)
