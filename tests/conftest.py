import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from cogtransfer.cli import main

CACHE = tempfile.TemporaryDirectory(prefix="cogtransfer-tests-")
os.environ["COGTRANSFER_CACHE_DIR"] = CACHE.name
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """Two workers then start by compiling one family each, and share the rest from the cache."""
    items.sort(key=lambda item: item.path.stem not in ("test_bandit_models", "test_grid_agents"))


@pytest.fixture(scope="session")
def shared_data():
    """Real data, which may not be redistributed and so is not in the repository."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("the reference data are not beside this checkout, in ../shared/data")
    return folder


@pytest.fixture
def cli(capsys):
    """Run the command line in this process, and return its status and all that it printed."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return run
