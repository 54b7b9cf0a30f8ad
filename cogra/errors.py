"""The package's own exceptions. Bad input is a plain `ValueError`."""


class DivergenceError(ArithmeticError):
    """A model's numbers overflowed or its fed-back forecast exploded.

    The usual cause is a learning rate that is too large.

    Examples
    --------
    >>> import cogra
    >>> model = cogra.LinearModel("squared", cogra.optim.OGD(lr=100.0, schedule="constant"))
    >>> try:
    ...     model.learn_many([[1.0]] * 100, [1.0] * 100)
    ... except cogra.DivergenceError:
    ...     print("diverged at row", model.rows_seen)
    diverged at row 78
    """


class CheckpointError(ValueError):
    """A file is not a checkpoint that this version can read.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import cogra
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "notes.txt")
    ...     _ = path.write_text("not a model")
    ...     cogra.load(path)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    cogra.errors.CheckpointError: ...notes.txt is not a cogra checkpoint...
    """
