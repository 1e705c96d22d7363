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
    from cogtransfer.files.designs import load_design, open_design
    from cogtransfer.files.models import find_model

    study = None if design is None else open_design(design)
    task_family = find_family(family) if family else None
    findings = []
    if task_family:
        for path in task_family.designs:
            check_family(task_family, load_design(path))
        findings.append(f"The task family {task_family.name} keeps the contract.")
    if study:
        task_family = find_family(study.family)
    given = [model] if isinstance(model, str | Model) else model or ()
    families = [task_family] if task_family else all_families()
    built_in = [known for owner in families for known in owner.models]
    if study and task_family and task_family.model_support.usual:
        built_in = list(task_family.model_support.usual(study.traits))
    for tested in [find_model(source, task_family) for source in given] or built_in:
        owner = find_family(tested.family)
        if study:
            owner.model_support.adapt(tested, study.traits)  # refuses one that does not suit
        check_contract(tested, *example_task(tested, study or load_design(owner.designs[0])))
        findings.append(f"{tested.name} keeps the contract.")
    return Result(findings, warnings=study.warnings if study else [])
