"""Instance-based memory and blending (Gonzalez, Lerch & Lebiere, 2003; Malloy et al., Eq. 3).

An instance's activation is A = ln Σ (t − t′)^−d + penalty × Σ (match − 1), and it is retrieved
in proportion to exp(A / τ). That is a recency factor times a similarity factor, and both come
from tables. Instances with the same features (a "kind") share their similarity.
"""

import math
from typing import NamedTuple

import numpy as np

from cogtransfer.bandit.models.parameters import (
    INVERSE_TEMPERATURE,
    LAPSE,
    START_AT_FIRST_OUTCOME,
)
from cogtransfer.bandit.task import NOT_SHOWN, Task, Trial
from cogtransfer.core.arrays import Floats, Integers
from cogtransfer.core.model import Values
from cogtransfer.core.parameters import Parameter, switch
from cogtransfer.core.priors import LogNormal

# Within these bounds, the recency of the prior instance cannot underflow in a million trials.
PARAMETERS = (
    Parameter("memory_decay", 0.5, (0, 3), LogNormal(-0.7, 0.5)),
    Parameter("activation_noise", 0.25, (0.05, 10), LogNormal(-1, 0.5)),
    INVERSE_TEMPERATURE,
    LAPSE,
    Parameter("mismatch_penalty", 1.0, (0, 1000), fixed=True),
    switch("keep_memory"),
    START_AT_FIRST_OUTCOME,
)
NEVER = 0  # time counts from 1
INSTANCES, KINDS = range(2)
RECENCY, WEIGHTED_OUTCOME = range(2)


class Clock(NamedTuple):
    now: Integers  # one entry: the coming trial's time
    longest_lag: Integers  # one entry: how far the two tables are filled
    strength: Floats  # [lag]: lag^−d
    recency: Floats  # [lag]: lag^(−d/τ)


class Memory(NamedTuple):
    """Stores of instances, each over `span` dimensions: one store of all, or one for each."""

    span: int
    clock: Clock
    similarity: Floats  # [dimensions shown, dimensions shared, mismatches]
    sizes: Integers  # [store, INSTANCES or KINDS]: how many it holds
    features: Integers  # [store, kind, dimension of the span]
    kind: Integers  # [store, instance]
    outcome: Floats  # [store, instance]
    latest: Integers  # [store, instance]: when it last occurred
    previous: Integers  # [store, time]: when that time's instance occurred before, or NEVER
    sums: Floats  # [kind, RECENCY or WEIGHTED_OUTCOME]: over its instances
    value: Floats  # [option]: on this trial


def temperature(parameters: Values) -> float:
    """τ = σ √2"""
    return float(math.sqrt(2.0) * parameters.activation_noise)


def start_memory(parameters: Values, task: Task, span: int) -> Memory:
    stores, size = task.n_dimensions // span, task.n_trials + 2
    similarity = np.ones((span + 1, span + 1, span + 1))
    for shown in range(1, span + 1):
        for shared in range(1, shown + 1):
            for mismatches in range(1, shared + 1):
                penalty = parameters.mismatch_penalty * mismatches * shown / shared
                similarity[shown, shared, mismatches] = math.exp(-penalty / temperature(parameters))
    clock = Clock(np.ones(1, np.int64), np.ones(1, np.int64), np.ones(size), np.ones(size))
    return Memory(
        span=span,
        clock=clock,
        similarity=similarity,
        sizes=np.zeros((stores, 2), np.int64),
        features=np.empty((stores, size, span), np.int32),
        kind=np.empty((stores, size), np.uint32),
        outcome=np.empty((stores, size)),
        latest=np.empty((stores, size), np.uint32),
        previous=np.empty((stores, size), np.uint32),
        sums=np.empty((size, 2)),
        value=np.zeros(task.n_options),
    )


def recall(memory: Memory, parameters: Values, store: int) -> None:
    """Sum (Σ lag^−d)^(1/τ) over each kind's instances. Call this before `blend`."""
    now = memory.clock.now[0]
    for kind in range(memory.sizes[store, KINDS]):
        memory.sums[kind, RECENCY], memory.sums[kind, WEIGHTED_OUTCOME] = 0.0, 0.0
    for instance in range(memory.sizes[store, INSTANCES]):
        time = memory.latest[store, instance]
        recency = memory.clock.recency[np.uintp(now - time)]
        if memory.previous[store, time] != NEVER:  # it occurred more than once
            strength = 0.0
            while time != NEVER:
                strength += memory.clock.strength[np.uintp(now - time)]
                time = memory.previous[store, time]
            recency = math.exp(math.log(strength) / temperature(parameters))
        kind = memory.kind[store, instance]
        memory.sums[kind, RECENCY] += recency
        memory.sums[kind, WEIGHTED_OUTCOME] += recency * memory.outcome[store, instance]


def blend(memory: Memory, parameters: Values, store: int, features: Integers) -> float:
    """The retrieval-weighted outcome (Eq. 3). The prior instance, at time 0, matches anything."""
    total = memory.clock.recency[memory.clock.now[0]]
    has_first = parameters.start_at_first_outcome and memory.sizes[store, INSTANCES] > 0
    weighted = total * (memory.outcome[store, 0] if has_first else parameters.initial_value)
    for kind in range(memory.sizes[store, KINDS]):
        shown, shared, mismatches = 0, 0, 0
        for offset in range(memory.span):
            probe = features[store * memory.span + offset]
            held = memory.features[store, kind, offset]
            both = (probe != NOT_SHOWN) & (held != NOT_SHOWN)
            shown += probe != NOT_SHOWN
            shared += both
            mismatches += both & (probe != held)
        similarity = memory.similarity[np.uintp(shown), np.uintp(shared), np.uintp(mismatches)]
        total += similarity * memory.sums[kind, RECENCY]
        weighted += similarity * memory.sums[kind, WEIGHTED_OUTCOME]
    return float(weighted / total)


def store_outcome(memory: Memory, store: int, chosen: Integers, reward: float) -> None:
    """Add an instance. The same features with the same outcome are one that occurs again."""
    if math.isnan(reward):  # none was shown, so only time passes
        return
    kind, now = _kind_of(memory, store, chosen), memory.clock.now[0]
    instance = 0
    while instance < memory.sizes[store, INSTANCES] and not (
        memory.outcome[store, instance] == reward and memory.kind[store, instance] == kind
    ):
        instance += 1
    if instance == memory.sizes[store, INSTANCES]:
        memory.sizes[store, INSTANCES] += 1
        memory.kind[store, instance], memory.outcome[store, instance] = kind, reward
        memory.latest[store, instance] = NEVER
    memory.previous[store, now] = memory.latest[store, instance]
    memory.latest[store, instance] = now


def _kind_of(memory: Memory, store: int, chosen: Integers) -> int:
    """The kind that has the chosen features. It is added if there is none."""
    new = int(memory.sizes[store, KINDS])
    for offset in range(memory.span):
        memory.features[store, new, offset] = chosen[store * memory.span + offset]
    for kind in range(new):
        same = True
        for offset in range(memory.span):
            same &= memory.features[store, kind, offset] == memory.features[store, new, offset]
        if same:
            return kind
    memory.sizes[store, KINDS] += 1
    return new


def end_trial(memory: Memory, parameters: Values, trial: Trial) -> None:
    """Time passes, and the end of a block empties the memory, unless `keep_memory` is set."""
    clock = memory.clock
    clock.now[0] += 1
    if trial.ends_block and not parameters.keep_memory:
        clock.now[0] = 1
        memory.sizes.fill(0)
    if clock.now[0] > clock.longest_lag[0]:
        lag = clock.longest_lag[0] = clock.now[0]
        log_strength = -parameters.memory_decay * math.log(lag)
        clock.strength[lag] = math.exp(log_strength)
        clock.recency[lag] = math.exp(log_strength / temperature(parameters))


EQUATIONS = """
Instance memory (Gonzalez, Lerch & Lebiere, 2003; Malloy et al., Eq. 3): time t counts a block's
trials from 1, with or without an outcome, and each block starts with an empty memory. An instance
is a chosen option's features with the outcome that followed. Repeats of the same features and
outcome are one instance, with several times t′. A prior instance, with t′ = 0 and the outcome
initial_value, matches every option. For an option that shows D dimensions, of which an instance
also shows S and differs on k, the instance's activation A and the option's blended value B are
  A = ln Σ (t − t′)^(−memory_decay) − mismatch_penalty × k × D / S, with no penalty if k = 0
  B = Σ over instances of outcome × softmax over instances of (A / (√2 × activation_noise))

With keep_memory = 1, the memory and t run on across blocks.

With start_at_first_outcome = 1, the prior instance takes the first outcome that its memory holds,
once there is one.
"""
