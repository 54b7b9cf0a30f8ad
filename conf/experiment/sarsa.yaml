sarsa:
  _target_: cogra.pipelines.experiments.extensions.sarsa
  writer: cogra.pipelines.writers.sarsa.write
  # Under Gymnasium's limit of 200 steps, most early episodes fail alike, and returns show little.
  tasks:
    - {steps: 8000, limit: 1000}
    - {steps: 16000, limit: 1000, reverses: true}
  agent: {order: 3, discount: 1.0, exploration: 0.05}
  # The first is the subject. A grid's first rate is its default, which is PyTorch's.
  optimizers:
    Cogra: {use: cogra}
    Cogra, fixed memory:
      {use: cogra, _target_: cogra.pipelines.extensions.methods.FixedMemoryCogra, memory_steps: 10}
    vSGD: {use: vsgd}
    MetaGrad, diagonal: {use: metagrad, radius: 100, diagonal: true}
    Adam: {use: adam, lr: [0.001, 0.01, 0.03, 0.1, 0.3]}
    RMSProp: {use: rmsprop, lr: [0.01, 0.003, 0.03, 0.1]}
    SGD: {use: ogd, schedule: constant, lr: [0.001, 0.01, 0.03, 0.1]}
  published: {_target_: cogra.pipelines.extensions.methods.Prodigy}
  seeds: 20
  bins: 8
