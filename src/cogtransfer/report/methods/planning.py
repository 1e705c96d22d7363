"""The Methods of `recover`, `power` and `search`, and of any design."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from cogtransfer.core.designs.contrasts import RESOLVED, Cell
from cogtransfer.core.designs.design import Design
from cogtransfer.core.model import Model
from cogtransfer.inference.wording import counted, exact, listed
from cogtransfer.planning import design_search, recovery
from cogtransfer.planning.fitted_people import DRAWS_A_PERSON, origin
from cogtransfer.report.methods.fitting import ESTIMATORS, EVIDENCE, SEARCH
from cogtransfer.report.methods.models import NORMAL_SCALE, model_methods


def design_method(design: Design, with_contrasts: bool = True) -> str:
    about = f" ({design.description.rstrip('.')})" if design.description else ""
    about_as_many = "about " * (design.fewest_trials != design.n_trials)
    text = f"The design was {design.name}{about}, with {about_as_many}{design.n_trials:,} trials"
    text += " for each participant."
    if len(names := design.condition_names) > 1:
        kind = "Everyone met every condition, in one of the orders" * design.is_within
        text += f" {kind or 'The conditions, between participants, were'} {listed(names)}."
    contrasts = getattr(design, "contrasts", ()) if with_contrasts else ()
    if contrasts:
        text += " Each of its contrasts was the mean of some cells, less the mean of any others:"
    for contrast in contrasts:
        plus, minus = (listed([*map(_cell, cells)]) for cells in (contrast.plus, contrast.minus))
        measure = " ".join(getattr(contrast, name, "") for name in ("metric", "scale")).strip()
        text += f"\n  {contrast.name}: {plus}{minus and f' less {minus}'}"
        text += f", in {measure}" if measure else ""
        text += "" if contrast.against is None else f", against {exact(contrast.against)}"
    return text


def _cell(cell: Cell) -> str:
    """As in "(condition: kept; stages: 2 and 3)"."""
    parts = []
    for name, given in cell.model_dump(exclude_defaults=True).items():
        values = given if isinstance(given, list) else [given]
        words = [re.sub(r"^-(\d+)$", r"\1 from the end", str(value)) for value in values]
        parts.append(f"{name}: {listed(words)}")
    return f"({'; '.join(parts) or 'all trials'})"


def people_method(models: Sequence[Model]) -> str:
    """Where simulated people's parameters came from."""
    populations = [model.population for model in models if model.population]
    if not populations:
        return (
            f"{NORMAL_SCALE} Each simulated participant's z was drawn independently from the "
            "stated normal distribution, whose second number is an SD, truncated to legal values."
        )
    return (
        f"Simulated participants took their parameters from {origin(models)}, in turn. "
        f"Anyone whose estimates had 95% intervals was first drawn {DRAWS_A_PERSON} times, from "
        "normal distributions with those intervals on the scales of the priors."
    )


def simulation_methods(design: Design, models: Sequence[Model], is_fitted: bool) -> dict[str, str]:
    """`is_fitted` says that the simulated people were then fitted under these priors."""
    methods = {"Design": design_method(design, not is_fitted)}
    has_people = any(model.population for model in models)
    use: Any = "map" if is_fitted else "population" if has_people else "simulation"
    return methods | model_methods(models, use) | {"Simulated participants": people_method(models)}


def recovery_methods(models: Sequence[Model], method: str, people: int) -> dict[str, str]:
    has_people = any(model.population for model in models)
    estimator = ESTIMATORS[method].removeprefix("" if has_people else f"{NORMAL_SCALE} ")
    text = (
        f"{people:,} participants were simulated from each model, and every model was fitted to "
        f"each of them. {estimator} {SEARCH} {EVIDENCE[method]} "
        "Anyone whom a model could not fit was left out. A parameter counted as recovered if the "
        "95% interval of Spearman's correlation between its true and fitted values (Bonett & "
        f"Wright, 2000) was above {recovery.RECOVERED}, and as poorly recovered if it was below. "
        "Two parameters traded off if that of the correlation of their errors was beyond "
        f"±{recovery.TRADED}. Those on whose choices a parameter had no effect were left out of "
        "its statistics, unless that was everyone."
    )
    if len(models) > 1:
        text += (
            " Each participant went to the model with the highest evidence, with ties shared. Two "
            "models were told apart if, for the participants of each in turn, the Clopper–Pearson "
            "95% interval of the share of right choices between the two was above "
            f"{recovery.TOLD_APART:.0%}."
        )
    text += " No interval was corrected for the number of others."
    methods = model_methods(models, "ml" if has_people and method == "ml" else "map")
    return methods | {"Simulated participants": people_method(models), "Recovery": text}


def power_methods(
    design: Design,
    models: Sequence[Model],
    arguments: Mapping[str, Any],
    differences: Sequence[Any],
) -> dict[str, str]:
    pool = arguments["pool"]
    if differences:
        medians = [
            f"{parameter} at {exact(low)} and {exact(high)}"
            for parameter, (low, high) in differences
        ]
        text = (
            f"Two groups of {pool:,} participants were simulated from each model, which differed "
            f"only in one parameter's median: {listed(medians)}. Each participant was fitted by "
            "the posterior mode of z, with that parameter's prior centred midway between the "
            "groups. The effect was the difference of the groups' mean estimates of z."
        )
        held = {p.name: p.default for model in models for p in model.free if not p.drawn}
        varied = [difference.parameter for difference in differences]
        if not models[0].population and held.keys() - varied:
            values = [f"{name} at {exact(held[name])}" for name in held if name not in varied]
            text += f" The simulation held {listed(values)}."
    else:
        text = (
            f"{pool:,} participants were simulated for each model and condition, which gave each "
            "contrast's mean and its variance between participants. A contrast was measured from "
            "the value that the design states, or else from that of random choosers."
        )
    if inattentive := arguments["inattentive"]:
        text += f" A share of {inattentive:g} of participants chose at random, and stayed in."
    text += (
        f" The noncentral t distribution gave the power of a two-sided t test at the level "
        f"{arguments['level']:g}, with Welch's degrees of freedom where there were several groups. "
        "Sample sizes are over all groups together, with 95% Monte Carlo intervals. An effect "
        f"within {RESOLVED:g} standard errors of 0 was given no sample size."
    )
    return simulation_methods(design, models, bool(differences)) | {"Power": text}


def search_methods(
    design: Design, models: Sequence[Model], participants: int, variants: int
) -> dict[str, str]:
    text = (
        "The separation of two models was the squared Mahalanobis distance D² between their "
        "predicted contrasts, for one participant, less the part due to simulation noise. A design "
        f"scored that of its closest pair, from {participants:,} simulated participants for each "
        f"model and condition. An evolutionary search tried {counted(variants, 'variant')} of the "
        f"design, with no more trials, in generations of up to {design_search.VARIANTS} from the "
        f"best {design_search.PARENTS} so far. The winner and the original were scored again on "
        f"fresh seeds, with {design_search.CONFIRMATION * participants:,} participants and 95% "
        f"intervals from {design_search.RESAMPLES} resamples. The sample for 80% power at a "
        f"two-sided level of 0.05 was {design_search.N_TIMES_SEPARATION:.2f} / D²."
    )
    return simulation_methods(design, models, False) | {"Search": text}
