"""`check`: run the contract checker over models."""

from cogtransfer.commands.job import Models
from cogtransfer.commands.result import Result
from cogtransfer.commands.simulate import simulate
from cogtransfer.engine.contract import check_contract
from cogtransfer.engine.family import FAMILIES, find_family
from cogtransfer.engine.model import Model
from cogtransfer.files.models import find_model
from cogtransfer.files.reading import read_data
from cogtransfer.papers.catalog import load_design

_EXAMPLES = {"bandit": ("feature-transfer", "frl"), "gridworld": ("joint-structure", "flat")}


def check(model: Models = None) -> Result:
    """Raise an InputError if a model breaks the contract. With none given, check all built in.

    A model must compile, agree with itself in plain Python, repeat itself, leave its trials
    alone, and give valid probabilities at the corners of its bounds.
    """
    given = [model] if isinstance(model, str | Model) else model or ()
    built_in = [each for name in FAMILIES for each in find_family(name).models.values()]
    models = [find_model(each) for each in given] or built_in
    for each in models:
        name, player = _EXAMPLES[find_family(each.family).name]
        design = load_design(name)
        condition = design.condition_names[-1]
        played = simulate(design, player, participants=1, condition=condition, jobs=1)
        check_contract(each, read_data(played.table), design.draw(condition, 0))
    return Result([f"{each.name} keeps the contract." for each in models])
