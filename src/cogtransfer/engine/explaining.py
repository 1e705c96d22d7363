"""Say why a model does not compile."""

import re
from pathlib import Path


def explain(error: Exception) -> str:
    """Numba's page of diagnostics, cut to the user's own line and the innermost cause."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    text = re.sub(r"_[0-9a-f]{24}\b", "", text)
    ours = (str(Path(__file__).parents[1]), "site-packages")
    found = re.findall(r'File "([^"\n]+)", line (\d+)| at (\S[^\n]*?\.py) \((\d+)\)', text)
    places = [(Path(a or c).resolve(), b or d) for a, b, c, d in found]
    theirs = [(path, line) for path, line in places if not any(x in str(path) for x in ours)]
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    lines = [line for line in lines if not line.startswith("Failed in nopython")]
    cause = re.sub(r"Record\(.*", "parameters", lines[0])[:200] if lines else type(error).__name__
    if cause.startswith("No implementation") and len(lines) > 1:
        cause = f"unsupported types in {lines[1].lstrip('> ')[:200]}"
    if "NRT required" in text:
        cause = "it makes a new array, which fast=True rules out"
    return f"{theirs[0][0]}, line {theirs[0][1]}: {cause}" if theirs else cause
