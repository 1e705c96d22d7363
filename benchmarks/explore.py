"""How often `fit --explore` names the terms that simulated people have, and no others.

python benchmarks/explore.py [SAMPLES WITH NO TERM] [SAMPLES WITH EACH PAIR]
"""

import math
import sys
from collections import Counter

import cogtransfer

PEOPLE = 15  # in each of the design's two conditions
PAIRS = (
    ("delta + habit + side", {}),
    ("delta + stickiness + asymmetry", {}),
    ("delta + stickiness + asymmetry", {"learning_rate": 0.5, "loss_rate": 0.15}),
)


def show(truth, settings, seeds):
    named = Counter()
    for seed in seeds:
        people = cogtransfer.simulate(
            "reversal", truth, participants=PEOPLE, set=settings, seed=seed
        )
        named[
            cogtransfer.fit(people, "delta", explore=True, jobs=1, report=False)["explored"][
                "chosen"
            ][0]
        ] += 1
    share = named[truth] / len(seeds)
    error = math.sqrt(share * (1 - share) / len(seeds))
    print(f"{truth} {settings}: named in {share:.0%} (SE {error:.0%}). {dict(named)}", flush=True)


def main(plain_samples=40, pair_samples=6):
    if plain_samples:
        show("delta", {}, range(5000, 5000 + plain_samples))
    for place, (truth, settings) in enumerate(PAIRS if pair_samples else (), 6):
        show(truth, settings, range(1000 * place, 1000 * place + pair_samples))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
