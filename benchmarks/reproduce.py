"""`reproduce` on two cores: with empty caches, beside a second run. Whole processes."""

import os
import tempfile

import timing

with tempfile.TemporaryDirectory() as folder:
    os.environ["NUMBA_CACHE_DIR"] = os.environ["COGTRANSFER_CACHE_DIR"] = f"{folder}/cache"
    command = "reproduce", "--jobs=2", "--out", f"{folder}/out"
    cold, warm = timing.command(*command), timing.command(*command)
print(f"empty caches: {cold.wall:.0f} s, {cold.cpu:.0f} CPU s; then {warm.wall:.0f} s")
print(f"ratio: {cold.wall / warm.wall:.2f}x the time")
