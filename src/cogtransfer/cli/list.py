"""`cogtransfer list`."""

import cogtransfer


def command() -> object:
    """Show the built-in designs and models."""
    return cogtransfer.list()
