"""Hand a named tuple to compiled code by its address.

Numba spreads a tuple of thirty arrays into two hundred arguments at every call, and counts a
reference to each array. That is slow to compile, and to run. Give `Reference(its type)` in an
entry's signature instead. Compiled code can then read the tuple's fields by name, and no more.
"""

from typing import Any

from numba.core import cgutils, types
from numba.core.imputils import impl_ret_borrowed
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_cast,
    lower_getattr_generic,
    models,
    register_model,
    unbox,
)


class Reference(types.Type):
    """It lasts as long as the call from Python, so it must not be returned or kept."""

    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"Reference({target}, {target.fields})")  # which keys the disk cache

    @property
    def key(self) -> Any:
        return self.target

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if context.can_convert(other, self.target) else None

    def field(self, name: str) -> Any:
        """A named tuple within it is a reference too."""
        kind = self.target[self.target.fields.index(name)]
        return Reference(kind) if isinstance(kind, types.BaseNamedTuple) else kind


@register_model(Reference)
class _Layout(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: Reference) -> None:
        super().__init__(manager, reference, cgutils.voidptr_t)


@infer_getattr
class _Fields(AttributeTemplate):
    key = Reference

    def generic_resolve(self, reference: Reference, name: str) -> Any:
        return reference.field(name) if name in reference.target.fields else None


@lower_getattr_generic(Reference)
def _read(context: Any, builder: Any, reference: Reference, address: Any, name: str) -> Any:
    whole = builder.bitcast(address, context.get_value_type(reference.target).as_pointer())
    field = cgutils.gep_inbounds(builder, whole, 0, reference.target.fields.index(name))
    if isinstance(kind := reference.field(name), Reference):
        return builder.bitcast(field, cgutils.voidptr_t)
    return impl_ret_borrowed(context, builder, kind, builder.load(field))


@lower_cast(types.BaseNamedTuple, Reference)
def _refer(context: Any, builder: Any, kind: Any, reference: Reference, value: Any) -> Any:
    value = context.cast(builder, value, kind, reference.target)
    return builder.bitcast(cgutils.alloca_once_value(builder, value), cgutils.voidptr_t)


@unbox(Reference)
def _take(reference: Reference, given: Any, c: Any) -> Any:
    taken = c.unbox(reference.target, given)
    address = cgutils.alloca_once_value(c.builder, taken.value)

    def release() -> None:
        if taken.cleanup:
            taken.cleanup()
        c.context.nrt.decref(c.builder, reference.target, c.builder.load(address))

    return NativeValue(c.builder.bitcast(address, cgutils.voidptr_t), taken.is_error, release)
