"""`check`: run the contract checkers over models and families."""

from cogtransfer.commands import Result, options


def check(
    model: options.Models = None,
    *,
    family: str | None = None,
    design: options.OptionalDesign = None,
) -> Result:
    """Test that models and task families keep their contracts, and stop at the first breach.

    A model must compile, agree with itself in plain Python, repeat itself, leave its trials
    alone, and give valid probabilities at the corners of its bounds.

    Args:
        family: Test this task family on each of its designs, and only its built-in models.
        design: The design that models are tested on. Left out, it is their family's first.
    """
    from cogtransfer.core.checks.check_family import check_family, example_task
    from cogtransfer.core.checks.check_model import check_contract
    from cogtransfer.core.family import all_families, find_family
    from cogtransfer.core.model import Model
    from cogtransfer.files.designs import load_design
    from cogtransfer.files.models import find_model

    chosen = None if design is None else load_design(design)
    own = find_family(family) if family else None
    findings = []
    if own:
        for path in own.designs:
            check_family(own, load_design(path))
        findings.append(f"The task family {own.name} keeps the contract.")
    if chosen:
        own = find_family(chosen.family)
    given = [model] if isinstance(model, str | Model) else model or ()
    built_in = own.models if own else [each for kind in all_families() for each in kind.models]
    if chosen and own and own.model_support.usual:
        built_in = own.model_support.usual(chosen.traits)
    for each in [find_model(each, own) for each in given] or built_in:
        kind = find_family(each.family)
        if chosen:
            kind.model_support.adapt(
                each, chosen.traits
            )  # it refuses a model that is not written for them
        check_contract(each, *example_task(each, chosen or load_design(kind.designs[0])))
        findings.append(f"{each.name} keeps the contract.")
    return Result(findings)
