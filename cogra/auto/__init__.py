"""`AutoForecaster`: learners that forget at different speeds, and a rule that mixes them."""

from cogra.auto.model import AutoForecaster

__all__ = ["AutoForecaster"]
