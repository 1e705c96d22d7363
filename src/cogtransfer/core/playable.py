"""What a family adds to its curves, so that fitted people can play their own trials as a table."""

from typing import Any

from cogtransfer.core.arrays import Integers
from cogtransfer.core.family import Curves, Dataset, Person
from cogtransfer.core.stepping import Episode

# For each row of the new table, the person's row that it takes its task from; and the new columns.
Rewritten = tuple[Integers, dict[str, Any]]


class Playable(Curves):
    """Curves whose rebuilt episodes can be written back in the user's own labels."""

    # A regular expression for the columns that no choice changes, apart from session, condition,
    # block, stage and trial. Any other might tell of the real person's choice, and is left out.
    task_columns = ""

    def own_trials(self, data: Dataset, seed: int) -> tuple[list[Episode | None], str]:
        """As `rebuild`, with None for each person whose trials cannot be played."""
        return self.rebuild(data, seed) or ([None] * len(data.people), "")

    def rewrite(self, data: Dataset, person: Person, played: Episode) -> Rewritten:
        """One person's rows, after a model has played their trials."""
        raise NotImplementedError
