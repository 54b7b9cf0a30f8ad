simulations:
  _target_: cogra.pipelines.experiments.comparison.run
  writer: cogra.pipelines.writers.simulations.write
  title: Simulations
  problems:
    offline:  # nothing in it is random
      dataset: {use: absolute, stochastic: false, length: 1000000}
      model: {use: linear, loss: absolute}
    stochastic:
      dataset: {use: absolute, stochastic: true, length: 1000000}
      model: {use: linear, loss: absolute}
      seeds: 10
  optimizers:
    MetaGrad: {use: metagrad, radius: 1.0}
    AdaGrad: {use: adagrad, lr: 1.4142135623730951, radius: 1.0}
  measure: {_target_: cogra.pipelines.measures.regret, points: 16}
