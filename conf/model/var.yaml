_target_: cogra.VAR
lags: 3
horizon: 1
