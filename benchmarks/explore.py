"""How often `fit --explore` names the terms that simulated people have, and no others.

python benchmarks/explore.py [SAMPLES WITH NO TERM] [SAMPLES WITH EACH PAIR]
"""

import math
import sys
from collections import Counter

import cogtransfer

PEOPLE = 15  # in each of the design's two conditions
PAIRS = "delta + habit + side", "delta + stickiness + asymmetry"


def show(truth, seeds):
    named = Counter()
    for seed in seeds:
        people = cogtransfer.simulate("reversal", truth, participants=PEOPLE, seed=seed, jobs=1)
        named[cogtransfer.fit(people, "delta", explore=True, jobs=1)["explored"]["chosen"][0]] += 1
    share = named[truth] / len(seeds)
    error = math.sqrt(share * (1 - share) / len(seeds))
    print(f"{truth}: named in {share:.0%} (SE {error:.0%}). {dict(named)}", flush=True)


def main(plain_samples=40, pair_samples=4):
    if plain_samples:
        show("delta", range(1000, 1000 + plain_samples))
    for place, truth in enumerate(PAIRS if pair_samples else (), 2):
        show(truth, range(1000 * place, 1000 * place + pair_samples))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
