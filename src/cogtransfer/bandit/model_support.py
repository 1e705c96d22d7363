"""Which models suit which trials."""

from collections.abc import Sequence

from cogtransfer.bandit.models import (
    FEATURE_MODELS,
    abstraction,
    c_ibl,
    cc_rl_ablations,
    delta,
    frl,
    random,
    range_,
    task_sets,
)
from cogtransfer.bandit.task import CUES, ONE_DIMENSION, PAIRS, SEVERAL_CUES
from cogtransfer.core.model import Model
from cogtransfer.study.feedback import REMEDIES, require_feedback

CONVENTIONS = """
An option has one feature on each dimension that it shows, or else its position is its one feature.
Options with the same features are the same option, wherever they stand. Cues belong to the trial,
and a model ignores them unless its rules name them. r is the chosen option's outcome, as it was
paid. softmax(x) is exp(x) / Σ exp(x), over the available options unless it says otherwise. P is the
probability of choosing each option, and is found before the trial's learning.

A model starts afresh in each session. Blocks and stages change only what its rules say. Where the
data name no stages, each set of dimensions that is shown is one. A stage that began without notice
counts as part of the one before it. A missed trial is skipped entirely, so that nothing is learned
or forgotten during it, and no time passes. A forced choice, or a choice with only one option
available, is not scored, but is otherwise a trial like any other. A trial that shows no outcome is
scored, and changes only what is said to change on every trial. No model sees an outcome that the
participant did not, and it uses those of unchosen options only if its rules say so.
"""
# With one dimension these equal `ibl` and `cc-rl`, with which they would tie in a comparison.
NEED_SEVERAL_DIMENSIONS = c_ibl.model, cc_rl_ablations.no_composition


def usual_models(traits: frozenset[str]) -> Sequence[Model]:
    """The default models: none that cannot see the cues, and none that equals another here."""
    if CUES in traits:
        by_subset = [abstraction.model] if SEVERAL_CUES in traits else []
        return random.model, delta.model, task_sets.model, *by_subset
    by_pair = [range_.model] if PAIRS in traits else []
    if traits & REMEDIES.keys():
        return random.model, frl.model, delta.model, *by_pair
    redundant = NEED_SEVERAL_DIMENSIONS if ONE_DIMENSION in traits else ()
    distinct = [model for model in FEATURE_MODELS if model not in redundant]
    return random.model, *distinct, delta.model, *by_pair


def adapt(model: Model, traits: frozenset[str]) -> Model:
    """Refuse a model that is not written for these trials, and fix a rate that they never use."""
    require_feedback(model, traits)
    if "all" not in traits and delta.UNCHOSEN_RATE in model.parameters:
        return model.fix(unchosen_rate=delta.UNCHOSEN_RATE.default)
    return model
