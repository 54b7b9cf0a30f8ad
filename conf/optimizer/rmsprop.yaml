_target_: cogra.optim.RMSProp
lr: 0.01
radius: null
