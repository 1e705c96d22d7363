"""Parameters that several bandit models share."""

from cogtransfer.core.parameters import Parameter, switch
from cogtransfer.core.priors import LogitNormal, LogNormal

INVERSE_TEMPERATURE = Parameter(
    "inverse_temperature", 4.0, (0, 1e100), LogNormal(1.2, 0.8), search=(0, 500), reward_power=-1
)
LAPSE = Parameter("lapse", 0.0, (0, 1), LogitNormal(-3, 1))
LEARNING_RATE = Parameter("learning_rate", 0.3, (0, 1), LogitNormal(-1, 1))
DECAY = Parameter("decay", 0.05, (0, 1), LogitNormal(-2, 1.25))
INITIAL_VALUE = Parameter("initial_value", 0.0, (-1e100, 1e100), fixed=True)

# Pruning makes the likelihood jump along the causal rate.
CAUSAL_RATE = Parameter("causal_rate", 0.15, (0, 1), LogitNormal(-2, 1), smooth=False)
KEEP_REVERSED_LINKS = switch("keep_reversed_links")
