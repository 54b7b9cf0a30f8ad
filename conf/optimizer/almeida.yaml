_target_: cogra.optim.Almeida
lr: 1.0e-9
hyper_lr: 0.1
radius: null
