_target_: cogra.optim.Hypergradient
lr: 0.001
hyper_lr: 1.0e-9
radius: null
