"""A caller's array, or list or dict of arrays, as the one vector that a rule steps."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cogra.checks import LARGEST_SQUARABLE
from cogra.compiled.jit import Floats

Shapes = Sequence[int] | Sequence[Sequence[int]] | Mapping[str, Sequence[int]]


def shapes_of(params: Any) -> Shapes:
    if isinstance(params, Mapping):
        return {name: np.shape(array) for name, array in params.items()}
    if isinstance(params, list | tuple) and all(isinstance(one, np.ndarray) for one in params):
        return [array.shape for array in params] or (0,)
    return tuple(np.shape(params))


class Arrangement:
    """The vector has the blocks one after another. Of several arrays, each is a block."""

    def __init__(self, shapes: Shapes, blocks: ArrayLike | None) -> None:
        given: Any = shapes
        self.is_single = not isinstance(given, Mapping) and all(map(np.isscalar, given))
        self._is_named = isinstance(given, Mapping)
        if self._is_named and not all(isinstance(name, str) for name in given):
            raise ValueError(f"the keys of params must be strings, not {list(given)}")
        parts = given.items() if self._is_named else enumerate([given] if self.is_single else given)
        self._shapes: dict[Any, tuple[int, ...]] = {key: tuple(shape) for key, shape in parts}
        self.block_sizes = [math.prod(shape) for shape in self._shapes.values()]
        self._cuts = np.cumsum([0, *self.block_sizes]).tolist()
        if not (self.block_sizes and all(self.block_sizes)):
            raise ValueError("params is empty" if self.is_single else "params has an empty array")
        self.blocks = None if blocks is None else np.array(blocks)
        self._order: Any = slice(None)
        if self.blocks is not None:
            if not self.is_single:
                raise ValueError("blocks is for one array; of several, each is a block")
            if self.blocks.shape != self.shapes or self.blocks.dtype.kind not in "iu":
                raise ValueError(
                    f"blocks must be whole numbers in the shape of params, {self.shapes}"
                )
            self._order = np.argsort(self.blocks.ravel(), kind="stable")
            self.block_sizes = np.unique_counts(self.blocks).counts.tolist()

    @property
    def shapes(self) -> Any:
        return self._packed(list(self._shapes.values()))

    def parts(self, name: str, given: Any) -> list[Any]:
        """What `given` has for each array."""
        if self.is_single:
            return [given]
        if self._is_named:
            if not (isinstance(given, Mapping) and given.keys() == self._shapes.keys()):
                raise ValueError(f"{name} must be a dict with the keys {list(self._shapes)}")
        elif isinstance(given, Mapping) or np.isscalar(given) or len(given) != len(self._shapes):
            raise ValueError(f"{name} must be a list of {len(self._shapes)} arrays")
        return [given[key] for key in self._shapes]

    def gather(self, name: str, given: Any) -> Floats:
        """A new vector."""
        vector = np.empty(self._cuts[-1])
        parts = zip(self._shapes.items(), self.parts(name, given), self._views(vector), strict=True)
        for (key, shape), part, view in parts:
            array = np.asarray(part, dtype=np.float64)
            label = name if self.is_single else f"{name}[{key!r}]"
            if array.shape != shape:
                raise ValueError(f"{label} has shape {array.shape}, and {shape} was expected")
            if not (usable := np.abs(array) < LARGEST_SQUARABLE).all():  # rules square them
                at = np.argwhere(~usable)[0].tolist()
                raise ValueError(
                    f"{label}{at} is {array[*at]}; it must be below {LARGEST_SQUARABLE:g}"
                )
            view[...] = array
        return np.asarray(vector[self._order])

    def arrays(self, vector: Floats) -> list[NDArray[np.float64]]:
        """They may share the memory of `vector`."""
        if self.blocks is None:
            return self._views(vector)
        unsorted = np.empty_like(vector)
        unsorted[self._order] = vector
        return self._views(unsorted)

    def scatter(self, vector: Floats) -> Any:
        """In the form of the caller's parameters."""
        return self._packed(self.arrays(vector))

    def _views(self, vector: Floats) -> list[NDArray[np.float64]]:
        places = zip(self._cuts, self._cuts[1:], self._shapes.values(), strict=False)
        return [vector[start:stop].reshape(shape) for start, stop, shape in places]

    def _packed(self, parts: list[Any]) -> Any:
        if self._is_named:
            return dict(zip(self._shapes, parts, strict=True))
        return parts[0] if self.is_single else parts
