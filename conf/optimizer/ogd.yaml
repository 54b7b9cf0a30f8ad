_target_: cogra.optim.OGD
lr: 0.01
schedule: inverse_sqrt  # constant or inverse
radius: null
