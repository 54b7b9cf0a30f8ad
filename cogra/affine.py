"""The map x ↦ W x + μ and its derivatives, which `VAR` and `LinearModel` share.

The parameters are W by rows, then μ if the model has one.
"""

from cogra.jit import Floats, kernel
from cogra.optim.step import Needs, Step, take_step
from cogra.vectors import dot, set_scaled


@kernel
def apply(params: Floats, inputs: Floats, out: Floats) -> None:
    width = len(inputs)
    bias = params[len(out) * width :]
    for i in range(len(out)):
        out[i] = dot(params[i * width :][:width], inputs) + (bias[i] if len(bias) else 0.0)


@kernel
def _backpropagate(slopes: Floats, inputs: Floats, out: Floats) -> None:
    width = len(inputs)
    for i in range(len(slopes)):
        set_scaled(out[i * width :][:width], slopes[i], inputs)
    set_scaled(out[len(slopes) * width :], 1.0, slopes)


@kernel
def learn(step: Step, inputs: Floats, slopes: Floats, bends: Floats) -> None:
    """One optimizer step, from the loss's first and second derivatives by each output.

    `slopes` is used up as scratch space.
    """
    _backpropagate(slopes, inputs, step.gradient)
    width = len(inputs)
    if step.needs == Needs.BLOCK_CURVATURE:
        bend = 0.0
        for value in bends:
            bend = max(bend, value)
        step.curvature[0] = bend * dot(inputs, inputs)
        if len(step.edges) > 2:
            step.curvature[1] = bend
        elif len(step.params) > len(bends) * width:  # μ shares the only block
            step.curvature[0] += bend
    elif step.needs == Needs.DIAGONAL:
        for i in range(len(bends)):
            row, bend = step.curvature[i * width :][:width], bends[i]
            for j in range(width):
                row[j] = bend * inputs[j] * inputs[j]
        set_scaled(step.curvature[len(bends) * width :], 1.0, bends)
    elif step.needs == Needs.HESSIAN_PRODUCT:
        apply(step.vectors[0], inputs, slopes)
        for i in range(len(slopes)):
            slopes[i] *= bends[i]
        _backpropagate(slopes, inputs, step.curvature)
    take_step(step)
