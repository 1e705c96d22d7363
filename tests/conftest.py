import os
import tempfile
import tomllib
from pathlib import Path

import pytest
from hypothesis import settings

from cogtransfer.cli import main
from cogtransfer.core import family, progress

CACHE = tempfile.TemporaryDirectory(prefix="cogtransfer-tests-")
os.environ.setdefault("COGTRANSFER_CACHE_DIR", CACHE.name)  # set it to keep compiled models
progress.SHORTEST_PAUSE = 3600.0  # so that what a command prints does not depend on its speed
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


@pytest.fixture
def gonogo(tmp_path_factory, monkeypatch):
    """The example family, on the path with its entry point, as if it were installed."""
    example = Path(__file__).parents[1] / "examples" / "gonogo"
    project = tomllib.loads((example / "pyproject.toml").read_text())["project"]
    ((group, points),) = project["entry-points"].items()
    (record := tmp_path_factory.mktemp("site") / "cogtransfer_gonogo-0.1.0.dist-info").mkdir()
    (record / "METADATA").write_text(f"Name: {project['name']}\n")
    (record / "entry_points.txt").write_text(f"[{group}]\ngonogo = {points['gonogo']}\n")
    for folder in (example, record.parent):
        monkeypatch.syspath_prepend(folder)
    family.installed_families.cache_clear()
    yield
    family.installed_families.cache_clear()
    family.find_family.cache_clear()
