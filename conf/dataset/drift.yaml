_target_: cogra.pipelines.datasets.drift.Drift
length: 20000
change: 10000
transition: 100
