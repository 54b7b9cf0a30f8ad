"""The one way in which an update rule is called, by every model and for a caller's parameters."""

import functools
import math
from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, is_jitted

from cogra.jit import Floats, Ints, kernel
from cogra.optim.projection import project_onto_ball, project_onto_box


class Needs(IntEnum):
    """What a rule finds in `Step.curvature`."""

    NOTHING = 0
    BLOCK_CURVATURE = 1
    """The largest eigenvalue of each block's Hessian."""
    DIAGONAL = 2
    """The Hessian's diagonal."""
    HESSIAN_PRODUCT = 3
    """The Hessian times `Step.vectors[0]`."""


class Step(NamedTuple):
    """All that a rule sees. It changes `params`, `vectors` and `scalars` in place."""

    params: Floats
    gradient: Floats
    curvature: Floats
    edges: Ints
    """Block b is `params[edges[b]:edges[b + 1]]`."""
    vectors: Floats
    scalars: Floats
    """The rule's memory: two matrices, whose shapes `Optimizer.memory` chooses."""
    settings: Floats
    clock: Ints
    """One number: the count of steps, this one included."""
    radius: float
    """Infinite where the domain is unbounded."""
    box: bool
    needs: int
    address: int


Rule = Callable[[Step], None]

_VECTOR, _MATRIX, _INTS = types.float64[::1], types.float64[:, ::1], types.int64[::1]
_ARRAYS = (_VECTOR, _VECTOR, _VECTOR, _INTS, _MATRIX, _MATRIX, _VECTOR, _INTS)
_STEP = types.NamedTuple((*_ARRAYS, types.float64, types.boolean, types.int64, types.int64), Step)


@functools.cache
def address_of(rule: Any) -> int:
    """Compile a rule and find its machine code.

    Loops call rules by address, so each loop compiles once for all optimizers, users' included.
    Numba's first-class functions do the same, but cost 30 µs each time that Python passes one.
    """
    if not is_jitted(rule):
        raise ValueError(f"a rule must be decorated with @cogra.optim.compiled, and {rule} is not")
    result = rule.get_compile_result(types.none(_STEP))
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


@intrinsic  # type: ignore[untyped-decorator]
def _call_rule(typing_context: Any, address: Any, step: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convention = context.call_conv
        pointer_type = convention.get_function_type(types.none, [_STEP]).as_pointer()
        rule = builder.inttoptr(arguments[0], pointer_type)
        status, _ = convention.call_function(builder, rule, types.none, [_STEP], arguments[1:])
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return types.none(types.int64, _STEP), generate


@kernel
def take_step(step: Step) -> None:
    """Run the rule on `step.gradient` and `step.curvature`, then return to the domain."""
    step.clock[0] += 1
    _call_rule(step.address, step)
    if step.radius < math.inf:
        if step.box:
            project_onto_box(step.params, step.radius)
        else:
            project_onto_ball(step.params, step.radius)
