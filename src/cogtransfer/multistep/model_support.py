"""What all multi-step models have in common, and which of them suit which trials."""

from cogtransfer.multistep.task import UNKNOWN_POSITIONS
from cogtransfer.plugin import InputError, Model, require_feedback

CONVENTIONS = """
On each step, the participant takes an action a in a state s, and arrives at s′. There they find the
features f, which pay r = w · f at the trial's prices w. In a task without features, f is the reward
and w is 1. A trial ends at a state with no actions, and later rewards in it are not discounted.
Where a table's end only marks that the trial is over, each action has an end state of its own.
softmax(x) is exp(x) / Σ exp(x), over the state's actions. P is found before the step's learning.

A model starts each session knowing no transition and no reward. It carries all that it learns
through blocks and stages, and is not told when they change. Every choice among two or more actions
is scored, even if a later step of its trial was missed. A miss ends its trial, and an update that
waits for the next choice is then not made. A trial that shows no outcomes teaches only where
actions lead. For a term, such as a habit, each step is a trial, the state is the cue whatever the
prices, and a whole session is one block.
"""


def adapt(model: Model, traits: frozenset[str]) -> Model:
    """Refuse a model that needs what these trials do not give."""
    require_feedback(model, traits)
    if UNKNOWN_POSITIONS in traits and "side" in [term.name for term in model.terms]:
        raise InputError(
            f"Model '{model.name}' needs to know where every action stood. The column position "
            "tells that only if it is filled in for every choice, and each state has two actions "
            "or keeps one order through a person's session. Leave out side."
        )
    return model
