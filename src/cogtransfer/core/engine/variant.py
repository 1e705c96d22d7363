"""Tell a compiled model which variant of itself to be: which terms act, and what varies.

So "delta + habit" and "delta + side + lapse" run the same machine code. It has a field for every
parameter that any built-in term could bring, which holds NaN while that term is left out.
"""

import math
import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cogtransfer.core.arrays import Flags, Floats, Integers
from cogtransfer.core.errors import InputError, require_known
from cogtransfer.core.family import find_family
from cogtransfer.core.jit.compiling import not_inlined
from cogtransfer.core.jit.fingerprints import Fingerprints, plain
from cogtransfer.core.model import Model
from cogtransfer.core.parameters import Parameter
from cogtransfer.core.priors import IDENTITY, unlink
from cogtransfer.core.terms.choice_terms import CHOICE_TERMS
from cogtransfer.core.terms.diffusion import DIFFUSION, LAPSE, LAPSE_FIELD
from cogtransfer.core.terms.term import Effect, Term

SPARE = "_spare"  # the field for values that no function reads. A record cannot be empty, either
CENTRE, SCALE = "_centre", "_scale"  # after a slope's name, the constants that go with it
EFFECT = np.dtype(
    [(name, np.int64) for name in ("field", "usual", "slope", "input", "step", "link")]
    + [(name, np.float64) for name in ("centre", "offset", "width", "low", "high")]
)


class Variant(NamedTuple):
    fields: Integers  # [parameter]: its field in the compiled code
    unset: Floats  # [field]: its value if no parameter fills it
    is_active: Flags  # [compiled term]
    effects: NDArray[np.void]  # of EFFECT, with each parameter's together


def compiled_terms(model: Model) -> list[Term]:
    """None for a plain model, which then pays nothing for them."""
    added = [term for term in model.terms if term.acts_on_choices]
    if not added and not model.effects:
        return []
    others = [term for term in added if term not in CHOICE_TERMS]
    return [*CHOICE_TERMS, *sorted(others, key=lambda term: term == DIFFUSION)]  # it acts last


def field_names(model: Model) -> list[str]:
    """The attributes of `parameters` in the compiled code."""
    terms = *model.learning_terms, *compiled_terms(model)
    names = {*model.names, *(name for term in terms for name in term.names)}
    names -= {effect.slope + end for effect in model.effects for end in ("", CENTRE, SCALE)}
    names |= {LAPSE_FIELD} if DIFFUSION in terms else set()
    # The spare one is last, or Numba would take one model's record for a subtype of another's.
    return [*sorted(names), SPARE]


def variant_of(model: Model) -> Variant:
    fields, effects = field_names(model), []
    field_of, unset = {name: at for at, name in enumerate(fields)}, np.full(len(fields), math.nan)
    if DIFFUSION in model.terms:  # its lapses take the place of the model's own
        unset[field_of[LAPSE.name]], field_of[LAPSE.name] = 0.0, field_of[LAPSE_FIELD]
    for effect in sorted(model.effects):
        usual = model.names.index(effect.parameter)
        parameter = model.parameters[usual]
        prior, slope = parameter.distribution, model.names.index(effect.slope)
        places = field_of[effect.parameter], usual, slope
        source = 0 if effect.step else model.inputs.index(effect.input), effect.step
        # With no link, a slope is in the parameter's own units.
        scale = (0.0, 1.0) if prior.link == IDENTITY else (prior.offset, prior.width)
        effects.append((*places, *source, prior.link, effect.centre, *scale, *parameter.bounds))
    return Variant(
        np.array([field_of.get(name, field_of[SPARE]) for name in model.names], int),
        unset,
        np.array([term in model.terms for term in compiled_terms(model)], np.bool_),
        np.array(effects, EFFECT),
    )


def with_effect(
    model: Model, parameter: str, slope: Parameter, input: str, centre: float = 0.0
) -> Model:
    """The model with `parameter` changing by `slope` for each unit of a column."""
    require_known(f"Model '{model.name}'", "parameter", [parameter], model.names)
    read_at_start = Fingerprints()
    read_at_start.of(plain(model.start))
    if read_at_start.first_use(parameter):
        raise InputError(
            f"{parameter} cannot change from trial to trial in {model.name}, which reads it "
            "when a session starts."
        )
    of_step = find_family(model.family).rule.has_steps and re.fullmatch(r"step=([1-9]\d*)", input)
    step = int(of_step[1]) if of_step else 0
    ignored = [slope.name] if parameter in model.learning_ignores else []
    return replace(
        model,
        parameters=[*model.parameters, slope],
        inputs=model.inputs if step else [*dict.fromkeys([*model.inputs, input])],
        effects=[*model.effects, Effect(parameter, slope.name, input, centre, step)],
        learning_ignores=[*model.learning_ignores, *ignored],
    )


def usual_coordinates(effects: NDArray[np.void], values: Floats) -> Floats:
    """[effect]: its parameter's value at the inputs' centres, on the scale of its prior."""
    coordinates = np.empty(len(effects))
    for index in range(len(effects)):
        effect = effects[index]
        share = (values[effect["usual"]] - effect["offset"]) / effect["width"]
        coordinates[index] = share if effect["link"] == IDENTITY else _link(effect["link"], share)
    return coordinates


def _link(link: int, share: float) -> float:
    """The inverse of `unlink`, by bisection, since compiled code has no normal quantile."""
    low, high = -750.0, 750.0
    for _ in range(64):
        middle = (low + high) / 2
        low, high = (middle, high) if unlink(link, middle) < share else (low, middle)
    return low


@not_inlined
def vary(
    effects: NDArray[np.void],
    usual: Floats,
    values: Floats,
    inputs: Floats,
    step: int,
    fields: Floats,
) -> None:
    """Write this trial's value of each varying parameter. A missing input counts as its centre."""
    shift = 0.0
    for index in range(len(effects)):
        effect = effects[index]
        if effect["step"]:
            shift += values[effect["slope"]] * (step == effect["step"])
        elif not math.isnan(inputs[effect["input"]]):
            shift += values[effect["slope"]] * (inputs[effect["input"]] - effect["centre"])
        if index + 1 == len(effects) or effects[index + 1]["field"] != effect["field"]:
            share, shift = unlink(effect["link"], usual[index] + shift), 0.0
            value = effect["offset"] + effect["width"] * share
            fields[effect["field"]] = min(max(value, effect["low"]), effect["high"])
