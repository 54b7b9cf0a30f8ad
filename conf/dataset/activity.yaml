_target_: cogra.pipelines.datasets.activity.Activity
participant: 1  # 1 to 15
every: 10  # 52 Hz to 5.2 Hz
