_target_: cogra.optim.AdaGrad
lr: 0.1
radius: null
