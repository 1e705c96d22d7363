"""Franklin & Frank's six agents, one file each."""

from cogtransfer.gridworld.models import (
    flat,
    independent,
    joint,
    kalman_ucb,
    meta,
    q_learning,
)

MODELS = (
    joint.model,
    independent.model,
    meta.model,
    flat.model,
    q_learning.model,
    kalman_ucb.model,
)
