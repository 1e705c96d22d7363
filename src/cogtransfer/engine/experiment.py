"""The `[experiment]` section of a design: what participants are told, asked and paid."""

from cogtransfer.engine.sections import Section


class Experiment(Section):
    """Texts and settings of the browser experiment."""
