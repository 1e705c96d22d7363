"""How often does `--effect` find an inverse temperature that differs by stage, and invent one?

    python benchmarks/slopes.py [METHOD] [STUDIES] [SLOPE] [PEOPLE]

Simulated `delta` learners play `reversal`. Their log inverse temperature rises by SLOPE in the
last stage. The middle stage never differs.
"""

import sys

import polars as pl

import cogtransfer

given = [*sys.argv[1:], *["hierarchical", 100, 0, 30][len(sys.argv) - 1 :]]
method, studies, slope, people = given[0], int(given[1]), float(given[2]), int(given[3])
options = {"chains": 2, "draws": 500} if method == "bayes" else {}
found = []
for seed in range(studies):
    table = cogtransfer.simulate(
        "reversal",
        "delta",
        participants=people // 2,
        set={"inverse_temperature__stage__reversal_2": slope},
        seed=seed,
        jobs=1,
    ).table
    effect = "inverse_temperature ~ stage"
    fit = cogtransfer.fit(table, "delta", method=method, effect=effect, jobs=1, **options)
    found.append(fit["slopes"])
low, high, true = pl.col("low"), pl.col("high"), (pl.col("level") == "reversal-2") * slope
print(f"{studies} studies of {people} simulated people, by {method}")
print(
    pl.concat(found)
    .group_by("level", maintain_order=True)
    .agg(
        pl.mean("mean"),
        true=true.first(),
        sd=pl.std("mean"),
        margin=((high - low) / 2).mean(),
        excludes_0=((low > 0) | (high < 0)).sum(),
        covers=true.is_between(low, high).sum(),
    )
)
