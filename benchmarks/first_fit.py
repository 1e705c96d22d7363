"""A first and a second fit of FRL, beside an earlier release's. Whole processes, one core.

Usage: first_fit.py TABLE CHECKOUT_OF_THE_RELEASE
"""

import os
import sys
import tempfile
from pathlib import Path

import timing

table, release = sys.argv[1:]
first = []
for name, checkout in (("release", Path(release)), ("ours", Path(__file__).parents[1])):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PYTHONPATH"] = str(checkout / "src")
        os.environ["NUMBA_CACHE_DIR"] = os.environ["COGTRANSFER_CACHE_DIR"] = f"{folder}/cache"
        command = "fit", table, "--model=frl", "--method=ml", "--jobs=1", "--out", f"{folder}/out"
        cold, warm = (timing.command(*command).cpu for _ in range(2))
    first.append(cold)
    print(f"{name}: {cold:.1f} CPU s with empty caches, and then {warm:.1f}")
print(f"ratio: {first[1] / first[0]:.2f} of the time")
