"""Keep the stimuli of a study that began under release 0.1.0."""

from cogtransfer.bandit.design.design_file import BanditDesign


def keep_written_symbols(design: BanditDesign) -> BanditDesign:
    """That release wrote symbols in words if stages only added dimensions with targets.

    A stored design has every field that its release knew, so only its studies lack this one.
    """
    if "began_with_written_symbols" in design.experiment.model_fields_set:
        return design
    conditions, stages = design.conditions.values(), design.stages
    wrote_symbols = (
        bool(design.dimensions)
        and design.has_only_targets
        and not (design.within or design.uses)
        and not any(changes.stages or changes.reward.model_fields_set for changes in conditions)
        and all(stage.adds and isinstance(stage.targets, str) for stage in stages)
        and not any(stage.features or stage.shift or stage.shows for stage in stages)
    )
    experiment = design.experiment.model_dump() | {"began_with_written_symbols": wrote_symbols}
    return design.model_copy(update={"experiment": experiment})
