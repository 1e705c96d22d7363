"""People's own trials, with what they did not try filled in, for models to play."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from cogtransfer.multistep.analysis.transitions import Transitions, estimate_transitions
from cogtransfer.multistep.analysis.walks import Walks, walks_of
from cogtransfer.multistep.table.writing import choice_columns
from cogtransfer.multistep.task import UNKNOWN, UNKNOWN_POSITIONS, Episode, unplayed
from cogtransfer.plugin import Dataset, Integers, Person, Playable

NEAREST = 5  # visits. Fewer would repeat one outcome, and more would blur a drift
METHOD = (
    "Models played each person's own starts and prices, without the trials whose first choice was "
    "missed. Where a model acted or arrived as the person did on that trial, it got what they got. "
    "Other transitions were drawn at the chances estimated from the table. Other payoffs were "
    f"drawn from the person's {NEAREST} nearest visits to that state in that stage, or else from "
    "their other stages or from other people."
)


class OwnTrials:
    """Its arrays go by everyone's trials, end to end."""

    def __init__(
        self, data: Dataset[Episode], walks: Walks, transitions: dict[int, Transitions]
    ) -> None:
        self.data, self.walks, self.transitions = data, walks, transitions
        self.n_states = len(data.labels["state"])
        # A last row, which UNKNOWN picks, stands for a state that nobody reached.
        self.found = np.vstack([walks.found, np.zeros(walks.found.shape[1])])
        self.payoff_rows = self._similar_rows(walks.next_state, ~np.isnan(walks.found).any(axis=1))
        self.position_rows = self._similar_rows(walks.state, np.ones(len(walks.state), np.bool_))
        seen = data.joined("positions")[walks.trial, walks.state]
        self.orders = np.vstack([seen, np.arange(data.n_actions)])

    def _similar_rows(self, state: Integers, is_usable: Any) -> Integers:
        """[trial, state, NEAREST]: rows that tell what a visit would be like on that trial."""
        walks, random = self.walks, np.random.default_rng(0)
        conditions = [person.condition for person in self.data.people]
        session, stage, condition = walks.session, walks.stage, np.array(conditions)[walks.person]
        trials = pl.DataFrame({"session": session, "stage": stage, "condition": condition})
        rows = trials[walks.trial].with_columns(state=state).with_row_index().filter(is_usable)
        # The sources of rows, the likest first.
        keys = [["session", "stage"], ["condition", "stage"], ["session"], ["condition"], []]
        sources = [dict(_groups(rows, [*names, "state"])) for names in keys]
        is_steady = self._is_steady(rows)
        similar = np.full((len(trials), self.n_states, NEAREST), UNKNOWN, np.int32)
        for key, at in _groups(trials.with_row_index(), trials.columns):
            labels = dict(zip(trials.columns, key, strict=True))
            for visited in range(self.n_states):
                own, others, own_elsewhere, *rest = (
                    source.get((*map(labels.get, names), visited), at[:0])
                    for names, source in zip(keys, sources, strict=True)
                )
                fallbacks = (own_elsewhere, others) if is_steady else (others, own_elsewhere)
                if len(own):
                    similar[at, visited] = own[_nearest(walks.trial[own], at)]
                elif pools := [pool for pool in (*fallbacks, *rest) if len(pool)]:
                    similar[at, visited] = random.choice(pools[0], (len(at), NEAREST))
        used = rows["index"].to_numpy()
        similar[walks.trial[used], state[used]] = used[:, None]
        return similar

    def _is_steady(self, rows: pl.DataFrame) -> bool:
        """Whether each state always held the same for each person, whatever the stage."""
        index = rows["index"].to_numpy()
        visits = pl.DataFrame(self.walks.found[index], orient="row").with_columns(
            rows["session"], reached=self.walks.next_state[index]
        )
        return visits.n_unique() == visits.n_unique(["session", "reached"])

    def draw(self, seed: int) -> list[Episode]:
        data, random = self.data, np.random.default_rng(seed)
        holds = self.found[_pick(self.payoff_rows, random)]
        positions = self.orders[_pick(self.position_rows, random)]
        if UNKNOWN_POSITIONS in data.traits:
            positions.fill(UNKNOWN)
        has_transitions = np.isin(np.arange(self.n_states), list(self.transitions))
        parts = zip(*map(data.split, (self._leads_to(random), holds, positions)), strict=True)
        return [
            unplayed(
                person.episode,
                n_options=person.episode.n_options * has_transitions,
                **dict(zip(("leads_to", "holds", "positions"), part, strict=True)),
            )
            for person, part in zip(data.people, parts, strict=True)
        ]

    def _leads_to(self, random: np.random.Generator) -> Integers:
        walks = self.walks
        leads_to = np.zeros((len(walks.start), self.n_states, self.data.n_actions), np.int8)
        for state, (next_states, chances) in self.transitions.items():
            passed = chances[walks.session, walks.stage].cumsum(axis=2)[..., :-1]
            place = (random.random((*passed.shape[:2], 1)) >= passed).sum(axis=2)
            leads_to[:, state, : place.shape[1]] = next_states[place]
        leads_to[walks.trial, walks.state, walks.choice] = walks.next_state
        return leads_to


def _groups(rows: pl.DataFrame, names: Sequence[str]) -> Iterator[tuple[tuple[Any, ...], Integers]]:
    for *key, index in rows.group_by(names, maintain_order=True).agg("index").iter_rows():
        yield tuple(key), np.array(index)


def _nearest(visits: Integers, trials: Integers) -> Integers:
    """[trial, NEAREST]: the places of the visits around each trial, some twice if they are few."""
    first = (np.searchsorted(visits, trials) - NEAREST // 2).clip(0, max(len(visits) - NEAREST, 0))
    return np.asarray((first[:, None] + np.arange(NEAREST)) % len(visits))


def _pick(rows: Integers, random: np.random.Generator) -> Integers:
    which = random.integers(NEAREST, size=(*rows.shape[:2], 1))
    return np.take_along_axis(rows, which, axis=2)[..., 0]


def own_trials(data: Dataset[Episode], seed: int) -> tuple[list[Episode | None], str]:
    walks = walks_of([person.episode for person in data.people])
    episodes = OwnTrials(data, walks, estimate_transitions(data.people, walks)).draw(seed)
    return [episode if len(episode.start) else None for episode in episodes], METHOD


def rewrite(
    data: Dataset[Episode], person: Person[Episode], played: Episode
) -> tuple[Integers, dict[str, Any]]:
    """For each of the model's steps, the person's first row of that trial, and its columns."""
    features = data.labels["feature"] if played.has_features else []
    columns = choice_columns(played, data.labels["state"], features)
    if "position" not in data.table or UNKNOWN_POSITIONS in data.traits:
        del columns["position"]
    first_rows = np.searchsorted(person.episode.trial, played.trial)
    return np.flatnonzero(person.answered)[first_rows], columns


PLAYABLE = Playable(own_trials, rewrite, "outcomes_shown", "They need a trial that was answered.")
