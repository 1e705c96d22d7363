"""Parameters that several bandit models share, and their two rules of choice in words."""

from dataclasses import replace

from cogtransfer.core.parameters import Parameter, switch
from cogtransfer.core.priors import LogitNormal, Normal
from cogtransfer.core.usual_parameters import INVERSE_TEMPERATURE as INVERSE_TEMPERATURE
from cogtransfer.core.usual_parameters import LEARNING_RATE as LEARNING_RATE
from cogtransfer.core.usual_parameters import SOFTMAX as SOFTMAX

LAPSE = Parameter("lapse", 0.0, (0, 1), LogitNormal(-3, 1))
DECAY = Parameter("decay", 0.05, (0, 1), LogitNormal(-2, 1.25))

# This is an amount of reward. It is fitted, so that it does not matter how a table codes rewards.
INITIAL_VALUE = Parameter(
    "initial_value",
    0.0,
    (-1e100, 1e100),
    Normal(0, 2),
    search=(-16, 16),
    drawn=False,
    reward_level=True,
)
# The reward that counts as 0, for a model whose values fade or are weighed.
NEUTRAL_REWARD = replace(INITIAL_VALUE, name="neutral_reward")
# Such a model's initial value counts from the neutral reward.
INITIAL_ABOVE_NEUTRAL = Parameter("initial_value", 0.0, (-1e100, 1e100), fixed=True, reward_power=1)

# Pruning makes the likelihood jump along the causal rate.
CAUSAL_RATE = Parameter("causal_rate", 0.15, (0, 1), LogitNormal(-2, 1), smooth=False)

# Points that Malloy et al. leave open.
KEEP_REVERSED_LINKS = switch("keep_reversed_links")  # Eq. 7 prunes by |Φ|, not by Φ
LINK_DIMENSIONS = switch("link_dimensions")  # Φ belongs to a dimension in a stage, not a feature
CENTRE_OUTCOME = switch("centre_outcome")  # Eq. 5 takes the outcome less the stage's mean
START_AT_FIRST_OUTCOME = switch("start_at_first_outcome")  # a block's values start from it


SOFTMAX_WITH_LAPSE = """
Choice with lapses: from the values V of the n available options,
  P = (1 − lapse) × softmax(inverse_temperature × V) + lapse / n
"""
