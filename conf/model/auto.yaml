_target_: cogra.AutoForecaster
horizon: 1
