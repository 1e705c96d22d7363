"""The multi-step table, read into episodes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from cogtransfer.multistep.table.outcomes import read_outcomes
from cogtransfer.multistep.table.positions import read_positions
from cogtransfer.multistep.table.steps import ENOUGH, PLACE, read_steps
from cogtransfer.multistep.task import (
    HIDDEN_OUTCOMES,
    MOST_ENTRIES,
    MOST_PRICE_SETS,
    UNKNOWN,
    UNKNOWN_POSITIONS,
    Episode,
    new_episode,
)
from cogtransfer.plugin import (
    Dataset,
    Detail,
    Doubt,
    Flags,
    Floats,
    Integers,
    Person,
    Table,
    in_order,
    make_dataset,
    missing_codes,
    reward_range,
    reward_scale,
    within_limit,
)

COLUMNS = "participant", "block", "trial", "step", "state", "choice", "next_state", "reward"
OPTIONAL = "position", "n_options", "outcomes_shown"
OTHER_COLUMNS = "|".join([*OPTIONAL, r"(feature|weight)_\w+"])
CHOSEN_COLUMNS = r"position|next_state|feature_\w+"
RARE = 200  # an action is in doubt below 1 in this many of a state's choices
COPIES = 10  # steps that all repeat the next one's reward, before that is in doubt
BLOCKS = Detail(
    "Models learn on from block to block. If each block is a new problem, make it a session."
)


def read(table: Table) -> Dataset[Episode]:
    table.require(COLUMNS)
    table, block = in_order(table, "step")
    rows, states, n_options, notes = read_steps(table)
    names = "condition", "trial", "state", "next_state", "starts_trial"
    condition, trial, state, reached, starts = (rows[name].to_numpy() for name in names)
    choice = rows["choice"].fill_null(0).to_numpy() - 1
    is_end = (choice >= 0) & (n_options[condition, reached] == 0)
    outcomes = read_outcomes(table, rows, is_end)
    positions = read_positions(table, rows, n_options[condition, state])
    n_actions, follows_miss = int(n_options.max()), _follows_miss(table, starts, choice >= 0)

    def episode_of(kept: Integers) -> Episode:
        first, own_trial = kept[starts[kept]], np.cumsum(starts[kept]) - 1
        who = f"{table.source}: a participant"
        size = len(first) * len(states) * max(n_actions, len(outcomes.features))
        within_limit(who, "trials × states × actions or features", size, MOST_ENTRIES)
        orders = np.full((len(first), len(states), n_actions), UNKNOWN, np.int8)
        if positions is not None:
            orders[own_trial, state[kept]] = positions[kept]
        episode = new_episode(
            n_options=n_options[np.unique(condition[kept])].max(axis=0, initial=0),
            has_features=bool(outcomes.features),
            start=state[first],
            stage=[],
            prices=outcomes.prices[first],
            is_shown=outcomes.is_shown[first],
            positions=orders,
        )
        within_limit(who, "sets of prices", episode.n_price_sets, MOST_PRICE_SETS)
        return episode._replace(
            follows_miss=follows_miss[first],
            trial=own_trial.astype(np.int64),
            state=state[kept].astype(np.int64),
            choice=choice[kept],
            next_state=reached[kept].astype(np.int64),
            found=outcomes.found[kept],
            is_last=np.diff(own_trial, append=len(first)) > 0,
            n_rows=np.array([len(kept)]),
        )

    labels = {
        "state": states,
        "action": [str(action + 1) for action in range(n_actions)],
        "feature": outcomes.features or ["reward"],
    }
    reward = pl.Series(np.where(choice >= 0, outcomes.reward, np.nan), nan_to_null=True)
    data = make_dataset("multistep", table, block, rows["choice"], reward, episode_of, labels)
    # The scale is that of whole trials. A reward that was hidden must not reach a model's priors.
    totals = _totals(trial, reward.fill_null(0).to_numpy(), is_end & outcomes.is_shown)
    scale, outliers = reward_scale(table, totals)
    traits = {
        HIDDEN_OUTCOMES: not outcomes.is_shown[choice >= 0].all(),
        UNKNOWN_POSITIONS: positions is None,
    }
    is_cut = (choice >= 0) & ~is_end & np.append(starts[1:], True)
    notes += [*_cut_trials(table, is_cut), *outliers, *table.misspellings(OPTIONAL)]
    visits = pl.DataFrame([table.text("participant"), *map(table.labels, ("session", "block"))])
    if visits.n_unique() > visits.drop("block").n_unique():
        notes.append(BLOCKS)
    return replace(
        data,
        people=[*map(_with_stages, data.people)],
        labels={**labels, "stage": data.stages},
        notes=[*data.notes, *notes],
        traits=frozenset(name for name in traits if traits[name]),
        reward_unit=scale.unit,
        has_two_rewards=scale.is_binary,
        reward_range=reward_range(totals),
    )


def _totals(trial: Integers, reward: Floats, is_counted: Flags) -> Floats:
    """Each trial's total in the rows that are counted, and NaN in the others."""
    return np.where(is_counted, np.bincount(trial, reward)[trial], np.nan)


def _follows_miss(table: Table, starts: Flags, is_answered: Flags) -> Flags:
    """In each trial's first row: the trial before had no choice, or its number was skipped."""
    rise = table.integers("trial").filter(starts).diff()
    is_gap = rise > (rise.filter(rise > 0).mode().min() or 1)
    follows_miss = np.zeros_like(starts)
    follows_miss[starts] = is_gap.fill_null(False).to_numpy() | ~np.roll(is_answered[starts], 1)
    return follows_miss


def _with_stages(person: Person[Episode]) -> Person[Episode]:
    stage = person.stage[person.answered][person.episode.is_last]
    return person._replace(episode=person.episode._replace(stage=stage.astype(np.int64)))


def _cut_trials(table: Table, is_cut: Flags) -> list[str]:
    if not is_cut.any():
        return []
    return [
        f"{table.place(np.sort(table.lines[is_cut]))}: the trial stops at a state that has "
        "actions, so its next step counts as missed. If it was over, give it an end state."
    ]


def doubts(data: Dataset[Episode]) -> Iterator[Doubt]:
    if (is_code := missing_codes(data.frame["reward"].to_numpy())).any():
        problem = "this looks like a code for a missing value. Empty that row's choice and reward."
        yield Doubt(is_code, problem, "reward")
    yield from _copied_rewards(data)
    if not data.table.integers("n_options").count():
        yield from _rare_actions(data)


def _copied_rewards(data: Dataset[Episode]) -> Iterator[Doubt]:
    """Stacking a table with one row for each trial easily puts its reward on every step."""
    reward = data.frame["reward"]
    rows = pl.DataFrame([reward, data.table.labels("next_state")])
    goes_on = pl.Series(np.append(data.answered[1:] & ~data.starts_trial[1:], False))
    on_the_way = rows.filter(goes_on)
    varies = on_the_way.n_unique() > on_the_way["next_state"].n_unique()
    if varies and len(on_the_way) >= COPIES and (reward == reward.shift(-1)).filter(goes_on).all():
        yield Doubt(
            (goes_on & (reward != 0)).to_numpy(),
            "all of a trial's steps have the same reward, so it would be counted at each. Keep it "
            "only on the step that paid it.",
            "reward",
        )


def _rare_actions(data: Dataset[Episode]) -> Iterator[Doubt]:
    """An action that did not exist, such as a code for a miss, would lower chance."""
    rows = pl.DataFrame([data.frame["choice"], *map(data.table.labels, PLACE)])
    choice = pl.col("choice")
    highest, total = choice.max().over("state"), choice.count().over(PLACE)
    for action in range(1, data.n_actions + 1):
        is_rare = (RARE * (choice == action).sum().over(PLACE) < total) & (total >= ENOUGH)
        is_beyond = (is_rare & (action <= highest)).any().over("state") & (choice >= action)
        yield Doubt(
            rows.select(is_beyond.fill_null(False)).to_series().to_numpy(),
            f"hardly anyone chose action {action} in this state, in some condition, so it may not "
            "exist. Number each state's actions from 1, and empty any row that marks a miss. If it "
            "does exist, add a column n_options.",
            "choice",
        )
