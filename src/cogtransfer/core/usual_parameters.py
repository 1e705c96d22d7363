"""Parameters that models of several families have, and their rule of choice in words."""

from cogtransfer.core.parameters import Parameter
from cogtransfer.core.priors import LogitNormal, LogNormal

INVERSE_TEMPERATURE = Parameter(
    "inverse_temperature", 4.0, (0, 1e100), LogNormal(1.2, 0.8), search=(0, 500), reward_power=-1
)
LEARNING_RATE = Parameter("learning_rate", 0.3, (0, 1), LogitNormal(-1, 1))

SOFTMAX = """
Choice: from the options' values V,
  P = softmax(inverse_temperature × V)
"""
