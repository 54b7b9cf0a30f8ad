families:
  _target_: cogra.pipelines.experiments.comparison.run
  writer: cogra.pipelines.writers.families.write
  title: Both families
  # Table 1's data under its published protocol, and Figure 2's reference setting.
  problems:
    A1: {dataset: {use: activity, participant: 1}, model: &var {use: var, lags: 2}}
    A2: {dataset: {use: activity, participant: 2}, model: *var}
    A3: {dataset: {use: activity, participant: 3}, model: *var}
    EEG:
      dataset: {use: eeg}
      model: *var
      optimizers: &wide  # a ball that binds costs a cubic projection for each expert and row
        MetaGrad: {radius: [3.0, 10.0]}
    GAS: {dataset: {use: gas}, model: *var, optimizers: *wide}
    change point:
      dataset: {use: changepoint}
      model: {use: var, lags: 4}
      seeds: 10
      optimizers:  # its values are near 10, where the sensors' are in the thousands
        OGD constant: {lr: [1.0e-4, 3.0e-4, 1.0e-3, 3.0e-3]}
        OGD 1/√t: {lr: [1.0e-4, 1.0e-3, 3.0e-3, 1.0e-2, 1.0e-1]}
        Online Newton Step: {lr: [1.0e-3, 1.0e-2, 1.0e-1, 1.0]}
        Hypergradient: &gentle {lr: 3.0e-4, hyper_lr: [1.0e-13, 1.0e-12, 1.0e-11, 1.0e-10, 1.0e-9, 1.0e-8]}
        AdaptiveSA: *gentle
  optimizers:
    Cogra: {use: cogra}
    MetaGrad: {use: metagrad, radius: [1.0, 3.0, 10.0]}
    MetaGrad, diagonal: {use: metagrad, radius: [0.1, 0.3, 1.0, 3.0, 10.0], diagonal: true}
    OGD constant: {use: ogd, schedule: constant, lr: [1.0e-10, 1.0e-9, 1.0e-8, 3.0e-8, 1.0e-7]}
    OGD 1/√t: {use: ogd, schedule: inverse_sqrt, lr: [1.0e-10, 1.0e-9, 1.0e-8, 1.0e-7, 1.0e-6]}
    Online Newton Step:
      {use: online_newton_step, lr: [1.0e-10, 1.0e-9, 1.0e-8, 1.0e-7, 1.0e-6]}
    Hypergradient:
      {use: hypergradient, lr: 1.0e-9, hyper_lr: &meta [1.0e-29, 1.0e-27, 1.0e-25, 1.0e-23, 1.0e-22, 1.0e-21]}
    AdaptiveSA: {use: adaptive_sa, lr: 1.0e-9, hyper_lr: *meta}
