"""Numbers for the features, or the cues, that a design file names."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from cogtransfer.bandit.task import NOT_SHOWN
from cogtransfer.core.arrays import Integers
from cogtransfer.core.errors import InputError, require_known


class LabelIndex:
    """The labels of all dimensions, numbered in a row. `kind` is "feature" or "cue"."""

    def __init__(self, kind: str, dimensions: Mapping[str, Sequence[str]]) -> None:
        self.kind, self.dimensions = kind, list(dimensions)
        self.labels = [label for labels in dimensions.values() for label in labels]
        sizes = [len(labels) for labels in dimensions.values()]
        self.first = np.cumsum([0, *sizes])  # [dimension + 1]: the number of its first label
        self.dimension_of = np.repeat(np.arange(len(sizes)), sizes)  # [label]
        # A label that two dimensions share is written with its dimension, as in color:red.
        full = [f"{name}:{label}" for name, labels in dimensions.items() for label in labels]
        counts = Counter(self.labels)
        self.names = [
            label if counts[label] == 1 else full_name
            for label, full_name in zip(self.labels, full, strict=True)
        ]
        self._numbers = {name: i for names in (self.names, full) for i, name in enumerate(names)}

    def find(self, where: str, names: Sequence[str]) -> list[int]:
        """The numbers of these names. `where` begins the message for one that is unknown."""
        unknown = [name for name in names if name not in self._numbers]
        require_known(where, self.kind, unknown, self.names)
        return [self._numbers[name] for name in names]

    def by_dimension(self, where: str, names: Sequence[str]) -> Integers:
        """[dimension]: the number of the label that is named, or NOT_SHOWN."""
        numbers, named = self.find(where, names), np.full(len(self.dimensions), NOT_SHOWN)
        named[self.dimension_of[numbers]] = numbers
        if (named != NOT_SHOWN).sum() < len(numbers):
            raise InputError(f"{where}: of {', '.join(names)}, name one {self.kind} a dimension.")
        return named.astype(np.int32)
