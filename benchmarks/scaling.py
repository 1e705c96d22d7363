"""How loading and replaying grow with the number of participants. Whole processes, one core.

The tables are simulated: feature-transfer as `simulate` writes it, with 22 columns and 270 trials
a person. The larger has over 5 million trials, and needs about 3 GB of scratch space.

Usage: scaling.py [PARTICIPANTS_IN_EACH_CONDITION]
"""

import sys
import tempfile
from pathlib import Path

import timing

CONDITIONS, TRIALS = 3, 270


def measure(folder, each):
    table, out = folder / "table.csv", folder / "replayed.csv"
    model = ("--model", "frl")
    timing.command("simulate", "feature-transfer", *model, "--participants", each, "--out", table)
    return timing.command("replay", table, *model, "--jobs", 1, "--out", out)


def main(most=6180):
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder), 1)  # compiles
        costs = {each: measure(Path(folder), each) for each in (most // 10, most)}
    for each, cost in costs.items():
        print(
            f"{each * CONDITIONS:>7,} people, {each * CONDITIONS * TRIALS:>9,} trials: "
            f"{cost.cpu:5.1f} s of CPU, {cost.wall:5.1f} s in all, {cost.megabytes:5,.0f} MB"
        )
    cpu, _, memory = (large / small for small, large in zip(*costs.values(), strict=True))
    print(f"Ten times the people take {cpu:.1f}x the CPU and {memory:.1f}x the memory.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
