"""The Methods of the reproduction of Malloy et al."""

from collections.abc import Mapping, Sequence

import polars as pl

from cogtransfer.bandit.analysis.results import MEASURES
from cogtransfer.bandit.family import FAMILY
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.designs.design import Design
from cogtransfer.core.model import Model
from cogtransfer.inference.compare.holdout import describe_splits
from cogtransfer.inference.wording import exact
from cogtransfer.papers.transfer import tuning
from cogtransfer.papers.transfer.claims import LEVEL, RESAMPLES
from cogtransfer.papers.transfer.readings import MODELS, tuned_models
from cogtransfer.report.methods.fitting import ESTIMATORS, SEARCH, data_method, holdout_method
from cogtransfer.report.methods.models import model_methods
from cogtransfer.report.methods.planning import design_method, people_method


def transfer_methods(
    design: Design,
    agents: int,
    all_readings: bool,
    people: Dataset,
    compared: Sequence[Model],
    tables: Mapping[str, pl.DataFrame],
) -> dict[str, str]:
    """`compared` are the models that predicted the choices of `people`."""
    simulated = [FAMILY.named_models[name] for name in MODELS]
    simulation = (
        f"{agents:,} agents were simulated for each model and condition, under "
        f"{'every reading' if all_readings else 'the usual reading'} of the paper, which gives no "
        f"parameters. They were run twice. First, from the priors: {people_method(simulated)} "
        "Second, with one set of values for each model, which the cross-entropy method "
        f"(Rubinstein, 1999) chose by mean reward alone, in {tuning.ROUNDS} rounds of "
        f"{tuning.CANDIDATES} candidates, on trials of its own. In the usual reading they were:"
    )
    for untuned, tuned in zip(simulated, tuned_models(tables["readings"]).values(), strict=True):
        values = dict(zip(tuned.names, tuned.defaults(), strict=True))
        chosen = [f"{free.name} {exact(values[free.name])}" for free in untuned.free]
        simulation += f"\n  {untuned.name}: {', '.join(chosen)}"
    claims = (
        "Claims were tested on mean performance in stages 2 and 3, in adjusted reward and in gain. "
        f"{MEASURES['adjusted']} Gain is the expected reward of the choice less that of a random "
        f"one. Intervals are 95%, from {RESAMPLES:,} resamples of the agents. An improvement or an "
        f"ordering needed an interval above 0, staying level one within ±{LEVEL}, and not "
        f"improving one below {LEVEL}. A claim held if all of its parts did."
    )
    held_out = holdout_method(describe_splits(people, "stage", len(people.stages)), "stage", tables)
    prediction = f"{data_method(people, 'ml', compared)} {ESTIMATORS['ml']} {SEARCH} {held_out}"
    given: dict[str, str] = {}
    methods = {"design": design_method(design, with_contrasts=False), "simulations": simulation}
    methods |= {"claims": claims} | model_methods(simulated, "simulation", given)
    methods["predicting choices"] = prediction
    for heading, text in model_methods(compared, "ml", given).items():
        methods[f"{heading}, as fitted" if heading.startswith("The model") else heading] = text
    return {f"Malloy et al.: {heading}": text for heading, text in methods.items()}
