_target_: cogra.pipelines.datasets.changepoint.ChangePoint
dimension: 1
transition: 0
magnitude: 5.0
segment: 10000
