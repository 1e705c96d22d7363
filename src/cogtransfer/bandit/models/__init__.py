"""The built-in bandit models, one file each, and the parts that they share."""

from cogtransfer.bandit.models import (
    c_ibl,
    cc_ibl,
    cc_rl,
    cc_rl_ablations,
    cucb,
    frl,
    ibl,
    random,
)

MODELS = (
    random.model,
    frl.model,
    cucb.model,
    ibl.model,
    cc_rl.model,
    cc_rl_ablations.no_composition,
    cc_rl_ablations.no_causality,
    cc_rl_ablations.no_forgetting,
    c_ibl.model,
    cc_ibl.model,
)
