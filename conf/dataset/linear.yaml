_target_: cogra.pipelines.datasets.linear.Linear
dimension: 10
classes: false
length: 100000
