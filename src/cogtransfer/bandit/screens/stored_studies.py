"""Go on serving a study that began under release 0.1.0 as its first participants saw it."""

from typing import Any

from cogtransfer.bandit.design.design_file import BanditDesign


def as_first_served(design: BanditDesign) -> BanditDesign:
    """A design from a study's database, adjusted if release 0.1.0 stored it.

    The database spells out every field that its release knew. `began_with_written_symbols` came
    after 0.1.0, so a design that lacks it is from that release.
    """
    if "began_with_written_symbols" in design.experiment.model_fields_set:
        return design
    fields = design.model_dump()
    fields["experiment"]["began_with_written_symbols"] = _wrote_symbols(design)
    for name, stage in zip(design.stage_names, fields["stages"], strict=True):
        _keep_replacing(stage, name, fields["conditions"])
    return BanditDesign.model_validate(fields)


def _wrote_symbols(design: BanditDesign) -> bool:
    """Whether 0.1.0 showed this design's symbols as words, where they are now drawn as shapes.

    It did so for designs like `feature-transfer`: each stage only adds dimensions with targets,
    and conditions are between people and differ only in `carry`.
    """
    conditions, stages = design.conditions.values(), design.stages
    return (
        bool(design.dimensions)
        and design.has_only_targets
        and not (design.within or design.uses)
        and not any(changes.stages or changes.reward.model_fields_set for changes in conditions)
        and all(stage.adds and isinstance(stage.targets, str) for stage in stages)
        and not any(stage.features or stage.shift or stage.shows for stage in stages)
    )


def _keep_replacing(stage: dict[str, Any], name: str, conditions: dict[str, Any]) -> None:
    """In 0.1.0, a condition's payoffs or features for a stage replaced all of the stage's own.

    They are now merged. So the stage's own are moved to the conditions that give none.
    """
    for field in ("payoffs", "features"):
        given = [changes.get("stages", {}).get(name, {}) for changes in conditions.values()]
        if any(changes.get(field) and stage[field].keys() - changes[field] for changes in given):
            for changes in conditions.values():
                changes.setdefault("stages", {}).setdefault(name, {}).setdefault(
                    field, stage[field]
                )
            stage[field] = {}
