"""Read `--prior`: a parameter's link and the priors of its group's mean, SD and effects."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from cogtransfer.core.errors import InputError, require_known
from cogtransfer.core.model import Model
from cogtransfer.core.parameters import Parameter
from cogtransfer.core.priors import IDENTITY, LOG, LOGIT, PROBIT, SOFTPLUS, Prior

LINKS = {"normal": IDENTITY, "log": LOG, "logit": LOGIT, "probit": PROBIT, "softplus": SOFTPLUS}
USUAL_SD = 1.0  # of the half-normal prior on a group's SD
NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?)"
MEAN = re.compile(rf"(\w+)~(\w+)\({NUMBER},{NUMBER}\)")
OTHER = re.compile(rf"(sd)\((\w+)\)~half-?normal\({NUMBER}\)|(effects)\((\w+)\)~normal\({NUMBER}\)")


class Hyperpriors(NamedTuple):
    """The priors that `--prior` gives, each by its parameter's name."""

    means: Mapping[str, tuple[int, float, float]] = {}  # the link, and a normal's mean and SD
    sd: Mapping[str, float] = {}
    effects: Mapping[str, float] = {}

    def applied(self, model: Model) -> Model:
        """The model, with these links and priors of the group's means."""
        return (
            replace(model, parameters=[*map(self._applied, model.parameters)])
            if self.means
            else model
        )

    def _applied(self, parameter: Parameter) -> Parameter:
        if parameter.name not in self.means:
            return parameter
        (link, mean, sd), (low, high) = self.means[parameter.name], parameter.bounds
        prior = Prior(link, mean, sd, low if link != IDENTITY and math.isfinite(low) else 0.0)
        if link in (LOGIT, PROBIT):
            if not math.isfinite(high - low):
                raise InputError(
                    f"--prior: {parameter.name} is unbounded. Use log, softplus or normal."
                )
            prior = replace(prior, width=high - low)
        return replace(parameter, prior=prior)


def read_hyperpriors(lines: Sequence[str], free: Sequence[str]) -> Hyperpriors:
    means: dict[str, tuple[int, float, float]] = {}
    others: dict[str, dict[str, float]] = {"sd": {}, "effects": {}}
    for line in lines:
        if sum(_subject(other) == _subject(line) for other in lines) > 1:
            raise InputError(f"--prior gives {_subject(line)[:80]} twice. Keep one.")
        text = re.sub(r"\s", "", line).replace("−", "-")
        if match := MEAN.fullmatch(text):
            name, link, mean, sd = match.groups()
            require_known("--prior", "link", [link.lower()], LINKS)
            means[name] = LINKS[link.lower()], float(mean), float(sd)
        elif match := OTHER.fullmatch(text):
            kind, name, sd = filter(None, match.groups())
            others[kind][name] = float(sd)
        else:
            raise InputError(
                f'--prior "{line[:80]}" is not in a form like "learning_rate ~ probit(0, 1)", '
                '"sd(learning_rate) ~ halfnormal(0.5)" or "effects(learning_rate) ~ normal(0.5)".'
            )
        require_known("--prior", "free parameter", [name], free)
        if not float(sd) > 0:
            raise InputError(f'--prior "{line[:80]}" needs an SD above 0.')
    return Hyperpriors(means, **others)


def _subject(line: str) -> str:
    """What a line gives a prior for: its left side."""
    return re.sub(r"\s", "", line).partition("~")[0]
