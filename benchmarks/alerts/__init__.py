"""Alerts on the Numenta Anomaly Benchmark (NAB), and on generated streams."""
