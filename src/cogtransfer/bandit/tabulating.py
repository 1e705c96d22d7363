"""Played bandit sessions as a table, one row a trial."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from cogtransfer.bandit.task import Session

if TYPE_CHECKING:
    from cogtransfer.bandit.design import BanditDesign


def tabulate(
    design: "BanditDesign", names: Sequence[str], condition: str, played: Sequence[Session]
) -> pl.DataFrame:
    def joined(field: str) -> Any:
        return np.concatenate([getattr(session, field) for session in played])

    person = np.repeat(np.arange(len(played)), [len(session.block) for session in played])
    features, choice, block = joined("features"), joined("choice"), joined("block")
    expected, outcomes = joined("expected"), joined("outcomes")
    row = np.arange(len(person))
    starts_block = (joined("position") == 0) & (joined("stage") == 0)
    # NOT_SHOWN is −1, which unsigned is huge, and so picks the null at the end.
    labels = pl.Series([*(label for each in design.dimensions.values() for label in each), None])
    places = features.transpose(1, 2, 0).astype(np.uint32, order="C")
    places = np.minimum(places, len(labels) - 1)
    return pl.DataFrame(
        {
            "participant": pl.Series(names, dtype=pl.String).gather(person),
            "condition": pl.repeat(condition or None, len(row), dtype=pl.String, eager=True),
            "block": block + 1,
            "stage": pl.Series(design.stage_names).gather(joined("stage")),
            "trial": row - np.maximum.accumulate(row * starts_block) + 1,
            **{
                f"option{option + 1}_{dimension}": labels.gather(places[option, index])
                for option in range(design.options)
                for index, dimension in enumerate(design.dimensions)
            },
            "choice": choice + 1,
            "reward": joined("reward"),
            "expected_reward": expected[row, choice],
            "chance_reward": expected @ np.ones(design.options) / design.options,
            **{f"outcome{option + 1}": outcomes[:, option] for option in range(design.options)},
        }
    )
