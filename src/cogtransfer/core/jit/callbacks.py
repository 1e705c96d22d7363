"""Hand a compiled model to other compiled code, so that the latter is compiled once for all."""

import functools
from typing import Any

from cogtransfer.core.jit.compiling import LOCK, TRUSTED, Compiler


@functools.cache
def callback(compiled: Any) -> Any:
    """A typed list, whose only item is the function.

    Given the function itself, Numba would look up its address at each call from Python, which takes
    as long as 50 likelihoods.
    """
    import numba.typed

    def in_a_list(item: Any) -> Any:
        items = numba.typed.List()
        items.append(item)
        return items

    with LOCK:
        compiler = Compiler()
        [signature] = compiled.nopython_signatures
        key = compiler.key(in_a_list, TRUSTED)
        return compiler.entry(in_a_list, key, [numba.types.FunctionType(signature)])(compiled)
