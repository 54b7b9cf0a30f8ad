_target_: cogra.pipelines.datasets.file.File
path: ???
target: null  # a column to predict from the others, for model=linear
options: {}  # for example +dataset.options.missing=[-200]
