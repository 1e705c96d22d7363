"""Have LLVM optimise an entry once, together with all that it calls, and keep it on disk.

Numba optimises each helper and makes machine code of it, and does both again in every caller.
That is half of its compiling time. This uses its internals, which is why its version is pinned.
"""

import gc
import os
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba.cpython.hashing  # noqa: F401  Loaded code may use the symbols that it defines
from numba.core import serialize, types
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.runtime import rtsys

from cogtransfer.core import cache
from cogtransfer.core.jit.fingerprints import digest
from cogtransfer.core.jit.references import Reference

WRAPPER, ENVIRONMENT = "_ZN7cpython", "_ZN08NumbaEnv"  # how Numba's symbols for them begin
SOFTWARE = sys.implementation.cache_tag, *map(version, ("numba", "llvmlite", "numpy"))


class Library(JITCodeLibrary):
    """One function's code. Unless Python can call it, it only waits to be linked into another."""

    # Whether each pass unrolls loops. Over a few options or keys, that costs more than it saves.
    unrolls: tuple[bool, ...] = (False,)

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:  # for a few numbers, a loop is faster than a call
            if function.blocks:
                set.add(function.attributes, '"no-builtin-memset"')
        super().add_ir_module(module)

    def finalize(self) -> None:
        self._is_entry = any(each.name.startswith(WRAPPER) for each in self._final_module.functions)
        super().finalize()

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        if not self._is_entry:
            return
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:
                function.linkage = llvm.Linkage.internal  # so that LLVM may change or drop it
        for unrolls in self.unrolls:
            tuning = llvm.create_pipeline_tuning_options(speed_level=2)
            tuning.loop_vectorization = tuning.slp_vectorization = False
            tuning.loop_unrolling, tuning.loop_interleaving = unrolls, False
            builder = llvm.create_pass_builder(self._codegen._tm, tuning)
            passes = builder.getModulePassManager()
            passes.add_refprune_pass()
            passes.run(self._final_module, builder)

    def _finalize_final_module(self) -> None:
        if self._is_entry:
            super()._finalize_final_module()
            return
        # Numba writes to a function's environment at once, so that much must exist.
        variables = self._final_module.global_variables
        environments = [str(each) for each in variables if each.name.startswith(ENVIRONMENT)]
        self._codegen._add_module(llvm.parse_assembly("\n".join(environments)))
        self._codegen._engine.finalize_object()
        self._finalized = True


class Pipeline(Compiler):
    """Numba's own, with our libraries. It runs under Numba's lock, so other code is untouched."""

    library = Library

    def compile_extra(self, function: Any) -> Any:
        codegen, was_collecting = self.state.targetctx.codegen(), gc.isenabled()
        usual, codegen._library_class = codegen._library_class, self.library
        gc.disable()  # compiling makes millions of objects, and few are garbage
        try:
            return super().compile_extra(function)
        finally:
            codegen._library_class = usual
            if was_collecting:
                gc.enable()


class Cache(NullCache):
    """A file for each compiled function, named after all that its machine code depends on.

    Numba's own cache numbers its files in an index, so two processes that compile at once can get
    each other's code. It also raises at a damaged file, and takes 0.3 s to load its first.
    """

    def __init__(self, key: str) -> None:
        self.key = key
        self.folder = Path(os.environ.get("NUMBA_CACHE_DIR") or cache.cache_folder()) / "compiled"

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        saved = cache.load(self._path(signature, context.codegen()))
        return saved and CompileResult._rebuild(context, *saved)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # addresses hold in this process alone
            cache.remove_unused(self.folder)
            cache.save(self._path(signature, compiled.codegen), compiled._reduce(), serialize.dumps)

    def _path(self, signature: Any, codegen: Any) -> Path:
        arguments = [_spell_out(kind) for kind in getattr(signature, "args", signature)]
        processor = codegen.magic_tuple()
        return self.folder / digest(self.key, arguments, processor, SOFTWARE)


def _spell_out(kind: Any) -> object:
    """A type as Numba tells it from others. Its name leaves out a tuple's module and fields."""
    if isinstance(kind, Reference):
        return str(kind), _spell_out(kind.target)
    if isinstance(kind, types.BaseNamedTuple):
        origin = kind.instance_class.__module__, kind.instance_class.__qualname__
        return origin, kind.fields, [_spell_out(field) for field in kind]
    if isinstance(kind, types.BaseTuple):
        return [_spell_out(item) for item in kind]
    return str(kind)


class UnrolledLibrary(Library):
    """For loops whose lengths are constants, which only a first pass brings to light."""

    unrolls = (False, True)


class Unrolling(Pipeline):
    library = UnrolledLibrary
