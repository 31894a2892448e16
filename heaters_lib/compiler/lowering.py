"""Teach Numba to read, write and call through a pointer to a `Layout`."""

import functools
import itertools
from typing import Any

from llvmlite import ir
from numba import from_dtype, typeof, types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from heaters_lib.compiler.functions import compile_function
from heaters_lib.compiler.layout import Layout
from heaters_lib.compiler.pipelines import DISGUISE, ForRanking

_serial = itertools.count()
_SIZE = ir.IntType(64)


class Pointer(types.Type):
    """The Numba type of `self`. Its name is unique, so a redefined class never runs old code."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        super().__init__(f"{layout.cls.__name__}#{next(_serial)}")


class Method(types.Callable):
    """`self.name`: the same pointer, and the function to call it with."""

    def __init__(self, owner: Pointer, function: Any) -> None:
        self.owner, self.function = owner, function
        super().__init__(f"{owner}.{function.dispatcher.__name__}")

    @property
    def key(self) -> Any:
        return self.owner, self.function

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        return self.function.get_call_type(context, (self.owner, *args), kws).as_method()

    def get_call_signatures(self) -> Any:
        return self.function.get_call_signatures()

    def get_impl_key(self, signature: Any) -> Any:
        return self.function.get_impl_key(signature)


register_model(Pointer)(models.OpaqueModel)
register_model(Method)(models.OpaqueModel)
pointer_to = functools.cache(Pointer)


@functools.cache
def _attribute_type(owner: Pointer, name: str) -> Any:
    layout, name = owner.layout, name.removeprefix(DISGUISE)
    if name in layout.parts:
        return pointer_to(layout.parts[name])
    if name == "_the_ranking":
        ranking = compile_function(layout.methods["_the_policy"], layout.checked, pipeline=ForRanking)
        return Method(owner, typeof(ranking))
    if name in layout.methods:
        return Method(owner, typeof(compile_function(layout.methods[name], layout.checked)))
    if name in layout.constants:
        value = layout.constants[name]
        return typeof(compile_function(value, layout.checked) if callable(value) else value)
    if name in layout.fields:
        base, shape, _ = layout.tables[name]
        table = types.Array(from_dtype(base), len(shape), "C", readonly=name in layout.shared)
        return table if shape else from_dtype(base)
    return None


@infer_getattr
class _Attributes(AttributeTemplate):
    key = Pointer

    def generic_resolve(self, owner: Pointer, name: str) -> Any:  # type: ignore[override]
        return _attribute_type(owner, name)


def _size(builder: Any, layout: Layout, pointer: Any, name: str, axis: int | None) -> Any:
    """The length of a table's axis or, without an axis, a member's place: a constant, or from the head."""
    known = layout.offsets.get(name) if axis is None else layout.tables[name].shape[axis]
    if known is not None:
        return _SIZE(known)
    head = builder.bitcast(pointer, _SIZE.as_pointer())
    size = builder.load(builder.gep(head, [_SIZE(layout.head.index((name, axis)))], inbounds=True))
    size.set_metadata("invariant.load", builder.module.add_metadata([]))
    size.set_metadata("range", builder.module.add_metadata([_SIZE(1), _SIZE(2**48)]))
    return size


def _address(builder: Any, owner: Pointer, pointer: Any, name: str, element: Any) -> Any:
    offset = _size(builder, owner.layout, pointer, name, None)
    return builder.bitcast(builder.gep(pointer, [offset], inbounds=True), element.as_pointer())


@lower_getattr_generic(Pointer)
def _read(context: Any, builder: Any, owner: Pointer, pointer: Any, name: str) -> Any:
    name = name.removeprefix(DISGUISE)
    kind, layout = _attribute_type(owner, name), owner.layout
    if isinstance(kind, Method):
        return pointer
    if name in layout.constants:
        is_text = isinstance(layout.constants[name], str)
        return (
            context.get_constant_generic(builder, kind, layout.constants[name])
            if is_text
            else context.get_dummy_value()
        )
    if isinstance(kind, Pointer):
        return _address(builder, owner, pointer, name, ir.IntType(8))
    address = _address(builder, owner, pointer, name, context.get_data_type(getattr(kind, "dtype", kind)))
    if not isinstance(kind, types.Array):
        return context.unpack_value(builder, kind, address)
    shape = [_size(builder, layout, pointer, name, axis) for axis in range(kind.ndim)]
    strides = [_SIZE(layout.tables[name].base.itemsize)]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    context.populate_array(
        array, data=address, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()


def _copy_into(table: Any, values: Any) -> None:
    table[:] = values


@lower_setattr_generic(Pointer)
def _write(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    (owner, given), (pointer, value) = signature.args, args
    kind = _attribute_type(owner, name)
    if name not in owner.layout.fields:
        raise TypingError(f"self.{name} is not a number or an array, so it cannot change during a run")
    if isinstance(kind, types.Array):
        table = _read(context, builder, owner, pointer, name)
        writable = kind.copy(readonly=False)  # in Python too, this would leave what it shares alone
        context.compile_internal(builder, _copy_into, types.none(writable, given), [table, value])
    else:
        address = _address(builder, owner, pointer, name, context.get_data_type(kind))
        context.pack_value(builder, kind, value, address)


def row_pointer(layout: Layout) -> Any:
    """A compiled function from a two-dimensional array of bytes and a row number to the object there."""

    @intrinsic
    def row(_: Any, rows: Any, number: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            array = context.make_array(rows)(context, builder, args[0])
            stride = cgutils.unpack_tuple(builder, array.strides)[0]
            return builder.gep(array.data, [builder.mul(args[1], stride)], inbounds=True)

        return pointer_to(layout)(rows, types.intp), generate

    return row


@intrinsic
def rarely(_: Any, condition: Any) -> Any:
    """The condition, with a hint that keeps the work under it out of the usual path's way."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bit = ir.IntType(1)
        expect = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(bit, [bit, bit]), "llvm.expect.i1"
        )
        return builder.call(expect, [args[0], bit(0)])

    return types.boolean(types.boolean), generate
