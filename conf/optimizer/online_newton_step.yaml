_target_: cogra.optim.OnlineNewtonStep
lr: 0.1
epsilon: 1.0
radius: null
