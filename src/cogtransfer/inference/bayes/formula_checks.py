"""Refuse a formula that does not mean what it seems to, or whose matrix would not fit in memory."""

import math
import re
from typing import Any

from cogtransfer.core.errors import InputError

MOST_TERMS = 100  # of one parameter
# A column, or a call such as center(age), and then any power of it or product with itself.
FACTOR = re.compile(
    r"""(?P<factor> `[^`]*` | \{[^}]*\} | \(\w+\) | [\w.]+ (?: \( (?: [^()] | \([^()]*\) )* \) )? )
    (?: \s* (?:\^|\*\*) \s* (?P<power>\d+) | \s* [*:] \s* (?P<again>(?P=factor)) (?![\w.(]) )?""",
    re.VERBOSE,
)


def refuse_powers(where: str, formula: str) -> None:
    """In a formula, as in R, age^2 crosses age with itself, which is just age."""
    for found in FACTOR.finditer(formula):
        factor = found["factor"]
        if found["power"] or found["again"]:
            raise InputError(
                f"{where}: in a formula, {found[0]} is just {factor}. For a power, write "
                f"I({factor}**{found['power'] or 2})."
            )
        if "^" in factor and not factor.startswith("`"):
            raise InputError(f"{where}: for a power, write {factor.replace('^', '**')}.")


def count_at_least(formula: str, frame: Any) -> int:
    """A lower bound on the columns of the formula's matrix, from those of each factor alone."""
    from formulaic import Formula, model_matrix
    from formulaic.parser.types import Term

    terms = Formula(formula)
    widths = {
        factor: model_matrix(
            Formula([Term([factor])]), frame, na_action="ignore", output="sparse", context={}
        ).shape[1]
        for factor in {factor for term in terms for factor in term.factors}
    }
    return max([len(terms), *(math.prod(map(widths.__getitem__, term.factors)) for term in terms)])
