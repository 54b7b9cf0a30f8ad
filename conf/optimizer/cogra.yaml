_target_: cogra.optim.Cogra
sharing: block  # global or local
curvature: exact  # or power
as_printed: false
radius: null
