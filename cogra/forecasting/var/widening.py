"""Carry all that a VAR has learned over to one with more columns, which come last."""

from typing import Any

import numpy as np

_OPTIMIZER = ("vectors", "scalars", "clock")


def carry_over(old: dict[str, Any], new: dict[str, Any], lags: int) -> None:
    """Both are a model's arrays. An optimizer that keeps matrices starts afresh."""
    width, wider = old["errors"].shape[1], new["errors"].shape[1]
    columns, exog = np.arange(width), np.arange(len(old["inputs"]) - lags * width)
    inputs = np.append(np.arange(lags)[:, None] * wider + columns, lags * wider + exog)
    size = len(new["inputs"])
    params = np.append(columns[:, None] * size + inputs, wider * size + columns)
    new["errors"][:] = np.nan
    fits = all(old[name].shape[:-1] == new[name].shape[:-1] for name in _OPTIMIZER)
    for name, array in old.items():
        if name in _OPTIMIZER and not fits:
            continue
        if name.endswith("inputs"):
            new[name][..., inputs] = array
        elif name.endswith(("params", *_OPTIMIZER)) and array.shape != new[name].shape:
            if array.shape[-1] == len(params):
                new[name][..., params] = array
        else:
            new[name][tuple(map(slice, array.shape))] = array
