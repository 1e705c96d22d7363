"""A multi-step design: its states, its stages in each condition, and its checks."""

from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from cogtransfer.multistep.design import generate
from cogtransfer.multistep.design.sections import (
    Actions,
    Changes,
    Condition,
    Feature,
    MultistepCell,
    MultistepExperiment,
    Pays,
    Stage,
)
from cogtransfer.multistep.states import LoopError, order_states
from cogtransfer.multistep.task import (
    HIDDEN_OUTCOMES,
    MOST_ENTRIES,
    MOST_FEATURES,
    MOST_PRICE_SETS,
    Episode,
)
from cogtransfer.plugin import (
    MOST_STAGES,
    MOST_TRIALS,
    Contrast,
    Design,
    Drift,
    Floats,
    Gamble,
    InputError,
    Label,
    RewardScale,
    require_distinct,
    require_known,
    within_limit,
)


class MultistepDesign(Design):
    family: Literal["multistep"]
    actions: Actions = Field(min_length=1)  # for each state that has any, where each one leads
    pays: Pays  # what arriving at a state brings
    features: list[Feature] = Field(default=[], max_length=MOST_FEATURES)
    drift: Drift | None = None  # of every chance to win
    positions: Literal["fixed", "each person", "each trial"] = "each person"
    stages: list[Stage] = Field(min_length=1, max_length=MOST_STAGES)
    conditions: dict[Label, Condition] = Field(default={}, max_length=100)
    contrasts: list[Contrast[MultistepCell]] = Field(default=[], max_length=100)
    experiment: MultistepExperiment = MultistepExperiment()

    @property
    def stage_names(self) -> list[str]:
        return [stage.name or str(index + 1) for index, stage in enumerate(self.stages)]

    def stages_in(self, condition: str) -> list[Stage]:
        """Each stage as this condition has it, with all its actions, pays and starts filled in."""
        changed = self.conditions[condition].stages if self.conditions else {}
        actions, pays, stages = self.actions, self.pays, []
        for name, stage in zip(self.stage_names, self.stages, strict=True):
            changes = changed.get(name, Changes())
            actions = actions | stage.actions | changes.actions
            pays = pays | stage.pays | changes.pays
            filled = {
                "name": name,
                "actions": actions,
                "pays": pays,
                "starts": changes.starts or stage.starts or [next(iter(actions))],
                "prices": changes.prices or stage.prices,
                "outcomes_shown": changes.outcomes_shown or stage.outcomes_shown or "chosen",
            }
            stages.append(stage.model_copy(update=filled))
        return stages

    @property
    def every_stage(self) -> list[Stage]:
        return [stage for name in self.condition_names for stage in self.stages_in(name)]

    @cached_property
    def states(self) -> list[str]:
        """All of them, in the order of their numbers."""
        steps = [
            (state, following)
            for stage in self.every_stage
            for state, actions in stage.actions.items()
            for chances in actions
            for following in chances
        ]
        try:
            return order_states("actions: the design", steps)
        except LoopError as error:
            raise InputError(f"actions: {error}") from None

    @property
    def n_options(self) -> list[int]:
        """Each state's number of actions."""
        return [len(self.actions.get(state, ())) for state in self.states]

    @property
    def n_trials(self) -> int:
        return sum(stage.trials for stage in self.stages)

    @property
    def traits(self) -> frozenset[str]:
        hides = any(stage.outcomes_shown == "none" for stage in self.every_stage)
        return frozenset([HIDDEN_OUTCOMES] * hides)

    @cached_property
    def cells(self) -> list[MultistepCell]:
        """What `measure` scores in each participant, whatever their condition."""
        cells = (cell for contrast in self.contrasts for cell in contrast.plus + contrast.minus)
        return list(dict.fromkeys(cell.model_copy(update={"condition": None}) for cell in cells))

    def cell_weights(self, contrast: Contrast[MultistepCell], cell: MultistepCell) -> Floats:
        index = self.cells.index(cell.model_copy(update={"condition": None}))
        return np.asarray(np.arange(len(self.cells)) == index, np.float64)

    def draw(self, condition: str, seed: int) -> Episode:
        stages, random = self.stages_in(condition), np.random.default_rng(seed)
        return generate.draw(stages, self.states, self.drift, self.positions, random)

    def sample_rewards(self) -> Floats:
        episodes = [self.draw(condition, 0) for condition in self.condition_names]
        return np.concatenate([*map(generate.random_totals, episodes)])

    def reward_scale(self) -> RewardScale:
        """Rewards add up along a trial, so their zero is a true one."""
        return RewardScale.of(self.sample_rewards())._replace(zero=0.0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_distinct("stage", self.stage_names)
        require_distinct("condition", self.conditions)
        require_distinct("feature", self.features)
        require_distinct("contrast", self.contrast_names)
        within_limit("stages: the design", "trials", self.n_trials, MOST_TRIALS)
        for name, condition in self.conditions.items():
            require_known(f"conditions.{name}", "stage", condition.stages, self.stage_names)
        require_distinct("state", self.states)
        size = self.n_trials * len(self.states) * max(*self.n_options, len(self.features))
        within_limit("The design", "trials × states × actions or features", size, MOST_ENTRIES)
        for name in self.condition_names:
            stages = self.stages_in(name)
            sets = {tuple(prices) for stage in stages for prices in stage.prices}
            within_limit("prices: the design", "sets of prices", len(sets), MOST_PRICE_SETS)
            for stage in stages:
                where = f"Stage '{stage.name}'" + f" of condition '{name}'" * bool(name)
                self._check_actions(where, stage)
                self._check_pays(where, stage)
                self._check_only_end(where, stage)
        self._check_choices_matter()
        self._check_drift()
        self._check_contrasts()
        return self

    def _check_actions(self, where: str, stage: Stage) -> None:
        require_known(f"{where}, actions", "state with actions", stage.actions, self.actions)
        require_known(f"{where}, starts", "state with actions", stage.starts, self.actions)
        for state, actions in stage.actions.items():
            if len(actions) != len(self.actions[state]):
                raise InputError(
                    f"{where}, actions: {state} has {len(actions)} here, and "
                    f"{len(self.actions[state])} under [actions]. List the same number."
                )
            for following in (name for chances in actions for name in chances):
                if following not in self.actions and following not in stage.pays:
                    raise InputError(
                        f"{where}, actions: {state} leads to '{following}', which has no actions "
                        "and no pay. Mend its name, or list it under [pays], even with 0."
                    )

    def _check_pays(self, where: str, stage: Stage) -> None:
        require_known(f"{where}, pays", "state", stage.pays, self.states)
        count = len(self.features)
        remedy = f"a list with an amount for each of {', '.join(self.features)}"
        for state, pay in stage.pays.items():
            if count and not (isinstance(pay, list) and len(pay) == count):
                raise InputError(f"{where}, pays: give {state} {remedy}.")
            if not count and isinstance(pay, list):
                raise InputError(f"{where}, pays: {state} has a list. Name its parts in features.")
        if not count and stage.prices:
            raise InputError(f"{where}, prices: name what they are the prices of, in features.")
        if count and {*map(len, stage.prices)} != {count}:
            raise InputError(f"{where}, prices: list one or more sets, each {remedy}.")

    def _check_choices_matter(self) -> None:
        """Only arriving pays, so actions that all go to one state could not differ."""
        stages = self.every_stage
        for state, actions in self.actions.items():
            ends = {name for stage in stages for action in stage.actions[state] for name in action}
            if len(actions) > 1 and len(ends) == 1:
                raise InputError(
                    f"actions: every action of {state} leads to {ends.pop()}, so the choice makes "
                    "no difference. Give each a next state of its own, or keep one action."
                )

    def _check_only_end(self, where: str, stage: Stage) -> None:
        """In a table, such an end would be read as one for each action that leads there."""
        actions = [action for state in stage.actions.values() for action in state]
        ends = [name for action in actions for name in action if name not in self.actions]
        if len(set(ends)) == 1 < len(ends) and isinstance(stage.pays[ends[0]], Gamble):
            raise InputError(
                f"{where}, actions: every trial ends at {ends[0]}, which pays by chance. Give "
                "each action that leads there an end state of its own."
            )

    def _check_drift(self) -> None:
        if not self.drift:
            return
        pays = [pay for stage in self.every_stage for pay in stage.pays.values()]
        chances = [pay.chance for pay in pays if isinstance(pay, Gamble)]
        low, high = self.drift.low, self.drift.high
        if not chances:
            raise InputError("drift moves chances to win. Give a state one, as { chance = 0.5 }.")
        if not (0 <= low <= min(chances) and max(chances) <= high <= 1 and low < high):
            raise InputError("drift: low and high must be from 0 to 1, with every chance between.")

    def _check_contrasts(self) -> None:
        for contrast in self.contrasts:
            contrast.check(list(self.conditions))
            owner = f"Contrast '{contrast.name}'"
            for cell in contrast.plus + contrast.minus:
                require_known(owner, "stage", filter(None, [cell.stage]), self.stage_names)
                require_known(owner, "start", filter(None, [cell.start]), self.actions)
                require_known(owner, "state", filter(None, [cell.reaches]), self.states)
                if (cell.choice or 0) > max(self.n_options):
                    raise InputError(f"{owner}: no state has a choice {cell.choice}.")
