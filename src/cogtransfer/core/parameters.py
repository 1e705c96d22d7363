"""A model's declared parameters."""

import math
from dataclasses import KW_ONLY, dataclass

from cogtransfer.core.errors import InputError
from cogtransfer.core.priors import Prior, Uniform

# A parameter is a column of fits.csv, beside these.
RESERVED = frozenset(
    [
        "participant",
        "condition",
        "model",
        "fold",
        "log_likelihood",
        "n_choices",
        "n_parameters",
        "bic",
        "log_evidence",
        "choice_log_likelihood",
        "starts",
        "warnings",
        "heldout_log_likelihood",
        "heldout_accuracy",
        "heldout_probability",
        "heldout_choices",
        "heldout_surprises",
    ]
)


@dataclass(frozen=True)
class Parameter:
    """One number that a model's functions read as `parameters.<name>`.

    Attributes:
        default: The value in a replay that gives none, and always if `fixed`.
        bounds: The legal values, both ends included.
        prior: Simulation draws from it, and MAP fits use it. Uniform over `bounds` if left out.
        search: Where fitting looks, if that is narrower than `bounds`.
        fixed: Never drawn or fitted.
        locked: Not even `--set` changes it, as its value is what makes an ablation.
        drawn: If false, fitting frees it but simulation keeps the default.
        whole: Only whole numbers are legal, as for a switch. Needs `fixed`.
        smooth: If false the likelihood can jump along it, so fitting also scans it.
        reward_power: Its unit, as a power of the reward's: −1 for an inverse temperature. Its
            prior and `search` then follow the size of the rewards.
        reward_level: It is an amount of reward, such as where values start. Its prior is on z
            scores of reward. Where there are two amounts, it is held at its default on a scale
            on which they are 0 and 1.
        always_free: Such an amount is estimated even then. In a term, any parameter with this takes
            over the model's own of that name.
    """

    name: str
    default: float
    bounds: tuple[float, float] = (-math.inf, math.inf)
    prior: Prior | None = None
    _: KW_ONLY
    search: tuple[float, float] | None = None
    fixed: bool = False
    locked: bool = False
    drawn: bool = True
    whole: bool = False
    smooth: bool = True
    reward_power: int = 0
    reward_level: bool = False
    always_free: bool = False

    def __post_init__(self) -> None:
        low, high = self.bounds
        if not self.name.isidentifier() or self.name in RESERVED:
            raise InputError(f"'{self.name}' cannot name a parameter. Choose another single word.")
        if not low < high:
            raise InputError(f"The bounds of {self.name} must run from low to high.")
        if (self.whole or self.locked) and not self.fixed:
            raise InputError(f"{self.name} is whole or locked, so it must have fixed=True.")
        if self.prior is None and not self.fixed and not math.isfinite(high - low):
            raise InputError(f"{self.name} is free, so it needs a prior or finite bounds.")
        self.check(self.default)

    @property
    def distribution(self) -> Prior:
        return self.prior or Uniform(*self.bounds)

    def check(self, value: float) -> float:
        """Return `value` if it is legal."""
        low, high = self.bounds
        if not low <= value <= high:
            raise InputError(f"{self.name} must be from {low:g} to {high:g}, not {value:g}.")
        if self.locked and value != self.default:
            raise InputError(f"{self.name} is {self.default:g} by definition in this model.")
        if self.whole and not float(value).is_integer():
            raise InputError(f"{self.name} must be a whole number, not {value:g}.")
        return float(value)


def switch(name: str) -> Parameter:
    """A fixed parameter that is off (0) unless the user sets it to 1."""
    return Parameter(name, 0, (0, 1), fixed=True, whole=True)
