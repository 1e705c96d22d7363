"""The model interface: declared parameters and three plain functions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from cogtransfer.core.arrays import Floats
from cogtransfer.core.errors import InputError, unknown
from cogtransfer.core.parameters import Parameter
from cogtransfer.core.terms.choice_terms import CHOICE_TERMS
from cogtransfer.core.terms.diffusion import DIFFUSION
from cogtransfer.core.terms.term import Effect, Term

Values = Any  # a record with one float attribute for each declared parameter
OUTCOMES_SHOWN = ("chosen", "all", "none")
FITTED = "fitted_participant"  # the column that says whose parameters a simulated person has
FITTED_SESSION = "fitted_session"


class Population(NamedTuple):
    """The people whom a model was fitted to."""

    source: str  # how messages name their table
    names: Sequence[str]
    values: Floats  # [person, parameter]
    sessions: Sequence[str | None] = ()  # if a person has a row for each of theirs
    intervals: Floats | None = None  # [(low, high), person, parameter]; NaN where there is none


def _reveal_nothing(state: Any, parameters: Values, situation: Any, out: Floats) -> None:
    pass


def _no_beliefs(state: Any) -> tuple[Floats, ...]:
    return ()


@dataclass(frozen=True, eq=False)
class Model:
    """A learner. Simulation, replay and fitting all run these same functions, compiled.

    Attributes:
        family: The name of its task family.
        start: `start(parameters, task)` returns the state: an array or a named tuple of arrays.
        policy: `policy(state, parameters, situation, probabilities)` fills in the probability
            of each action.
        learn: `learn(state, parameters, situation, action, outcome)` changes the state in place.
        description: What it is, in a line.
        equations: Its rules and their sources, for the Methods of a report. A blank line starts a
            paragraph, and an indented line is an equation. One that starts "With NAME = 1," is
            left out while that parameter is fixed at 0.
        hidden: The variables that `replay` shows, each with what it has one value for: "one",
            or an axis of the family such as "option" or "goal".
        reveal: `reveal(state, parameters, situation, out)` writes them to `out`, in that order.
        fast: A promise that buys speed: `policy`, `learn` and `reveal` make no new arrays and
            never index out of bounds, and, where a trial is one action, `learn` needs nothing
            from `policy`. `cogtransfer check` tests the promise.
        outcomes_shown: The kinds of feedback that `learn` is written for. With "all", it may
            read the other options' outcomes. With "none", it learns nothing if the outcome is NaN.
        inputs: Columns of numbers in the table that it reads, as `trial.inputs`, in this order.
        returns_error: `learn` returns its prediction error, which `replay` then shows.
        learning_ignores: Parameters, such as an inverse temperature, that cannot change what the
            model learns from recorded choices. Fitting then tries them without learning again.
        beliefs: With `learning_ignores`, `beliefs(state)` returns a tuple of the state's own flat
            arrays of floats, which after `policy` hold all that it has learned about this choice.
        choose: The last part of `policy`, with the same arguments, which reads only those arrays
            and what `start` or it wrote. It is `policy` itself if left out.
        learning_terms: Terms that its own functions provide for, such as a rate for losses.
            Their parameters are NaN unless the term has been added.
        terms: The terms that have been added, by `+`.
        effects: How its parameters change from trial to trial. `--effect` fills it in.
        population: The fitted people who are simulated in place of its priors. The commands fill
            it in from `--parameters`.
    """

    name: str
    family: str
    parameters: Sequence[Parameter]
    start: Callable[..., Any]
    policy: Callable[..., None]
    learn: Callable[..., float | None]
    _: KW_ONLY
    description: str = ""
    equations: str = field(default="", repr=False)
    hidden: Mapping[str, str] = field(default_factory=dict)
    reveal: Callable[..., None] = _reveal_nothing
    fast: bool = False
    outcomes_shown: Sequence[str] = ("chosen",)
    inputs: Sequence[str] = ()
    returns_error: bool = False
    population: Population | None = field(default=None, repr=False)
    learning_ignores: Sequence[str] = ()
    beliefs: Callable[..., tuple[Floats, ...]] = _no_beliefs
    choose: Callable[..., None] | None = None
    learning_terms: Sequence[Term] = ()
    terms: Sequence[Term] = ()
    effects: Sequence[Effect] = ()

    def __post_init__(self) -> None:
        if len(set(self.names)) < len(self.names):
            raise InputError(f"Model '{self.name}' declares a parameter twice.")
        for name in ("outcomes_shown", "inputs", "learning_ignores"):
            if isinstance(given := getattr(self, name), str):
                raise InputError(f"Model '{self.name}': write {name}=[{given!r}], as a list.")
        for name in self.learning_ignores:
            if name not in self.names:
                raise unknown(f"parameter of {self.name}", name, self.names)
        if self.learning_ignores and self.beliefs is _no_beliefs:
            raise InputError(f"Model '{self.name}' has learning_ignores, so it needs beliefs too.")

    @property
    def names(self) -> list[str]:
        return [parameter.name for parameter in self.parameters]

    @property
    def free(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters if not parameter.fixed]

    @property
    def has_times(self) -> bool:
        """Whether it predicts response times."""
        return DIFFUSION in self.terms

    @property
    def known_terms(self) -> dict[str, Term]:
        """Those that can be added by name."""
        return {term.name: term for term in (*CHOICE_TERMS, *self.learning_terms, DIFFUSION)}

    def __add__(self, term: Term | str) -> "Model":
        """This model with a term, as in `model + "habit"` or `model + "habit + lapse"`."""
        if isinstance(term, str):
            first, plus, rest = term.partition("+")
            total = self + self._term_named(first.strip().lower())
            return total + rest if plus else total
        self._check_term(term)
        parameters = {new.name: new for new in (*self.parameters, *term.parameters)}
        is_ignored = term.acts_on_choices and self.learning_ignores
        return replace(
            self,
            name=f"{self.name} + {term.name}",
            parameters=[*parameters.values()],
            terms=[*self.terms, term],
            learning_ignores=[*self.learning_ignores, *(term.names if is_ignored else ())],
            population=None,
        )

    def _term_named(self, name: str) -> Term:
        if name not in self.known_terms:
            raise unknown(f"term for {self.name}", name, self.known_terms)
        return self.known_terms[name]

    def _check_term(self, term: Term) -> None:
        for earlier in self.terms:
            if earlier.name == term.name:
                raise InputError(f"{self.name} already has {term.name}. Give each term once.")
            if earlier.name in term.excludes or term.name in earlier.excludes:
                raise InputError(
                    f"{earlier.name} and {term.name} cannot be combined, since they set the same "
                    "thing. Compare two models, with one of them in each."
                )
        taken = [parameter.name for parameter in self.parameters if not term.frees(parameter)]
        if shared := [name for name in term.names if name in taken]:
            raise InputError(
                f"{self.name} already has {shared[0]}, so the term {term.name} cannot be added. "
                "Leave it out, or rename that parameter if it is your own and means another thing."
            )
        for other in self.learning_terms:  # the model would read its parameter as switching it on
            if other != term and (shared := [name for name in term.names if name in other.names]):
                raise InputError(
                    f"{self.name} keeps the name {shared[0]} for its term {other.name}. Give "
                    f"that parameter of {term.name} another name."
                )
        if not term.acts_on_choices and term not in self.learning_terms:
            raise InputError(f"The term {term.name} needs a function to add or to mix with.")

    def fix(self, **values: float) -> "Model":
        """This model with some parameters held at the given values."""
        for name in values:
            if name not in self.names:
                raise unknown(f"parameter of {self.name}", name, self.names)
        parameters = [
            replace(old, default=old.check(values[old.name]), fixed=True)
            if old.name in values
            else old
            for old in self.parameters
        ]
        return replace(self, parameters=parameters)

    def ablate(self, name: str, description: str = "", **values: float) -> "Model":
        """A new model, defined by holding these parameters. `--set` leaves them alone."""
        parameters = [
            replace(parameter, locked=True) if parameter.name in values else parameter
            for parameter in self.fix(**values).parameters
        ]
        return replace(self, name=name, description=description, parameters=parameters)

    def defaults(self) -> Floats:
        return np.array([parameter.default for parameter in self.parameters], dtype=np.float64)
