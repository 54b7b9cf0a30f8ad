"""Call a compiled function by its address, with a pointer to a named tuple.

The caller then compiles once for all such functions, users' included. Numba's own ways are too
slow for a small model: a first-class function costs 30 µs each time that Python passes one, and a
tuple of arrays is copied field by field at every call.
"""

from typing import Any

import numba
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)

from cogra.compiled.jit import Ints, intrinsic_for


class _Pointer(types.Opaque):  # type: ignore[misc]
    """To compiled code, this has the attributes of the tuple that it points to."""

    def __init__(self, target: Any) -> None:
        self.target = target
        # Machine code is found by a name that includes this one.
        super().__init__(f"{target.instance_class.__name__}_{target[0].dtype}")

    @property
    def key(self) -> Any:
        return self.target


register_model(_Pointer)(models.OpaqueModel)


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _Pointer

    def generic_resolve(self, pointer: Any, name: str) -> Any:
        target = pointer.target
        return target[target.fields.index(name)] if name in target.fields else None


@lower_getattr_generic(_Pointer)  # type: ignore[untyped-decorator]
def _load_field(context: Any, builder: Any, kind: Any, pointer: Any, name: str) -> Any:
    position = kind.target.fields.index(name)
    fields = builder.bitcast(pointer, context.get_value_type(kind.target).as_pointer())
    field = builder.load(cgutils.gep_inbounds(builder, fields, 0, position))
    # Without this promise, each store in a loop would force a reload, and nothing would vectorize.
    field.set_metadata("invariant.load", builder.module.add_metadata([]))
    return impl_ret_borrowed(context, builder, kind.target[position], field)


@lower_setattr_generic(_Pointer)  # type: ignore[untyped-decorator]
def _store_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    """Allow `fields.name -= x`, which ends by assigning an array to the field that it came from.

    Copying another array in would also change earlier references to the field, unlike in Python.
    """
    kind, array = signature.args
    if not isinstance(array, types.Array):
        raise TypeError(f"{name} cannot be assigned")
    held = _load_field(context, builder, kind, arguments[0], name)
    old, new = (context.make_array(array)(context, builder, one) for one in (held, arguments[1]))
    moved = builder.icmp_unsigned("!=", old.data, new.data)
    resized = builder.icmp_unsigned("!=", old.nitems, new.nitems)
    if context.enable_nrt:
        context.nrt.decref(builder, array, held)
    with cgutils.if_unlikely(builder, builder.or_(moved, resized)):
        message = f"compiled code cannot replace .{name}; fill it, with .{name}[:] = ..."
        context.call_conv.return_user_exc(builder, ValueError, (message,))


class StandIn:
    """A Python object that reaches a compiled function as a pointer to its `_fields()`."""

    __slots__ = ()

    def _fields(self) -> tuple[Any, ...]:
        raise NotImplementedError


@typeof_impl.register(StandIn)  # type: ignore[untyped-decorator]
def _type_of_stand_in(value: StandIn, context: Any) -> Any:
    return _Pointer(numba.typeof(value._fields()))


@unbox(_Pointer)  # type: ignore[untyped-decorator]
def _unbox_stand_in(kind: Any, stand_in: Any, unboxer: Any) -> Any:
    builder, python = unboxer.builder, unboxer.pyapi
    fields = python.call_method(stand_in, "_fields")
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, fields)):
        builder.ret(python.get_null_object())
    native = unboxer.unbox(kind.target, fields)

    def release() -> None:
        if unboxer.context.enable_nrt:
            unboxer.context.nrt.decref(builder, kind.target, native.value)
        python.decref(fields)

    pointer = builder.bitcast(cgutils.alloca_once_value(builder, native.value), cgutils.voidptr_t)
    return NativeValue(pointer, native.is_error, release)


def _itself(fields: tuple[Any, ...]) -> Any:
    return fields


@intrinsic_for(_itself)
def pin(typing_context: Any, fields: Any) -> Any:
    """A pointer to a named tuple, valid until the calling function returns."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(cgutils.alloca_once_value(builder, arguments[0]), cgutils.voidptr_t)

    return _Pointer(fields)(fields), generate


_addresses: dict[Any, int] = {}


def address_of(function: Any, example: tuple[Any, ...]) -> int:
    """Compile a function for a pointer to a tuple like `example`, and find its machine code."""
    key = function, example[0].dtype  # of the fields, only the first ones vary in type
    if key not in _addresses:
        result = function.get_compile_result(types.none(_Pointer(numba.typeof(example))))
        _addresses[key] = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
    return _addresses[key]


def _call_interpreted(address: Any, fields: Any, calls: Ints) -> None:
    """Without a compiler, every address is a `callbacks.Callback`."""
    calls[0] += 1
    try:
        address.function()
    except BaseException:
        calls[0] -= 1
        raise


@intrinsic_for(_call_interpreted)
def call_at(typing_context: Any, address: Any, pointer: Any, calls: Any) -> Any:
    """Call the function at `address_of(function, fields)` with `pin(fields)`.

    The call is counted in `calls[0]` before it starts, and taken off again if it raises.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        counter = context.make_array(calls)(context, builder, arguments[2]).data

        def count(change: int) -> None:
            before = builder.load(counter)
            builder.store(builder.add(before, before.type(change)), counter)

        convention = context.call_conv
        function_type = convention.get_function_type(types.none, [pointer]).as_pointer()
        function = builder.inttoptr(arguments[0], function_type)
        count(1)
        status, _ = convention.call_function(
            builder, function, types.none, [pointer], [arguments[1]]
        )
        with cgutils.if_unlikely(builder, status.is_error):
            count(-1)
            convention.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return types.none(types.int64, pointer, calls), generate
