"""The two papers: their designs, their published figures and their reproductions."""

from dataclasses import dataclass

import polars as pl

from cogtransfer.core.dataset import Dataset
from cogtransfer.core.errors import InputError

AUTHORS = {"generalization": "Franklin & Frank", "transfer": "Malloy et al."}
FEWEST_AGENTS = {"generalization": 115, "transfer": 3}  # 115 is the largest batch of human size


@dataclass
class Reproduction:
    """What the reproduction of a paper found. Each paper adds what its report needs."""

    findings: list[str]  # two or three headlines, and each claim as a `Detail`
    methods: dict[str, str]
    warnings: list[str]
    tables: dict[str, pl.DataFrame]
    claims: pl.DataFrame


def require_stages(people: Dataset) -> Dataset:
    """The same data, if Malloy et al.'s comparison of models can use them."""
    if people.family.name != "bandit" or len(people.stages) < 2:
        raise InputError(
            f"{people.table.source}: --data needs a bandit table with several stages. For others, "
            "use `fit --holdout block`."
        )
    return people


def warn_of_few_agents(agents: int, usual: int) -> list[str]:
    if agents >= usual:
        return []
    return [
        f"With {agents:,} agents in place of {usual:,}, a verdict can turn on simulation noise. "
        "Leave out --participants before quoting one."
    ]
