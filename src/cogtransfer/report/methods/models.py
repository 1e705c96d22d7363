"""The models of a run in words: their rules, and their parameters as that run had them."""

import inspect
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from cogtransfer.core.engine.record import SMALLEST_PROBABILITY
from cogtransfer.core.engine.variant import CENTRE, SCALE
from cogtransfer.core.family import find_family
from cogtransfer.core.model import Model
from cogtransfer.core.parameters import Parameter
from cogtransfer.core.priors import IDENTITY, LOG, LOGIT, PROBIT, SOFTPLUS, Prior
from cogtransfer.core.terms.term import Term
from cogtransfer.inference.optimise.space import make_space
from cogtransfer.inference.wording import exact, listed

# How the free parameters got their values. Under "population" they were fitted people's.
Use = Literal["ml", "map", "hierarchical", "bayes", "simulation", "population"]

NORMAL_SCALE = "Each parameter is the stated function of a variable z, cut to the stated range."
LINKS = {
    IDENTITY: "z",
    LOG: "exp(z)",
    LOGIT: "logistic(z)",
    PROBIT: "normal_cdf(z)",
    SOFTPLUS: "ln(1 + exp(z))",
}
BONUSES = """
Bonuses: the model's own P of each option is multiplied by exp(the sum of that option's bonuses),
and normalised again.
"""
LABEL = re.compile(r"[^:\n(]+(?=[:(])")  # "Habit", in "Habit (Miller et al.): each option…"
NO_LIMIT = 1e99  # built-in parameters stop at 1e100, only to stay finite


def model_methods(
    models: Sequence[Model], use: Use, first_with: dict[str, str] | None = None
) -> dict[str, str]:
    """What all the models share, and then each. What an earlier one has is only referred to.

    `first_with` has, for each passage so far, the model that had it first. It is filled in.
    """
    conventions = [*paragraphs(find_family(models[0].family).model_support.conventions)]
    if use not in ("simulation", "population"):
        conventions.append(
            "A participant's log likelihood is the sum of ln P over their scored choices, where a "
            f"P below {SMALLEST_PROBABILITY:g} counts as that."
        )
    methods = {"Rules for all models": "\n".join(conventions)} if conventions else {}
    first_with = {} if first_with is None else first_with
    for model in models:
        rules = _rules(model)
        declared = [
            f"  {parameter.name}: {_declaration(model, parameter, use)}"
            for parameter in model.parameters
            if not _is_incidental(parameter) or any(parameter.name in rule for rule in rules)
        ]
        lines = [f"{model.description.rstrip('.')}."] if model.description else []
        lines += without_repeats(rules, model.name, first_with)
        if declared:
            lines += ["Its parameters:", *declared]
        methods[f"The model {model.name}"] = "\n".join(lines)
    return methods


def paragraphs(text: str) -> Iterator[str]:
    """Each with its prose on one line, and its equations indented on theirs."""
    prose_or_equation = r"(?m)^(?:[^\n ].*\n?)+|^ +.+"
    for block in re.split(r"\n\s*\n", inspect.cleandoc("\n" + text)):
        parts = re.findall(prose_or_equation, block)
        if lines := ["  " * part.startswith(" ") + " ".join(part.split()) for part in parts]:
            yield "\n".join(lines)


def normal(mean: float, sd: float) -> str:
    return f"Normal({exact(mean)}, {exact(sd)})"


def _rules(model: Model) -> list[str]:
    texts = [_missing(model) if _has_borrowed_text(model) else model.equations or _missing(model)]
    texts += [BONUSES] if any(term.add for term in model.terms) else []
    for term in sorted(model.terms, key=lambda term: term.mix is not None):  # as they act
        texts.append(term.equations or _missing(term))
    idle = tuple(f"With {switch.name} = 1," for switch in filter(_is_idle_switch, model.parameters))
    rules = [rule for text in texts for rule in paragraphs(text) if not rule.startswith(idle)]
    return [*rules, *_effects(model)]


def _has_borrowed_text(model: Model) -> bool:
    """Whether it is a copy of a built-in model with other functions, and so with other rules."""
    functions = [
        (original.start, original.policy, original.learn)
        for original in find_family(model.family).models
        if original.equations == model.equations
    ]
    return bool(functions) and (model.start, model.policy, model.learn) not in functions


def _missing(part: Model | Term) -> str:
    kind = type(part).__name__
    about = f"{part.description}. " if isinstance(part, Term) and part.description else ""
    return (
        f"{about}[The rules of {part.name} are not known. Give them as equations= in its {kind}.]"
    )


def _is_idle_switch(parameter: Parameter) -> bool:
    return parameter.fixed and parameter.whole and parameter.default == 0


def _is_incidental(parameter: Parameter) -> bool:
    """Whether it is worth stating only if a rule names it. A slope's constants are stated there."""
    return _is_idle_switch(parameter) or (
        parameter.locked and parameter.name.endswith((CENTRE, SCALE))
    )


def _effects(model: Model) -> Iterator[str]:
    for parameter in model.parameters:
        shifts = [
            f"{effect.slope} × "
            + (
                f"([{effect.input}] − {exact(effect.centre)})"
                if effect.centre
                else f"[{effect.input}]"
            ).replace("− −", "+ ")
            for effect in model.effects
            if effect.parameter == parameter.name
        ]
        if shifts:
            prior = parameter.distribution
            link = "z" if prior.link == IDENTITY else _link(prior)
            yield (
                f"Change in {parameter.name}: each trial's choice and learning used the value "
                f"below, with g(z) = {link}, {_range(*parameter.bounds)}. Square brackets "
                "hold the trial's value of a column, or for column=level 1 at that level and else "
                "0. A missing value adds nothing.\n"
                f"  g(g⁻¹({parameter.name}) + {' + '.join(shifts)})"
            )


def _declaration(model: Model, parameter: Parameter, use: Use) -> str:
    if parameter.fixed or (use == "simulation" and not parameter.drawn):
        return f"fixed at {exact(parameter.default)}"
    if use == "population":
        return "each fitted person's"
    prior, limits = parameter.distribution, parameter.bounds
    if use in ("ml", "map", "hierarchical"):
        limits = make_space(model, use != "ml").limits[model.free.index(parameter)]
    if use == "ml":
        return f"fitted {_range(*limits)}"
    has_group = use == "bayes" or (use == "hierarchical" and parameter.smooth)
    whose = "the group's mean of z" if has_group else "z"
    return f"{_link(prior)}, {_range(*limits)}, with {whose} ~ {normal(prior.mean, prior.sd)}"


def _link(prior: Prior) -> str:
    offset = f"{exact(prior.offset)} + " if prior.offset else ""
    return offset + (f"{exact(prior.width)} × " if prior.width != 1 else "") + LINKS[prior.link]


def _range(low: float, high: float) -> str:
    if high < NO_LIMIT:
        return f"from {exact(low)} to {exact(high)}" if low > -NO_LIMIT else f"up to {exact(high)}"
    return f"from {exact(low)} up" if low > -NO_LIMIT else "without bounds"


def without_repeats(parts: Iterable[str], model: str, first_with: dict[str, str]) -> list[str]:
    """The parts of a model's text, with a reference in place of those that were given before."""
    new, repeats = [], dict[str, list[str]]()
    for part in parts:
        if part in first_with and (label := LABEL.match(part)):
            repeats.setdefault(first_with[part], []).append(f'"{label[0].strip()}"')
        else:
            new.append(part)
            first_with[part] = model
    return [f"{listed(labels)}: as for {source} above." for source, labels in repeats.items()] + new
