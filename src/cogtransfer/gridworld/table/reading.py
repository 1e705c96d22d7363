"""The grid world's table, one row a key press: read into episodes."""

import numpy as np
import polars as pl

from cogtransfer.core.arrays import Flags, Integers
from cogtransfer.core.dataset import Dataset, Person
from cogtransfer.core.errors import InputError
from cogtransfer.core.jit.compiling import kernel
from cogtransfer.core.people import (
    codes,
    count_returners,
    identify,
    natural_order,
    refuse_two_spellings,
    session_keys,
    sort_rows,
    split_people,
)
from cogtransfer.core.table import Table, within_limit
from cogtransfer.gridworld.grid import MOVES, measure_distances
from cogtransfer.gridworld.table.paths import Paths, read_paths
from cogtransfer.gridworld.task import (
    MOST_CONTEXTS,
    MOST_DISTANCES,
    MOST_KEYS,
    NO_GOAL,
    PAPER_KEYS,
    Episode,
    blank_episode,
)

COLUMNS = ("participant", "trial", "context", "x", "y", "key", "move", "goal", "reward")
OPTIONAL = ("condition", "stage", "block", "press", "walls", "width", "height", "keys")
MOST_TABLE_DISTANCES = 1_000_000_000  # each is kept, in two bytes
BLOCKS = 5  # a table without blocks is cut into this many runs of trials


def read(table: Table) -> Dataset[Episode]:
    table.require(COLUMNS)
    table, starts = _in_order(table)
    frame = identify(table).with_columns(
        table.integers("trial"),
        table.labels("context", required=True),
        table.labels("key", required=True).str.to_lowercase(),
        table.text("move", required=True).str.to_lowercase(),
        table.numbers("reward"),
    )
    refuse_two_spellings(table, "context", [frame["context"]])
    table.refuse(~frame["move"].is_in(MOVES), f"a move is one of {', '.join(MOVES)}.", "move")
    stage = _stages(table, frame["context"])
    for column in (frame["context"], stage):
        changed = (column != column.shift()) & pl.Series(~starts)
        problem = f"the {column.name} changes within a trial. Check the trial numbers."
        table.refuse(changed, problem, column.name)
    move = codes(frame["move"], MOVES).astype(np.int8)
    paths = read_paths(table, starts, move)
    won = _wins(table, frame["reward"], paths.reached != NO_GOAL)
    keys, contexts = _keys(table, frame["key"]), natural_order(frame["context"])
    # In the order that people usually meet them, whoever comes first.
    places = frame.select(stage, place=pl.Series(starts).cum_sum())
    places = places.with_columns(pl.col("place") - pl.min("place").over(frame["participant"]))
    stages = places.group_by("stage").mean().sort("place", "stage")["stage"].to_list()
    columns = {
        "key": codes(frame["key"], keys).astype(np.int8),
        "move": move,
        "context": codes(frame["context"], contexts),
        "stage": codes(stage, stages),
        "rewarded": np.where(won, paths.reached, NO_GOAL).astype(np.int32),
    }
    if "block" in table:
        runs = frame.select(pl.struct(table.labels("session"), table.integers("block")).rle_id())
        columns["block"] = runs.to_series().to_numpy()
    size = int(starts.sum()) * len(paths.goals) * paths.layouts.shape[1]
    within_limit(table.source, "trials × goals × cells", size, MOST_TABLE_DISTANCES)
    people = []
    for name, condition, rows in split_people(table, frame):
        person_columns = {field: values[rows] for field, values in columns.items()}
        person = _person(table, name, condition, person_columns, paths, rows, len(keys))
        # An agent numbers the contexts in the order in which this person met them.
        met = [contexts[label] for label in person.episode.label]
        people.append(person._replace(labels={"context": met, "partition": met}))
    frame = frame.with_columns(
        stage=stage, goal=pl.Series([*paths.goals, None]).gather(paths.reached)
    )
    labels = {"goal": paths.goals, "key": keys, "context": contexts}
    notes = table.misspellings(OPTIONAL) + paths.notes + _gaps(table, frame)
    return Dataset("gridworld", table, frame, people, stages, labels, notes=notes)


def responses(data: Dataset[Episode]) -> pl.DataFrame:
    """The key of each press, and on a trial's last press its reward, which is 0 for a timeout."""
    lasts = data.joined("presses").cumsum() - 1
    is_last = pl.int_range(pl.len()).is_in(lasts)
    return data.frame.select(
        choice="key", reward=pl.when(is_last).then(pl.col("reward").fill_null(0))
    )


def _in_order(table: Table) -> tuple[Table, Flags]:
    """The sorted table, and which of its rows start a trial."""
    keys = _keys_of_trials(table)
    names = ["session", "trial"]
    if "block" in keys.columns and keys.n_unique() > keys.drop("block").n_unique():
        names.insert(1, "block")  # trials are numbered anew in each block
    within = [keys[name].to_numpy() for name in names]
    trial = pl.struct("participant", *names)
    if "press" in table:
        problem = "duplicate press: these rows have the same participant, trial and press."
        press = table.integers("press", required=True).to_numpy()
        table, _ = sort_rows(table, *within, press, duplicate=problem)
    else:
        # Presses that go nowhere could trade places unseen, so any sign of sorting is refused.
        resumed = trial.ne_missing(trial.shift()) & ~trial.is_first_distinct()
        table.refuse(
            keys.select(resumed.over("participant")).to_series(),
            "this trial's rows are not together, so the order of its presses is unknown. Put the "
            "rows back in the order played, or number the presses in a column 'press'.",
            "trial",
        )
        table, _ = sort_rows(table, *within)
    return table, _keys_of_trials(table).select(trial.is_first_distinct()).to_series().to_numpy()


def _keys_of_trials(table: Table) -> pl.DataFrame:
    numbers = [table.integers(name, required=True) for name in ("block", "trial") if name in table]
    session = pl.Series("session", session_keys(table))
    return pl.DataFrame([table.text("participant", required=True), session, *numbers])


def _gaps(table: Table, frame: pl.DataFrame) -> list[str]:
    """Notes on what an agent cannot know, or knows although the person may have forgotten."""
    notes = []
    rise = frame.select(pl.col("trial").diff().over("participant")).to_series()
    if (rise == 1).any() and (skips := (rise > 1).fill_null(False).to_numpy()).any():
        notes.append(
            f"{table.place(np.sort(table.lines[skips]))}: trial numbers skip. Agents learn "
            "nothing from a trial that has no rows, and it is not counted as a visit."
        )
    if returners := count_returners(table):
        notes.append(
            f"{returners:,} participants have several sessions. Grid-world agents carry what they "
            "learned from one to the next; give each an id of its own to fit them apart."
        )
    return notes


def _wins(table: Table, reward: pl.Series, at_goal: Flags) -> Flags:
    usual = reward.filter(reward > 0).mode().max() or 1
    table.refuse(
        reward.is_null().to_numpy() & at_goal, "a goal with no reward. Write 0 for none.", "goal"
    )
    table.refuse(
        (reward.fill_null(0) != 0).to_numpy() & ~at_goal,
        "a reward with no goal. Only the press that reaches a goal can be rewarded.",
        "reward",
    )
    table.refuse(
        (reward != 0) & (reward != usual) | (reward < 0),
        "grid-world rewards are 0 or one positive amount. Recode them to 0 and 1.",
        "reward",
    )
    return (reward.fill_null(0) > 0).to_numpy()


def _keys(table: Table, pressed: pl.Series) -> list[str]:
    """The keys on offer, which set the level of chance whether or not anyone pressed them."""
    stated = table.text("keys").drop_nulls().unique()
    if len(stated) > 1:
        raise InputError(f"{table.source}: keys must be the same in every row.")
    keys = list(dict.fromkeys(stated[0].lower().split() if len(stated) else PAPER_KEYS))
    within_limit(table.source, "keys", len(keys), MOST_KEYS)
    table.refuse(
        ~pressed.is_in(keys),
        f"the keys are {' '.join(keys)}. For others, list all that were on offer in a column "
        "'keys', with spaces between.",
        "key",
    )
    return keys


def _stages(table: Table, context: pl.Series) -> pl.Series:
    stage = table.labels("stage")
    if stage.null_count() < len(stage):
        refuse_two_spellings(table, "stage", [stage])
        return table.labels("stage", required=True)
    prefix = context.str.to_lowercase().str.extract(r"^(train|test)")
    return prefix.fill_null("task").alias("stage")


def _person(
    table: Table,
    name: str,
    condition: str,
    columns: dict[str, Integers],
    paths: Paths,
    rows: slice,
    n_keys: int,
) -> Person[Episode]:
    firsts = np.flatnonzero(paths.starts[rows])
    presses = np.diff(firsts, append=len(columns["key"])).astype(np.int32)
    lasts = firsts + presses - 1
    labels, met = np.unique(columns["context"][firsts], return_index=True)
    label = labels[np.argsort(met)]
    goal_cells, blocked = paths.goal_cells[rows][firsts], paths.layouts[paths.layout[rows][firsts]]
    if len(label) > MOST_CONTEXTS or goal_cells.size * blocked.shape[1] > MOST_DISTANCES:
        raise InputError(
            f"{table.source}: participant {name} has {len(label)} contexts in {len(firsts):,} "
            f"trials. The limits are {MOST_CONTEXTS} contexts, and {MOST_DISTANCES:,} for trials "
            "× goals × cells."
        )
    episode = blank_episode()._replace(
        context=np.argsort(label)[np.searchsorted(labels, columns["context"][firsts])].astype(
            np.int32
        ),
        start=paths.cell[rows][firsts].astype(np.int32),
        goal_cells=goal_cells,
        rewarded=columns["rewarded"][lasts],
        blocked=blocked,
        distance=_distances(blocked, paths.width, goal_cells),
        label=label,
        presses=presses,
        reached=paths.reached[rows][lasts],
        key=columns["key"],
        move=columns["move"],
        cell=paths.cell[rows],
        inputs=np.empty((len(firsts), 0)),
        session_ends=np.array([len(firsts)]),
        width=paths.width,
        n_actions=n_keys,
    )
    runs = np.repeat(np.arange(len(firsts)) * BLOCKS // len(firsts), presses)
    block = columns.get("block", runs)
    block = np.cumsum(np.diff(block, prepend=block[0]) != 0)
    return Person(name, condition, episode, np.ones(len(block), np.bool_), block, columns["stage"])


@kernel
def _distances(blocked: Integers, width: int, goal_cells: Integers) -> Integers:
    n_trials, n_cells = blocked.shape
    distance = np.empty((n_trials, goal_cells.shape[1], n_cells), np.int16)
    queue = np.empty(n_cells + 1, np.int64)
    for trial in range(n_trials):
        measure_distances(blocked[trial], width, goal_cells[trial], distance[trial], queue)
    return distance
