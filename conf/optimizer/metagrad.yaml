_target_: cogra.optim.MetaGrad
radius: 10.0
diagonal: false
