"""The member that expects a return to the mean, as SMT tracks it."""

import numpy as np

from cogra.auto.basics import Record
from cogra.jit import kernel
from cogra.smt import move_means, move_rate

# The two means are kept as distances from the level, so that an offset costs no precision.
TRACKER = np.dtype([(name, "f8") for name in ("rate", "mean", "slow", "variance", "mean_variance")])


@kernel
def track_level(tracker: Record, change: float) -> None:
    tracker.mean, tracker.slow, surprise, lag = move_means(
        tracker.rate, 0.0, tracker.mean - change, tracker.slow - change
    )
    tracker.rate, tracker.variance, tracker.mean_variance = move_rate(
        tracker.rate, tracker.variance, tracker.mean_variance, surprise, lag
    )
