_target_: cogra.pipelines.datasets.absolute.Absolute
stochastic: false
length: 1000000
