"""Tell whether a column gives away the choice that a model is to predict, or its outcome."""

import re

import polars as pl

from cogtransfer.core.arrays import Integers
from cogtransfer.core.dataset import Dataset
from cogtransfer.core.inputs import is_off_limits

# What `replay`, the server and many labs call columns that follow from the choice.
CHOSEN_COLUMNS = (
    r"chosen(_\w+)?|p_choice|log_likelihood|prediction_error|shown_symbol"
    r"|(is_?)?(acc|accuracy|accurate|correct|won|rewarded)"
)
SHOWN_COLUMNS = r"option\d+_\w+|cue_\w+|available|n_options|context"
PLACE_COLUMNS = ("participant", "session", "block", "stage")  # what is best can differ by these
BEYOND_LUCK = 20.0  # log units: an unrelated column agrees so well about twice in a billion


def gives_away(data: Dataset, rows: Integers, column: str, cells: pl.Series) -> bool:
    """By its name, or by how its `cells`, in these rows, go with the choice or the reward."""
    family, table = data.family, data.with_stages.take(rows)
    if is_off_limits(column, family.own_columns(table)) or re.fullmatch(CHOSEN_COLUMNS, column):
        return True
    if column in ("stage", "block", "trial", "condition") or column.startswith("cue_"):
        return False
    responses = family.table_check.responses(data)
    if family.rule.has_steps:  # the reward is in a trial's last row
        responses = responses.with_columns(pl.col("^reward$").backward_fill())
    responses = responses[rows]
    if any(_is_copy(cells, response) for response in (*responses, table.labels("correct"))):
        return True
    shown = [name for name in table.frame.columns if re.fullmatch(SHOWN_COLUMNS, name)]
    place = [*PLACE_COLUMNS]
    trials = pl.DataFrame({name: table.labels(name) for name in shown + place} | {"cell": cells})
    if any(_follows(trials, keys, []) for keys in (shown, place, shown + place) if keys):
        return False  # it is settled before the choice
    for response in responses:
        known = trials.with_columns(response=response).drop_nulls(["cell", "response"])
        if response.name == "reward" and len(known):
            reward = pl.col("response")
            levels = known.group_by("cell").agg(low=reward.min(), high=reward.max()).sort("low")
            if levels["low"][-1] < levels["high"].sort()[0]:
                continue  # like a stake, each level has better and worse outcomes
            is_cut = (levels["high"] < levels["low"].shift(-1)).all()  # as reward > 0 is
            if is_cut and _follows(known.with_columns(response="cell"), ["response"], []):
                return True
        if any(_follows(known, ["response"], given) for given in ([], shown, shown + place)):
            return True
    return False


def _is_copy(cells: pl.Series, response: pl.Series) -> bool:
    """Whether the response can be read off the cells."""
    pairs = pl.DataFrame({"cell": cells, "response": response}).drop_nulls()
    if pairs["response"].n_unique() < 2:
        return False
    repeats = 2 * pairs["cell"].n_unique() < len(pairs)
    if repeats and pairs.n_unique() == pairs["cell"].n_unique():
        return True
    is_numbers = all(kind.is_numeric() for kind in pairs.dtypes)
    return is_numbers and abs(pairs.select(pl.corr("cell", "response")).item()) > 0.999


def _follows(trials: pl.DataFrame, keys: list[str], given: list[str]) -> bool:
    """Whether the cell is a function of `keys` and `given`, which `given` and luck do not explain.

    Each repeat of a combination would agree by luck as often as its cell comes under `given`.
    """
    trials, combination = trials.drop_nulls("cell"), [*given, *keys]
    if trials.select(*combination, "cell").n_unique() != trials.select(combination).n_unique():
        return False
    share = pl.len().over(*given, "cell") / (pl.len().over(given) if given else pl.len())
    is_repeat = ~pl.struct(combination).is_first_distinct()
    return bool(trials.select(-share.log().filter(is_repeat).sum()).item() > BEYOND_LUCK)
