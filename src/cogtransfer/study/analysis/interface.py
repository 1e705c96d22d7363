"""What a family's `analyze` is given, and what it returns."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from cogtransfer.core.dataset import Dataset
from cogtransfer.core.model import Model
from cogtransfer.core.running.runner import Runner
from cogtransfer.core.table import Table
from cogtransfer.study.answers import NoteTaking, read_note_taking
from cogtransfer.study.exclusions import Sample, choose_sample


@dataclass(frozen=True)
class Study:
    """One run of a design by each participant, and what `analyze` was asked to do with it.

    Attributes:
        design: The family's design.
        data: The choices. Sessions that each play the design anew come one at a time.
        people: The table that was given as `--people`, if any.
        options: The values of the options that the family declares in its analyze.toml.
        models: Those of `--model`, or else all of the family's.
        runner: It runs work on the cores or the cluster.
    """

    design: Any
    data: Dataset[Any]
    people: Table | None
    exclude: bool
    mark_notes: bool
    options: Mapping[str, Any]
    models: Sequence[Model]
    seed: int
    runner: Runner

    @functools.cached_property
    def note_taking(self) -> NoteTaking:
        return read_note_taking(self.data, self.people, self.mark_notes)

    def choose_sample(self, people: pl.DataFrame) -> Sample:
        """Apply the exclusions that every family has, beside any `reason` of the family's.

        `people` has a row for each person of `data`: participant, condition, trials, missed,
        reason, and `left_at_once` for those who have nothing to score.
        """
        return choose_sample(self.design, people, self.note_taking, self.exclude)


class FamilyAnalysis(NamedTuple):
    """What a family's `analyze` found. Exclusions, demographics and reaction times are added.

    Attributes:
        sample: Whom it analyzed, from `Study.choose_sample`.
        findings: Sentences, the most important first.
        tables: Each is written as a CSV file of its name.
        draw: `draw()` returns its sections of the report. It is called only if one is wanted.
        files: Other files by name, and the function that writes each to a path.
        details: What the family's `compare` needs beyond the tables.
        methods: Paragraphs for the Methods of the report, by heading, on what it did in this run.
    """

    sample: Sample
    findings: list[str]
    tables: dict[str, pl.DataFrame]
    warnings: list[str]
    draw: Callable[[], list[Any]]
    files: Mapping[str, Callable[[Path], object]] = {}
    details: Any = None
    methods: Mapping[str, str] = {}
