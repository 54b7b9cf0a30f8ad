"""Many series in one long table."""
