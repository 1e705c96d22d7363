"""The tasks as Gymnasium environments. Importing this registers them.

Each built-in design is `cogtransfer/<name>-v0`, and `cogtransfer/design-v0` takes any `design=`.
"""

from cogtransfer.core.errors import require_extra

require_extra("gym", "gymnasium")

import gymnasium  # noqa: E402

from cogtransfer.environments.recorder import Recorder  # noqa: E402
from cogtransfer.files.designs import built_in_designs  # noqa: E402

__all__ = ["Recorder"]

_ENTRY = "cogtransfer.environments.tasks:TaskEnvironment"

gymnasium.register("cogtransfer/design-v0", _ENTRY)
for _name in built_in_designs():
    gymnasium.register(f"cogtransfer/{_name}-v0", _ENTRY, kwargs={"design": _name})
