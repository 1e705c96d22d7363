"""Write what the installed release offers and stores to a new folder.

    PYTHONPATH=/path/to/release/src:$PWD/tests python -m released.record FOLDER

`stored` holds this for commit e6b494c. Never write it again with later code: it is the promise.
"""

import contextlib
import json
import os
import shutil
import sqlite3
import sys
import time
from pathlib import Path

from released import using
from released.surface import surface

INPUTS = ["cards.toml", "maze.toml", "lab.csv", "mapping.toml", "sticky.py", "walker.py"]


def is_midway(view):
    """In a grid world, within a trial."""
    return view["progress"] > 0.5 and view["screen"].get("presses", 1) > 0


def record():
    for name in INPUTS:
        shutil.copy(using.STORED / name, name)
    Path("surface.txt").write_text("".join(f"{line}\n" for line in sorted(surface())), "utf-8")
    using.run(f"{using.TABLES['imported.csv']} --out first.csv")
    using.run("fit first.csv --model sticky.py:model --method map --no-report --out fitted")
    shutil.copy("fitted/fits.csv", "fits.csv")
    for name, command in using.TABLES.items():
        using.run(f"{command} --out {name}")
    facts = {"endings": {}}
    for design in using.DESIGNS:
        with using.served(design) as client:
            using.take_part(client, "finisher")
            using.take_part(client, "stopper", until=is_midway)
            time.sleep(0.2)  # past the design's dropout_minutes
            using.export(design, "")
            with contextlib.closing(sqlite3.connect(f"{design}.sqlite")) as database:
                Path(f"{design}.sql").write_text("\n".join(database.iterdump()) + "\n", "utf-8")
            facts["endings"][design] = using.take_part(client, "stopper")["screen"]
            using.run(f"export --database {design}.sqlite --out {design}-finished.csv")
            if design == "cards":
                facts["routes"] = using.routes(client)
    facts["log_likelihoods"] = {
        model: using.log_likelihood(table, model)
        for table, models in using.MODELS.items()
        for model in models.split()
    }
    facts["outputs"] = {name: using.output(name) for name in using.OUTPUTS}
    Path("facts.json").write_text(json.dumps(facts, indent=1) + "\n", "utf-8")
    for name in ["fitted", *using.OUTPUTS]:
        shutil.rmtree(name)
    for path in [Path("first.csv"), Path("three.csv"), *Path().glob("*.sqlite*")]:
        path.unlink()


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    os.chdir(sys.argv[1])
    record()
