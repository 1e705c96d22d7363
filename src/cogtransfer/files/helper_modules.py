"""Import the helper modules of a model file as they are on disk now.

Python would reuse whichever module of that name it met first, or bytecode from the same second.
"""

import importlib
import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

STANDARD_LIBRARY, THIS_PACKAGE = Path(inspect.__file__).parent, Path(__file__).parents[1]


@contextmanager
def fresh_helpers(folder: Path) -> Iterator[None]:
    """Within the block, helpers are read again. The caller's own imports come back after it."""
    callers_modules = _remove_helpers(folder)
    sys.path.insert(0, str(folder))
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _SourceFinder)
    importlib.invalidate_caches()
    try:
        yield
    finally:
        for name, module in _remove_helpers(folder).items():
            # Under its own name, a cluster would be told to import it, and might find another.
            module.__name__ = f"user_helper_{name}"
        sys.meta_path.remove(_SourceFinder)
        sys.path.remove(str(folder))
        sys.modules.update(callers_modules)


def _remove_helpers(folder: Path) -> dict[str, ModuleType]:
    """Take the helpers and their submodules out of `sys.modules`, and return them."""
    loaded = dict(sys.modules)
    tops = {
        name
        for name, module in loaded.items()
        if "." not in name  # a static look-up, since any other would wake a lazy module
        and _is_helper(name, inspect.getattr_static(module, "__spec__", None), folder)
    }
    return {name: sys.modules.pop(name) for name in loaded if name.partition(".")[0] in tops}


def _is_helper(name: str, spec: object, folder: Path) -> bool:
    """Whether a module is a file that is not installed, or a package beside the model."""
    if not isinstance(spec, ModuleSpec) or name in ("__main__", "__mp_main__", "cogtransfer"):
        return False
    if spec.submodule_search_locations is None:
        places = [spec.origin] if spec.origin and spec.origin.endswith(".py") else []
    else:
        is_beside = (folder / name).is_dir() or (folder / f"{name}.py").is_file()
        places = list(spec.submodule_search_locations) if is_beside else []
    return any(path.parent == folder or not _is_installed(path) for path in map(Path, places))


def _is_installed(path: Path) -> bool:
    in_packages = "site-packages" in path.parts or "dist-packages" in path.parts
    return in_packages or path.is_relative_to(STANDARD_LIBRARY) or path.is_relative_to(THIS_PACKAGE)


class _SourceFinder:
    """An import hook that compiles modules from their source, unless they are installed."""

    @staticmethod
    def find_spec(name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return None
        if _is_installed(Path(spec.loader.path)):
            return None
        spec.loader = _WithoutBytecode(name, spec.loader.path)
        return spec


class _WithoutBytecode(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)
