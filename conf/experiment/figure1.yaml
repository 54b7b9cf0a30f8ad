figure1:
  _target_: cogra.pipelines.experiments.figure1.run
  writer: cogra.pipelines.writers.figure1.write
  dataset: {use: drift}
  model: {use: var, lags: 0}
  optimizers: [{use: cogra}, {use: vsgd}]
  measure: {_target_: cogra.pipelines.measures.tracking, width: 10}
  seeds: 100
