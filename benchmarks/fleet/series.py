"""Generated sales, as a long table."""

import numpy as np
import pandas as pd

DAYS, HORIZON = 365, 14


def sales(count: int, rows: int = DAYS, freq: str = "D", first: int = 0) -> pd.DataFrame:
    """Series from number `first` on, each with its own size, drifting level, week and noise."""
    generator = np.random.default_rng(first)
    size = generator.lognormal(4, 1, (count, 1))
    level = np.exp(generator.normal(0, 0.01, (count, rows)).cumsum(axis=1))
    week = generator.lognormal(0, 0.2, (count, 7))[:, np.arange(rows) % 7]
    values = size * level * week * generator.lognormal(0, 0.1, (count, rows))
    return pd.DataFrame(
        {
            "unique_id": np.arange(first, first + count).repeat(rows),
            "ds": np.tile(pd.date_range("2024-01-01", periods=rows, freq=freq), count),
            "y": values.ravel().round(2),
        }
    )
