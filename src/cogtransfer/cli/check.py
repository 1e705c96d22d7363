"""`cogtransfer check`."""

import cogtransfer
from cogtransfer.cli.options import ModelNames


def command(*, model: ModelNames = None, family: str | None = None) -> object:
    """Test that models keep the contract of the model interface."""
    return cogtransfer.check(model=model, family=family)
