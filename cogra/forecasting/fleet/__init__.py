"""Many series in one long table, with a model for each."""
