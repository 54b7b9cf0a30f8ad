"""The package's own exceptions. Bad input is a plain `ValueError`."""


class DivergenceError(ArithmeticError):
    """A model's numbers overflowed, usually under a learning rate that is too large."""


class CheckpointError(ValueError):
    """A file is not a checkpoint that this version can read."""
