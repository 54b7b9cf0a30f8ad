"""Stepping a caller's own parameters."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cogra.compiled.jit import Floats, without_dispatch
from cogra.errors import DivergenceError
from cogra.optim.arrangement import Arrangement, Shapes
from cogra.optim.calling import take_one_step
from cogra.optim.curvature import curvature_for
from cogra.optim.journal import Journal
from cogra.optim.step import Needs, Recipe, Step
from cogra.optim.workspace import allocate, is_built_in, learned_arrays, set_params
from cogra.storage.checkpoint import Checkpointable, State, restore_arrays


class OptimizerState(Checkpointable):
    """What an optimizer remembers about your own parameters. `Optimizer.init` makes it.

    Parameters
    ----------
    optimizer
        The optimizer whose rule takes the steps.
    shape
        The shape of the parameters, or a list or dict with the shapes of several arrays.
    blocks
        Each parameter's block number, in the shape of one array. By default an array is a block.

    Examples
    --------
    >>> import numpy as np
    >>> from cogra import optim
    >>> params = np.zeros(2)
    >>> state = optim.MetaGrad(radius=10.0).init(params)
    >>> for _ in range(1000):
    ...     state.step(params, gradient=np.sign(params - [3.0, 4.0]))
    >>> params.round()
    array([3., 4.])
    """

    _kind = "OptimizerState"

    def __init__(self, optimizer: Recipe, shape: Shapes, blocks: ArrayLike | None = None) -> None:
        self.optimizer = optimizer
        self._arrangement = Arrangement(shape, blocks)
        self._step = allocate(optimizer, self._arrangement.block_sizes)
        # A user's rule may draw random numbers.
        self._journal = Journal(self._state(), repeatable=is_built_in(optimizer))

    def step(self, params: Any, gradient: Any, curvature: Any = None) -> None:
        """Take one step, and update `params` in place.

        Parameters
        ----------
        params
            The parameters: a writable array of floats, or a list or dict of such, as in `init`.
            You may edit them between steps.
        gradient
            The loss's gradient at `params`, in the same form.
        curvature
            Cogra and vSGD need it: for each block, in the order of the block numbers, the largest
            eigenvalue of this example's Hessian. Global sharing uses their sum, and local sharing
            also takes the Hessian's diagonal in the form of `params`.

            Or a function that multiplies a vector by that Hessian, both in the form of `params`.
            It is called once for each block, or under local sharing for each parameter. Power
            iteration and AdaptiveSA need this form.

        Raises
        ------
        DivergenceError
            If the step would overflow. The parameters and this state then stay as they were.

        Examples
        --------
        >>> import numpy as np
        >>> from cogra import optim
        >>> params = np.zeros(2)
        >>> state = optim.Cogra().init(params)
        >>> state.step(params, gradient=params - [3.0, 4.0], curvature=1.0)
        >>> params
        array([3., 4.])
        """
        if isinstance(params, np.ndarray) and self._was_given_rows_of(params):
            OptimizerState.__init__(self, self.optimizer, params.shape)
        arrays, gather = self._arrangement.parts("params", params), self._arrangement.gather
        for array in arrays:
            if not (isinstance(array, np.ndarray) and array.dtype.kind == "f"):
                raise ValueError("params must be a NumPy array of floats, to be changed in place")
            if not array.flags.writeable:
                raise ValueError("params is read-only")
        values, slopes, bends = gather("params", params), gather("gradient", gradient), np.zeros(0)
        if self._step.needs != Needs.NOTHING and callable(curvature):
            bends = curvature_for(self._step, slopes, partial(self._multiply, curvature))
        elif self._step.needs != Needs.NOTHING:
            bends = self._shared(curvature)
        coarsest = min(array.dtype for array in arrays)
        self._journal.attempt(
            partial(_take, self.optimizer, self._step, values, coarsest, slopes, bends),
            partial(self._write, arrays),
        )

    def _was_given_rows_of(self, params: NDArray[Any]) -> bool:
        """A list given to `init` may have stood for one array, which is then one block."""
        if self._step.clock[0] or self._arrangement.is_single or not params.ndim:
            return False
        return bool(self._arrangement.shapes == [params.shape[1:]] * len(params))

    def _write(self, arrays: list[NDArray[Any]]) -> None:
        pairs = list(zip(arrays, self._arrangement.arrays(self._step.params), strict=True))
        if not all((np.abs(new) <= np.finfo(array.dtype).max).all() for array, new in pairs):
            raise DivergenceError(f"{self.optimizer!r} overflowed, so this step was not taken")
        for array, new in pairs:
            array[...] = new

    def _multiply(self, hessian: Callable[[Any], Any], block: slice, vector: Floats) -> Floats:
        padded = np.zeros(len(self._step.params))
        padded[block] = vector
        product = hessian(self._arrangement.scatter(padded))
        return self._arrangement.gather("curvature(vector)", product)[block]

    def _shared(self, curvature: Any) -> Floats:
        """The caller's curvature as one number for each learning rate."""
        arrangement, sizes = self._arrangement, self._arrangement.block_sizes
        if self._step.needs >= Needs.HESSIAN_PRODUCT:
            raise ValueError(
                f"{self.optimizer!r} needs Hessian-vector products; "
                "pass a function that makes them as curvature"
            )
        if curvature is None:
            raise ValueError(
                f"{type(self.optimizer).__name__} needs curvature, one number a block; "
                "MetaGrad needs gradients only"
            )
        local = self._step.needs == Needs.DIAGONAL
        if arrangement.is_single:
            is_diagonal = np.shape(curvature) == arrangement.shapes and sum(sizes) > len(sizes)
        elif np.isscalar(curvature) or getattr(curvature, "shape", None) == ():
            is_diagonal = False
        else:
            is_keyed = isinstance(curvature, Mapping)
            parts = arrangement.parts("curvature", curvature) if is_keyed else curvature
            is_diagonal = any(np.ndim(part) for part in parts)
            curvature = curvature if is_diagonal else parts
        if is_diagonal and (local or not arrangement.is_single):
            array = arrangement.gather("curvature", curvature)
        else:
            array = np.array(curvature, dtype=np.float64).ravel()
        if not ((array >= 0) & (array < math.inf)).all():
            raise ValueError(f"curvature must be finite and not negative, not {curvature!r}")
        if local and is_diagonal:
            return array
        single = len(self._step.edges) == 2
        if array.size != len(sizes) and not (single and array.size == 1):
            raise ValueError(f"curvature has {array.size} numbers for {len(sizes)} blocks")
        if local:
            return np.repeat(array, sizes)
        # A rule may have split the caller's one block.
        return np.full(len(self._step.edges) - 1, array.sum() if single else array)

    def _config(self) -> dict[str, Any]:
        shapes, blocks = self._arrangement.shapes, self._arrangement.blocks
        numbers = None if blocks is None else blocks.tolist()
        return {"optimizer": self.optimizer, "shape": shapes, "blocks": numbers}

    def _state(self) -> State:
        return learned_arrays(self._step)

    def _restore(self, state: State) -> None:
        restore_arrays(self._state(), state)
        self._journal.forget()

    def __repr__(self) -> str:
        return f"<state of {self.optimizer!r} for parameters of shape {self._arrangement.shapes}>"


def _take(
    optimizer: Recipe, step: Step, values: Floats, held_as: Any, slopes: Floats, bends: Floats
) -> None:
    set_params(optimizer, step, values, held_as)
    step.gradient[:], step.curvature[: len(bends)] = slopes, bends
    without_dispatch(take_one_step, step)(step)
