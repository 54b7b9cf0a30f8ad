_target_: cogra.pipelines.datasets.electricity.Electricity
name: ETTh1
column: HUFL
