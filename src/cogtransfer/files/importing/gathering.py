"""Join the trials of many files into one table, whose messages still name each file."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from cogtransfer.engine.arrays import Integers
from cogtransfer.engine.table import Table

STRIDE = 2**32  # a line is its file's number times this, plus its line in that file


@dataclass(frozen=True)
class Gathered(Table):
    parts: Sequence[Table] = ()

    def place(self, lines: Integers) -> str:
        part, line = np.divmod(lines, STRIDE)
        involved = np.unique(part)
        places = [self.parts[each].place(line[part == each]) for each in involved[:2]]
        return "; ".join(places + [f"and {len(involved) - 2:,} more files"] * (len(involved) > 2))


def gather(parts: Sequence[Table]) -> Table:
    return Gathered(
        source="The imported table",
        frame=pl.concat([part.frame for part in parts], how="diagonal", rechunk=True),
        lines=np.concatenate(
            [part.lines.astype(np.int64) + index * STRIDE for index, part in enumerate(parts)]
        ),
        continental=any(part.continental for part in parts),
        parts=parts,
    )
