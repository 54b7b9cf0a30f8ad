"""The experiments: configs name data sets and runs, runs leave records, and writers read those."""
