_target_: cogra.pipelines.datasets.football.Football
