networks:
  _target_: cogra.pipelines.experiments.extensions.networks
  writer: cogra.pipelines.writers.networks.write
  streams:
    - {use: changepoint, segment: 400}
    - {use: activity, every: 100}  # so that the rows span several activities
    - {use: ett}
  rows: 800
  warmup: 100
  kinds: [GRU, MLP]
  hidden: 16
  lags: 3
  # The first is the subject. A grid's first rate is its default, which is PyTorch's.
  optimizers:
    Cogra: {use: cogra}
    Cogra, fixed memory: &fixed
      {use: cogra, _target_: cogra.pipelines.extensions.methods.FixedMemoryCogra, memory_steps: 10}
    Cogra, fixed memory, global: {<<: *fixed, sharing: global}
    vSGD: {use: vsgd}
    MetaGrad, diagonal: {use: metagrad, radius: 1, diagonal: true}
    Adam: {use: adam, lr: [0.001, 0.003, 0.01, 0.03]}
    RMSProp: {use: rmsprop, lr: [0.01, 0.003, 0.03]}
    SGD: {use: ogd, schedule: constant, lr: [0.001, 0.01, 0.03, 0.1, 0.3]}
  published: {_target_: cogra.pipelines.extensions.methods.Prodigy}
  seeds: 5
  bins: 8
