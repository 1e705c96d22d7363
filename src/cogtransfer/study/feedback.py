"""Which outcomes were shown, and whether a model is written for that."""

import numpy as np

from cogtransfer.core.arrays import Integers
from cogtransfer.core.errors import InputError, require_known
from cogtransfer.core.model import OUTCOMES_SHOWN, Model
from cogtransfer.core.people import codes
from cogtransfer.core.table import Table

REMEDIES = {
    "all": "Let learn read trial.outcomes, or ignore them",
    "none": "Make learn skip its update when the reward is NaN",
}


def read_shown(table: Table) -> Integers:
    """Each row's `outcomes_shown`, as an index into chosen, all and none."""
    if "outcomes_shown" not in table:
        return np.zeros(len(table.frame), np.int32)
    cells = table.text("outcomes_shown").str.to_lowercase().fill_null(OUTCOMES_SHOWN[0])
    problem = "outcomes_shown must be chosen, all or none."
    table.refuse(~cells.is_in(OUTCOMES_SHOWN), problem, "outcomes_shown")
    return codes(cells, OUTCOMES_SHOWN)


def require_feedback(model: Model, traits: frozenset[str]) -> None:
    """Refuse a model that is not written for the kinds of `outcomes_shown` among the traits."""
    require_known(f"Model '{model.name}'", "outcomes_shown", model.outcomes_shown, OUTCOMES_SHOWN)
    if unsupported := [
        kind for kind in REMEDIES if kind in traits and kind not in model.outcomes_shown
    ]:
        kinds = [kind for kind in OUTCOMES_SHOWN if kind in (*model.outcomes_shown, *unsupported)]
        remedies = ". ".join(REMEDIES[kind] for kind in unsupported)
        raise InputError(
            f"Model '{model.name}' does not say how it treats trials with outcomes_shown "
            f"{' or '.join(unsupported)}. {remedies}. Then add "
            f"outcomes_shown={kinds} to its Model."
        )
