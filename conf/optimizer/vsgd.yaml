_target_: cogra.optim.VSGD
sharing: block  # global or local
curvature: exact  # or power
radius: null
