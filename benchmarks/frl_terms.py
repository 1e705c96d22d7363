"""How much of `structure-rl`'s held-out lead over `frl` is left once `frl` has its best terms.

The terms are chosen on the odd-numbered people, who were also used in developing `structure-rl`,
and the lead is scored on the even-numbered. With --everyone, both steps use all the people.

Usage: frl_terms.py TABLE [--everyone]
"""

import sys

import polars as pl

import cogtransfer

table = pl.read_csv(sys.argv[1], infer_schema_length=None)
is_odd = pl.col("participant").str.extract(r"(\d+)").cast(int) % 2 == 1
chosen_on, scored_on = table.filter(is_odd), table.filter(~is_odd)
if "--everyone" in sys.argv:
    chosen_on = scored_on = table
explored = cogtransfer.fit(chosen_on, "frl", method="map", explore=True, jobs=1)
models = [*explored["fits"]["model"].unique(maintain_order=True), "structure-rl"]
compared = cogtransfer.fit(
    scored_on, models, method="map", holdout="block", baseline="structure-rl", jobs=1
)
for model, gap, error in compared["comparison"]["model", "difference", "difference_se"].rows():
    if model != "structure-rl":
        print(f"structure-rl leads {model} by {-gap:.0f} (SE {error:.0f})")
