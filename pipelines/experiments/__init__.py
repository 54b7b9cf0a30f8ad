"""Each experiment turns its config in `conf/experiment/` into runs, and returns their records."""
