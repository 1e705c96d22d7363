"""Which default texts are true of a design. Everyone reads the same, whatever their condition."""

from collections.abc import Mapping
from itertools import pairwise

from cogtransfer.multistep.design.design_file import MultistepDesign
from cogtransfer.plugin import Fields, Gamble


def facts(design: MultistepDesign) -> list[str]:
    """Each has a sentence `rule_<fact>` in wording.toml, and a table there if the quiz asks it."""
    stages, later = design.every_stage, design.stages[1:]
    actions = [action for stage in stages for state in stage.actions.values() for action in state]
    ranked = [sorted([0, *chances.values()], reverse=True) for chances in actions]
    by_chance = any(second for _, second, *_ in ranked)
    has_new_routes = bool(_changing_stages(design, "actions"))
    pays = [pay for stage in stages for pay in stage.pays.values()]
    applies = {
        "chance_routes": by_chance,
        "usual_routes": by_chance and all(first > second for first, second, *_ in ranked),
        "steady_chances": by_chance and not has_new_routes,
        "sure_routes": not (by_chance or has_new_routes),
        "new_routes": has_new_routes,
        "starts": len({start for stage in stages for start in stage.starts}) > 1,
        "positions": design.positions == "each trial",
        "prices": bool(design.features),
        "new_prices": len({tuple(prices) for stage in stages for prices in stage.prices}) > 1,
        "gambles": any(isinstance(pay, Gamble) and 0 < pay.chance < 1 for pay in pays),
        "drift": bool(design.drift),
        "new_pays": bool(_changing_stages(design, "pays")),
        "parts": bool(later) and all(stage.notice for stage in later),
    }
    return [fact for fact in applies if applies[fact]]


def topics(design: MultistepDesign) -> list[str]:
    """The tables of wording.toml that apply."""
    asked = "chance_routes", "sure_routes", "prices", "drift"
    return ["task", *(fact for fact in facts(design) if fact in asked)]


def placeholders(design: MultistepDesign, words: Mapping[str, str]) -> Fields:
    """Values for the {names} in those tables."""
    rules = [words[f"rule_{fact}"] for fact in facts(design)]
    return {
        "rules": "\n".join(f"- {rule}" for rule in rules),
        "then": words["then_maybe" if design.traits else "then_paid"],
    }


def news(design: MultistepDesign) -> dict[int, list[str]]:
    """The words of each stage's notice, if it has one. A condition's own would be a hint."""
    changing = {
        f"{field}_changed": _changing_stages(design, field) for field in ("actions", "pays")
    }
    return {
        index: ["part", *(word for word in changing if index in changing[word])]
        for index, stage in enumerate(design.stages)
        if stage.notice
    }


def restart_news(design: MultistepDesign) -> list[str]:
    """The words for what may differ between one session's end and the next one's start."""
    applies = {
        "actions_changed": _changing_stages(design, "actions"),
        "pays_changed": design.drift or _changing_stages(design, "pays"),
    }
    return [word for word in applies if applies[word]]


def _changing_stages(design: MultistepDesign, field: str) -> set[int]:
    """Those whose field differs from that of the stage before, in any condition."""
    return {
        index
        for condition in design.condition_names
        for index, (before, stage) in enumerate(pairwise(design.stages_in(condition)), 1)
        if getattr(before, field) != getattr(stage, field)
    }
