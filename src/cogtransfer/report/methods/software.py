"""The last paragraph of every Methods, and the Methods as one text."""

import platform
from collections.abc import Mapping
from importlib.metadata import version

from cogtransfer.core import VERSION
from cogtransfer.inference.wording import listed


def versions(*packages: str) -> str:
    return listed([f"{package} {version(package)}" for package in packages])


def methods_text(paragraphs: Mapping[str, str], seed: int | None) -> str:
    """Each heading on a line, with its text under it and a blank line before the next."""
    seeded = "" if seed is None else f" and the seed {seed}"
    software = (
        f"This was done with cogtransfer {VERSION}{seeded}, on Python "
        f"{platform.python_version()} with {versions('NumPy', 'SciPy', 'Numba', 'Polars')}."
    )
    sections = {**paragraphs, "Software": software}
    return "\n\n".join(f"{heading}\n{text}" for heading, text in sections.items())
