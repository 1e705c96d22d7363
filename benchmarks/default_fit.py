"""The default `fit` of a table, with all the usual models and the report, beside the other methods.

Usage: default_fit.py TABLE
"""

import sys
import tempfile

import timing

with tempfile.TemporaryDirectory() as folder:
    seconds = {}
    for method in ("ml", "ml", "map", "hierarchical"):  # the first round fills the cache
        flags = f"--method={method}", "--jobs=1", "--out", folder
        seconds[method] = timing.command("fit", sys.argv[1], *flags).cpu
for method, cpu in seconds.items():
    print(f"{method}: {cpu:.1f} CPU s, {cpu / seconds['ml']:.2f} times that of ml")
