"""Hand a named tuple to compiled code by its address.

Numba spreads a tuple of thirty arrays into two hundred arguments at every call, and counts a
reference to each array. That is slow to compile, and to run. Give `Reference(its type)` in an
entry's signature instead. Compiled code can then read the tuple's fields by name, and no more.
A reference may know some of those fields, which are then read as constants.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import impl_ret_borrowed
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_cast,
    lower_getattr_generic,
    models,
    register_model,
    unbox,
)
from numba.np.arrayobj import populate_array

from cogtransfer.core.jit.tailoring import Alike, Shared


class Reference(types.Type):
    """It lasts as long as the call from Python, so it must not be returned or kept."""

    def __init__(self, target: Any, shared: Shared = ()) -> None:
        self.target, self.shared = target, shared
        super().__init__(f"Reference({target}, {target.fields}, {shared})")  # keys the disk cache

    @property
    def key(self) -> Any:
        return self.target, self.shared

    def can_convert_from(self, context: Any, other: Any) -> Any:
        is_safe = not self.shared and context.can_convert(other, self.target)
        return Conversion.safe if is_safe else None

    def field(self, name: str) -> Any:
        """A named tuple within it is a reference too."""
        kind = self.target[self.target.fields.index(name)]
        if getattr(dict(self.shared).get(name), "entry", None) is not None:
            return kind.copy(layout="A")  # its strides are 0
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
    value, known = builder.load(field), dict(reference.shared).get(name)
    if isinstance(known, Alike):
        value = _with_constants(context, builder, kind, value, known)
    elif known is not None:
        value = context.get_constant(kind, known)
    return impl_ret_borrowed(context, builder, kind, value)


def _with_constants(context: Any, builder: Any, kind: Any, value: Any, known: Alike) -> Any:
    array = context.make_array(kind)(context, builder, value)
    given = cgutils.unpack_tuple(builder, array.shape)
    shape = [
        own if size is None else cgutils.intp_t(size)
        for own, size in zip(given, known.shape, strict=True)
    ]
    item = context.get_data_type(kind.dtype)
    data, strides = array.data, [cgutils.intp_t(context.get_abi_sizeof(item))]
    if known.entry is not None:
        data = cgutils.global_constant(
            builder, builder.module.get_unique_name("entry"), item(known.entry)
        )
        strides = [cgutils.intp_t(0)]
    for size in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], size))
    populate_array(
        array, data, shape, strides, context.get_abi_sizeof(item), array.meminfo, array.parent
    )
    return array._getvalue()


def assuming(shared: Shared) -> Any:
    """A function for compiled code, which returns its reference as one that knows these fields."""

    def assume(typing_context: Any, reference: Any) -> Any:
        return Reference(reference.target, shared)(reference), lambda *given: given[-1][0]

    return intrinsic(assume)


def on_stack(size: int) -> Any:
    """`np.zeros` for an entry, of a size that is known. LLVM can keep such numbers in registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.return_type)(context, builder)
        room = cgutils.alloca_once_value(builder, ir.ArrayType(ir.DoubleType(), size)(None))
        data = cgutils.gep_inbounds(builder, room, 0, 0)
        populate_array(array, data, [cgutils.intp_t(size)], [cgutils.intp_t(8)], 8, None)
        return array._getvalue()

    return intrinsic(lambda typing_context, length: (types.float64[::1](length), generate))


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


def function_at(signature: Any) -> Any:
    """A function for compiled code, which turns an entry's address into that entry.

    Numba would look the address up at each call from Python, which takes as long as 50 likelihoods.
    """
    kind = types.FunctionType(signature)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function = cgutils.create_struct_proxy(kind)(context, builder)
        function.jit_addr = builder.inttoptr(arguments[0], cgutils.voidptr_t)
        return function._getvalue()

    return intrinsic(lambda typing_context, address: (kind(types.intp), generate))
