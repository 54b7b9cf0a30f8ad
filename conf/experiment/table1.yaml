table1:
  _target_: cogra.pipelines.experiments.table1.run
  writer: cogra.pipelines.writers.table1.write
  participants: ${participants}
  datasets:
    activity: {use: activity}
    eeg: {use: eeg}
    gas: {use: gas}
  protocols:
    published:  # what gives the paper's numbers
      model: {use: var, lags: 2}
      eeg: {start: 1000, stop: 10000}
    as_written:  # what the paper's text says
      model: {use: var, lags: 3}
      eeg: {start: 0, stop: null}
  optimizers:
    - {use: adagrad, lr: [0.001, 0.01, 0.1, 1.0]}
    - {use: adam, lr: [0.001, 0.01, 0.1, 1.0]}
    - {use: rmsprop, lr: [0.0001, 0.001, 0.01, 0.1, 1.0]}
    - {use: almeida, lr: 1.0e-9, hyper_lr: [0.001, 0.01, 0.1]}
    - {use: vsgd, sharing: [block, global, local]}
    - {use: cogra, sharing: [block, global, local]}
  variants:
    - {use: cogra, as_printed: true}
  power:
    - {use: vsgd, curvature: power, sharing: [block, global, local]}
    - {use: cogra, curvature: power, sharing: [block, global, local]}
  seeds: 10
