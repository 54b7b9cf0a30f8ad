football:
  _target_: cogra.pipelines.experiments.comparison.run
  writer: cogra.pipelines.writers.applications.write_football
  title: Football
  problems:
    football:
      dataset: {use: football}
      model: {use: linear, loss: squared}
  optimizers:
    MetaGrad: {use: metagrad, radius: &radius 3.0}
    MetaGrad, diagonal: {use: metagrad, radius: *radius, diagonal: true}
    Cogra: {use: cogra, radius: *radius}
    AdaGrad: {use: adagrad, radius: *radius, lr: &rates [0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0]}
    OGD 1/√t: {use: ogd, radius: *radius, lr: *rates}
    Online Newton Step: {use: online_newton_step, radius: *radius, lr: *rates}
  measure: {_target_: cogra.pipelines.measures.regret, radius: *radius, points: 30}
