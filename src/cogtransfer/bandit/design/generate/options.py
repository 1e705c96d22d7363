"""Which features the options of one trial have."""

from cogtransfer.core.arrays import Flags, Integers
from cogtransfer.core.seeds import Stream, shuffle


def place_listed_options(listed: Integers, listed_at: Integers, features: Integers) -> None:
    """Copy a display's options to `features`. `listed_at` has the listed option at each place."""
    for option in range(features.shape[0]):
        for dimension in range(features.shape[1]):
            features[option, dimension] = listed[listed_at[option], dimension]


def draw_options(
    in_play: Flags, first_feature: Integers, deck: Integers, stream: Stream, features: Integers
) -> None:
    """Shuffle each dimension's part of the `deck`, and give each option a feature in play."""
    n_options, n_dimensions = features.shape
    for dimension in range(n_dimensions):
        first, end = first_feature[dimension], first_feature[dimension + 1]
        if not _any_in_play(in_play, first, end):  # a later stage adds it
            continue
        shuffle(stream, deck[first:end])
        option = 0
        for place in range(first, end):
            if option < n_options and in_play[deck[place]]:
                features[option, dimension] = deck[place]
                option += 1


def _any_in_play(in_play: Flags, first: int, end: int) -> bool:
    found = False
    for feature in range(first, end):
        found |= in_play[feature]
    return found
