"""How loops call a rule: by its address, with a pointer to the `Step`.

A loop therefore compiles once for all optimizers, users' included. Numba's own ways are too slow
for a small model: a first-class function costs 30 µs each time that Python passes one, and a tuple
of arrays is copied field by field at every call.
"""

import functools
import math
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    is_jitted,
    lower_getattr_generic,
    models,
    register_model,
)

from cogra.jit import kernel
from cogra.optim.projection import project_onto_ball, project_onto_box
from cogra.optim.step import Step

_VECTOR, _MATRIX, _INTS = types.float64[::1], types.float64[:, ::1], types.int64[::1]
_ARRAYS = (_VECTOR, _VECTOR, _VECTOR, _INTS, _MATRIX, _MATRIX, _VECTOR, _INTS)
_STEP = types.NamedTuple((*_ARRAYS, types.float64, types.boolean, types.int64, types.int64), Step)


class _StepPointer(types.Opaque):  # type: ignore[misc]
    """To a rule, this has the attributes of a `Step`."""


_POINTER = _StepPointer("Step")
register_model(_StepPointer)(models.OpaqueModel)


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _StepPointer

    def generic_resolve(self, pointer: Any, name: str) -> Any:
        return _STEP[Step._fields.index(name)] if name in Step._fields else None


@lower_getattr_generic(_StepPointer)  # type: ignore[untyped-decorator]
def _load_field(context: Any, builder: Any, kind: Any, pointer: Any, name: str) -> Any:
    position = Step._fields.index(name)
    step = builder.bitcast(pointer, context.get_value_type(_STEP).as_pointer())
    field = builder.load(cgutils.gep_inbounds(builder, step, 0, position))
    # Without this promise, each store in a loop would force a reload, and nothing would vectorize.
    field.set_metadata("invariant.load", builder.module.add_metadata([]))
    return impl_ret_borrowed(context, builder, _STEP[position], field)


@intrinsic  # type: ignore[untyped-decorator]
def pin(typing_context: Any, step: Any) -> Any:
    """A pointer to `step` for `take_step`, valid until the calling function returns."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(cgutils.alloca_once_value(builder, arguments[0]), cgutils.voidptr_t)

    return _POINTER(_STEP), generate


@functools.cache
def address_of(rule: Any) -> int:
    """Compile a rule and find its machine code."""
    if not is_jitted(rule):
        raise ValueError(f"a rule must be decorated with @cogra.optim.compiled, and {rule} is not")
    result = rule.get_compile_result(types.none(_POINTER))
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


@intrinsic  # type: ignore[untyped-decorator]
def _call_rule(typing_context: Any, address: Any, step: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convention = context.call_conv
        pointer_type = convention.get_function_type(types.none, [_POINTER]).as_pointer()
        rule = builder.inttoptr(arguments[0], pointer_type)
        status, _ = convention.call_function(builder, rule, types.none, [_POINTER], arguments[1:])
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return types.none(types.int64, _POINTER), generate


@kernel
def take_step(step: Step, pinned: Any) -> None:
    """Run the rule, then return to the domain. `pinned` is `pin(step)`, made outside the loop."""
    step.clock[0] += 1
    _call_rule(step.address, pinned)
    if step.radius < math.inf:
        if step.box:
            project_onto_box(step.params, step.radius)
        else:
            project_onto_ball(step.params, step.radius)


@kernel
def take_one_step(step: Step) -> None:
    take_step(step, pin(step))
