_target_: cogra.pipelines.datasets.ett.ETT
name: ETTh1  # or ETTh2
rows: null
