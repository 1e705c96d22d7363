"""Print PyIBL's CPU seconds for one participant. Its licence is for research only.

Usage: ibl_in_pyibl.py DATA
"""

import csv
import sys
import time
from pathlib import Path

import pyibl

DIMENSIONS = ["shape", "color", "texture"]

with Path(sys.argv[1]).open() as file:
    rows = list(csv.DictReader(file))
start = time.process_time()
for row in rows:
    if (row["block"], row["trial"]) == ("1", "1"):
        agent = pyibl.Agent(DIMENSIONS, noise=0.25, decay=0.5, mismatch_penalty=1)
        agent.similarity(DIMENSIONS, lambda a, b: float(a == b or "unseen" in (a, b)))
        agent.populate([dict.fromkeys(DIMENSIONS, "unseen")], 0)
    options = [{name: row[f"option{k}_{name}"] or "unseen" for name in DIMENSIONS} for k in "123"]
    agent.respond(float(row[f"outcome{options.index(agent.choose(options)) + 1}"]))
print((time.process_time() - start) / len({row["participant"] for row in rows}))
