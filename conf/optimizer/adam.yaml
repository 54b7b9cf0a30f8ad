_target_: cogra.optim.Adam
lr: 0.01
radius: null
