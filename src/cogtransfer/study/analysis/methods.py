"""The part of the Methods of `analyze` that every family has."""

import polars as pl

from cogtransfer.inference.wording import counted, listed, origin
from cogtransfer.study.analysis.interface import Study
from cogtransfer.study.exclusions import Sample

CONTRASTS = (
    "Each contrast was computed from one score for each participant and cell, and has a 95% t "
    "interval, with Welch's degrees of freedom where it spans several groups. It was measured from "
    "the value that the design states, or else from that of simulated random choosers. The "
    "intervals are not corrected for the number of contrasts."
)


def sample_method(study: Study, sample: Sample, has_times: bool) -> str:
    rules = ["did not finish", "missed over half the trials", *["took notes"] * study.mark_notes]
    sentences = [
        f"The data were the choices of {origin(study.data)}",
        f"Participants were marked for exclusion if they {', or '.join(rules)}, or by any rule "
        "below.",
    ]
    for is_dropped, fate in ((True, "Left out"), (False, "Marked, but kept in every result")):
        reasons = sample.people.filter(dropped=is_dropped)["reason"].drop_nulls()
        kinds = reasons.str.replace_all(r":[^;]*", "").str.replace(r"\d+ of \d+", "most")
        counts = pl.DataFrame({"kind": kinds}).group_by("kind", maintain_order=True).len()
        if len(reasons):
            why = "; ".join(f"{kind}: {count:,}" for kind, count in counts.rows())
            sentences.append(f"{fate}: {counted(len(reasons), 'participant')} ({why}).")
    sizes = listed([f"{size:,} in {name}" for name, size in sample.sizes.items()])
    sentences.append(
        f"The analysis was of {counted(len(sample.kept), 'participant')}"
        f"{f' ({sizes})' if len(sample.sizes) > 1 else ''}, who missed "
        f"{sample.kept['missed'].sum():,} of {sample.kept['trials'].sum():,} trials."
    )
    if has_times:
        sentences.append(
            "Reaction times are of each answered trial's first choice. Those that were empty or "
            "not above 0 were left out, and slow ones were not trimmed."
        )
    return " ".join(sentences)
