"""Take a step back, without having copied the state before it."""

from collections.abc import Callable

import numpy as np

from cogra.storage.checkpoint import State, restore_arrays

_FEWEST_STEPS = 4


class Journal:
    """An earlier copy of the state, and the steps since. Those are taken again to undo a later one.

    The copy is renewed once the steps' inputs outweigh it, so on average a step copies no more
    than its inputs. A rule that may not give the same result twice is not `repeatable`.
    """

    def __init__(self, state: State, repeatable: bool) -> None:
        self._state, self._copy = state, {name: np.empty_like(a) for name, a in state.items()}
        steps = sum(array.size for array in state.values()) // (3 * state["params"].size)
        self._room = max(steps, _FEWEST_STEPS) if repeatable else 1
        self._steps: list[Callable[[], None]] | None = None

    def forget(self) -> None:
        """The state was changed from outside."""
        self._steps = None

    def attempt(self, step: Callable[[], None], conclude: Callable[[], None]) -> None:
        """Call both. If either raises, the state is as it was."""
        steps, self._steps = self._steps, None
        if steps is None or len(steps) >= self._room:
            restore_arrays(self._copy, self._state)
            steps = []
        try:
            step()
            conclude()
        except BaseException:
            restore_arrays(self._state, self._copy)
            for earlier in steps:
                earlier()
            raise
        steps.append(step)
        self._steps = steps
