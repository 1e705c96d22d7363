"""Parameters that several agents share, with the paper's priors."""

import math

from cogtransfer.core.parameters import Parameter, switch
from cogtransfer.core.priors import LogitNormal, LogNormal

ACTING = (
    Parameter("inverse_temperature", math.exp(2), (0, 1e100), LogNormal(2, 0.5), search=(0, 200)),
    # The published agents never lapse, but people do.
    Parameter("lapse", 0.0, (0, 1), LogitNormal(-3, 1.5), drawn=False),
)
CLUSTERING = (
    Parameter(
        "concentration",
        math.exp(-0.5),
        (1e-100, math.inf),
        LogNormal(-0.5, 1),
        search=(0.005, 1000),
        smooth=False,
    ),
    switch("average_partitions"),
    Parameter("max_partitions", 30_000, (1, 200_000), fixed=True, whole=True),
)


def unit_parameter(name: str) -> Parameter:
    """Between 0 and 1, and distributed as logistic(N(−1, 1))."""
    return Parameter(name, 1 / (1 + math.e), (0, 1), LogitNormal(-1, 1))
