_target_: cogra.pipelines.datasets.gas.Gas
rows: 50000
