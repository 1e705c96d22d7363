"""A cluster is a set of contexts, held as the bits of one integer."""

import math

import numpy as np

from cogtransfer.gridworld.task import MOST_CONTEXTS

EPSILON = 1e-10  # added to each count, so that a cluster with no data is uniform

# Powers of two all leave different remainders when divided by 67.
_BIT = np.zeros(67, np.uint8)
_BIT[[2**bit % 67 for bit in range(MOST_CONTEXTS + 1)]] = range(MOST_CONTEXTS + 1)
_LOG = np.log(np.maximum(np.arange(2048), 1))


def alone(context: int) -> int:
    """The cluster that holds only this context."""
    return 1 << int(context)


def oldest(cluster: int) -> int:
    """The cluster's first context."""
    return int(_BIT[np.uint64(cluster & -cluster) % np.uint64(67)])


def is_oldest(context: int, cluster: int) -> bool:
    """Whether no context of the cluster comes before this one."""
    return cluster & (alone(context) - 1) == 0


def without_oldest(cluster: int) -> int:
    return cluster & (cluster - 1)


def size_of(cluster: int) -> int:
    """The number of contexts in the cluster."""
    size = 0
    while cluster:
        cluster, size = without_oldest(cluster), size + 1
    return size


def log_count(count: int) -> float:
    """ln count, from a table where it is small. It is 0 at 0, where its factor is always 0."""
    return float(_LOG[np.uintp(count)]) if count < len(_LOG) else math.log(count)
