"""A step as Gymnasium shows it."""

from typing import Any

import numpy as np

from cogtransfer.multistep.design.design_file import MultistepDesign
from cogtransfer.multistep.task import Episode, Outcome, state_at
from cogtransfer.plugin import Place

LARGEST = 1e15  # of an amount in a design


def observation_space(design: MultistepDesign) -> Any:
    from gymnasium import spaces

    n_states = len(design.states)
    parts: dict[str, Any] = {
        "state": spaces.Discrete(n_states),
        "starts_trial": spaces.Discrete(2),
        "action_mask": spaces.MultiBinary(max(design.n_options)),
        "last_reached": spaces.Discrete(n_states + 1, start=-1),
    }
    if design.features:
        for name in ("prices", "last_features"):
            parts[name] = spaces.Box(-LARGEST, LARGEST, (len(design.features),), np.float64)
    return spaces.Dict(**parts)


def observation(
    design: MultistepDesign, episode: Episode, place: Place, outcome: Outcome | None
) -> dict[str, Any]:
    """No choice is made in an end state, so that is seen only as `last_reached`."""
    state = state_at(episode, place)
    parts = {
        "state": state,
        "starts_trial": int(place.step == 0),
        "action_mask": (np.arange(episode.n_actions) < episode.n_options[state]).astype(np.int8),
        "last_reached": int(outcome.next_state) if outcome else -1,
    }
    if design.features:
        parts["prices"] = episode.prices[place.trial].copy()
        parts["last_features"] = np.zeros(len(design.features))
        if outcome and episode.is_shown[episode.trial[place.row - 1]]:
            parts["last_features"] = outcome.features.copy()
    return parts
