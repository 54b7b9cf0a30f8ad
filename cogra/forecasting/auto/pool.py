"""The members, and how far each is trusted before there is evidence."""

import numpy as np

from cogra.forecasting.auto.direct import Design
from cogra.forecasting.auto.mixing import mix_type

DESIGNS = {
    "own_slow": Design(lags=28, forgetting=0.0005, adjusted=True),
    "across_fast": Design(lags=2, forgetting=0.01, across=True),
    "across_slow": Design(lags=8, forgetting=0.001, across=True),
}
MEMBERS = ("last", "trend", "usual", "echo", "recursive", *DESIGNS)
LAST, TREND, USUAL, ECHO, RECURSIVE, FIRST_DIRECT = range(6)
MIX = mix_type(len(MEMBERS))

PRIORS = np.array(
    [{"trend": 0.8, "echo": 0.1, "recursive": 0.1}.get(name, 0.0) for name in MEMBERS]
)

REPORTED = {
    "last": ("last",),
    "mean": ("trend", "usual"),
    "season": ("echo",),
    "recursive": ("recursive",),
    "own_fast": (),  # no such member, but callers read the column
    **{name: (name,) for name in DESIGNS},
}
"""The columns of `AutoForecaster.weights`, and the members that each adds up."""
