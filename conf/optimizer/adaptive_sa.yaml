_target_: cogra.optim.AdaptiveSA
lr: 0.001
hyper_lr: 1.0e-9
min_lr: 1.0e-10
max_lr: 0.1
radius: null
