"""Simulated grid-world tables whose every effect is known, made without any model."""

import numpy as np
import polars as pl
from scipy.special import expit

# Each goal is one step from the start, so a trial's other presses are its extra steps.
PLACES = {"A": (2, 3, "north"), "B": (2, 1, "south"), "C": (1, 2, "west"), "D": (3, 2, "east")}
QUICK = {"draws": 250, "warmup": 150, "chains": 2, "similarity": False, "jobs": 1}


def plant(design, count, log_odds, seed=0, speed=None, extra=None, spread=0.5, prefix=""):
    """`count` people in each condition. The three functions take a trial's row, as a dict."""
    random, rows = np.random.default_rng(seed), []
    goals = {
        f"goal_{goal}_{axis}": PLACES[goal][place]
        for goal in design.goals
        for place, axis in enumerate("xy")
    }
    for condition in design.condition_names:
        contexts = design.contexts_in(condition)
        for person in range(count):
            level, visits = random.normal(0, spread), dict.fromkeys(contexts, 0)
            order = [
                (part.stage, str(context))
                for part in design.parts
                for context in random.permutation(
                    np.repeat([*part.trials], [*part.trials.values()])
                )
            ]
            for trial, (stage, context) in enumerate(order, 1):
                visits[context] += 1
                pays = contexts[context].goal
                row = {"participant": f"{prefix}{condition}{person}", "condition": condition}
                row |= {"stage": stage, "trial": trial, "context": context, "x": 2, "y": 2}
                facts = row | {"visit": visits[context], "pays": pays}
                won = random.random() < expit(log_odds(facts) + level)
                others = [goal for goal in design.goals if goal != pays]
                goal = pays if won else others[random.integers(len(others))]
                if speed:
                    row["rt_ms"] = 1000 / random.normal(speed(facts), 0.2)
                idle = row | {"key": "a", "move": "none"}
                rows += [idle] * (random.poisson(extra(facts)) if extra else 0)
                rows.append(idle | {"move": PLACES[goal][2], "goal": goal, "reward": int(won)})
    return pl.DataFrame(rows, infer_schema_length=None).with_columns(**goals, intended=1)


def by_name(table, column="effect"):
    return table.rows_by_key(column, named=True, unique=True)


def covers(row, value):
    return row["low"] < value < row["high"]
