"""AutoForecaster on tasks of GIFT-Eval and the Chronos benchmark, and on held-out series."""
