_target_: cogra.LinearModel
loss: squared  # absolute, hinge or logistic
