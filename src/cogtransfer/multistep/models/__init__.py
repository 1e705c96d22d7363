"""The built-in multi-step models, one file each, and the parts that they share."""

from cogtransfer.multistep.models import (
    hybrid,
    model_based,
    model_free,
    successor,
    successor_features,
)
from cogtransfer.plugin import guesser

MODELS = (
    guesser("multistep"),
    model_free.model,
    model_based.model,
    hybrid.model,
    successor.model,
    successor_features.model,
)
