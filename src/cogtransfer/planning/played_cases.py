"""Simulated people, ready to be fitted."""

from collections.abc import Sequence

from cogtransfer.core.model import Model
from cogtransfer.core.running.design_inputs import with_inputs
from cogtransfer.core.running.simulation import Cohort, Play
from cogtransfer.inference.fitting import Case, whole_case


def played_cases(cohort: Cohort, plays: Sequence[Play], fitted: Model) -> list[Case]:
    """Finished plays, with the inputs of the model that is to be `fitted`."""
    episodes = [played.episode for played in plays]
    seen = with_inputs(cohort.design, cohort.condition, episodes, fitted)
    cases = []
    for played, episode in zip(plays, seen, strict=True):
        answered = played._replace(episode=episode).answered()
        cases.append(whole_case(fitted.family, answered.episode, timing=answered.timing))
    return cases
