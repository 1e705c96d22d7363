"""How `fit --method bayes` grows with the number of simulated people. Whole processes, one core.

Usage: bayes_scaling.py [PARTICIPANTS_IN_EACH_CONDITION]
"""

import sys
import tempfile
from pathlib import Path

import polars as pl
import timing

MODEL = "--model=frl", "--set=lapse=0", "--set=neutral_reward=0"


def measure(folder, each):
    table, effect = folder / "table.csv", "--effect=learning_rate ~ condition"
    timing.command("simulate", "feature-transfer", *MODEL, "--participants", each, "--out", table)
    cost = timing.command("fit", table, *MODEL, effect, "--no-report", "--jobs=1", "--out", folder)
    return pl.read_csv(folder / "fits.csv").height, cost, pl.read_csv(folder / "effects.csv")


with tempfile.TemporaryDirectory() as name:
    most, costs = int(sys.argv[1]) if len(sys.argv) > 1 else 300, []
    measure(Path(name), 3)  # compiles
    for each in (most // 10, most):
        people, cost, effects = measure(Path(name), each)
        costs.append(cost.cpu)
        print(
            f"{people:>5,} people: {cost.cpu:.0f} CPU s, {cost.megabytes:,.0f} MB, "
            f"least ESS {effects['ess'].min():.0f}, highest R-hat {effects['r_hat'].max():.3f}",
            flush=True,
        )
    print(f"Ten times the people take {costs[1] / costs[0]:.1f}x the CPU.")
