"""What a task family from another package is built from. The manual has a whole example."""

from cogtransfer.core.contrasts import Cell, Contrast
from cogtransfer.core.design import Design
from cogtransfer.core.family import Dataset, Family, Person, TableCheck
from cogtransfer.core.people import identify, sort_rows, split_people
from cogtransfer.core.rule import Place, Rule, next_trial, same_trial
from cogtransfer.core.table import Table

__all__ = [
    "Cell",
    "Contrast",
    "Dataset",
    "Design",
    "Family",
    "Person",
    "Place",
    "Rule",
    "Table",
    "TableCheck",
    "identify",
    "next_trial",
    "same_trial",
    "sort_rows",
    "split_people",
]
