# cogra-reproduce --config-name extensions, with the extra of that name.
defaults:
  - reproduce
  - override experiment: [networks, sarsa]
  - _self_

out: results/extensions
report: cogra.pipelines.writers.extensions.write_report
