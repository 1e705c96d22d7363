"""The built-in bandit models, one file each, and the parts that they share."""

from cogtransfer.bandit.models import (
    abstraction,
    c_ibl,
    cc_ibl,
    cc_rl,
    cc_rl_ablations,
    cucb,
    delta,
    frl,
    ibl,
    random,
    range_,
    structure_rl,
    task_sets,
)

FEATURE_MODELS = (
    frl.model,
    cucb.model,
    ibl.model,
    cc_rl.model,
    cc_rl_ablations.no_composition,
    cc_rl_ablations.no_causality,
    cc_rl_ablations.no_forgetting,
    c_ibl.model,
    cc_ibl.model,
    structure_rl.model,
)
# The other ways to read CC-RL's Eq. 6. None of them is among the default models.
OTHER_READINGS = cc_rl.step, cc_rl.signs, cc_rl.centred
MODELS = (
    random.model,
    *FEATURE_MODELS,
    *OTHER_READINGS,
    delta.model,
    range_.model,
    task_sets.model,
    abstraction.model,
)

# As Malloy et al. compare them.
MODEL_SETS = {
    "baselines (Figure 10)": ("cc-rl", "frl", "cucb", "ibl"),
    "ablations (Figure 11)": (
        "cc-rl",
        "cc-rl-no-composition",
        "cc-rl-no-causality",
        "cc-rl-no-forgetting",
    ),
    "IBL variants (Figure 12)": ("ibl", "c-ibl", "cc-ibl"),
}
