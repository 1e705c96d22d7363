"""How rewards are coded, and a model's priors in those units."""

from dataclasses import replace
from typing import NamedTuple

from cogtransfer.core.arrays import Floats
from cogtransfer.core.model import Model
from cogtransfer.core.parameters import Parameter

SAME_AMOUNT = 1e-6  # of the range. Differences of a running total are off by rounding


class RewardScale(NamedTuple):
    """Priors are declared for standard rewards: (reward − zero) / unit."""

    zero: float = 0.0
    unit: float = 1.0
    is_binary: bool = False  # so that standard rewards are 0 and 1

    @classmethod
    def of(cls, rewards: Floats) -> "RewardScale":
        """Two amounts count as 0 and 1, and more as z scores."""
        low, high = (float(rewards.min()), float(rewards.max())) if len(rewards) else (0.0, 1.0)
        slack = SAME_AMOUNT * (high - low)
        is_low = rewards <= low + slack
        if (is_low | (rewards >= high - slack)).all():
            low = float(rewards[is_low].max(initial=low))  # so that no loss counts as above it
            return cls(low, high - low or 1.0, is_binary=True)
        return cls(float(rewards.mean()), float(rewards.std()))

    @property
    def is_standard(self) -> bool:
        return (self.zero, self.unit) == (0, 1)

    def conversion(self, parameter: Parameter) -> tuple[float, float]:
        """A parameter's value in these units is shift + factor × its standard value."""
        if parameter.reward_level:
            return self.zero, self.unit
        return 0.0, self.unit**parameter.reward_power

    def rescale(self, model: Model) -> Model:
        """The model with its priors and search ranges in these units. Fixed values stay."""
        return replace(model, parameters=[*map(self._rescale, model.parameters)])

    def _rescale(self, parameter: Parameter) -> Parameter:
        if parameter.fixed or not (parameter.reward_level or parameter.reward_power):
            return parameter
        shift, factor = self.conversion(parameter)
        # With two amounts, the published models do not estimate where values start.
        if parameter.reward_level and self.is_binary and not parameter.always_free:
            return replace(parameter, default=shift + factor * parameter.default, fixed=True)
        prior, search = parameter.distribution, parameter.search
        return replace(
            parameter,
            prior=replace(prior, offset=shift + factor * prior.offset, width=factor * prior.width),
            search=search and (shift + factor * search[0], shift + factor * search[1]),
        )
