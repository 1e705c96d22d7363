"""The array types that kernels pass around, and views of them that cannot be changed."""

import functools
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]
Array = TypeVar("Array", bound=NDArray[Any])


def read_only(array: Array) -> Array:
    """A view for a model to see. Writing to it is an error, in compiled code too."""
    view = array.view()
    view.flags.writeable = False
    return view


@functools.cache
def compiled_read_only() -> Any:
    """Compiled code has no flags to set, so this changes the array's type, which costs nothing."""
    from numba.extending import intrinsic

    def retype(typing_context: Any, array: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            if context.enable_nrt:
                context.nrt.incref(builder, array, arguments[0])
            return arguments[0]

        return array.copy(readonly=True)(array), generate

    return intrinsic(retype)
