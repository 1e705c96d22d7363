"""The fixed pairs in which a table's options come."""

import numpy as np
import polars as pl

from cogtransfer.bandit.task import FREE, PAIRS, Episode
from cogtransfer.core.dataset import Dataset

MOST_PAIRS = 50  # more could not be read in a figure


def pairs(data: Dataset[Episode]) -> pl.DataFrame | None:
    """A choice that was forced, or was among more than two options, has no pair."""
    if PAIRS not in data.traits:
        return None
    features, available, forced, choice = map(
        data.joined, ("features", "available", "forced", "choice")
    )
    offered = np.ma.masked_array(features[:, :, 0], ~available)
    first = offered.argmin(axis=1)
    labels = pl.Series(data.labels["feature"]).str.strip_prefix(f"{data.labels['dimension'][0]}_")
    lower, higher = (labels.gather(feature.data) for feature in (offered.min(1), offered.max(1)))
    is_pair = pl.Series((available.sum(axis=1) == 2) & (forced == FREE)) & (lower != higher)
    names = (lower + " over " + higher).set(~is_pair, None)
    table = pl.DataFrame({"pair": names, "first": first, "is_taken": choice == first})
    return table if 0 < names.drop_nulls().n_unique() <= MOST_PAIRS else None
