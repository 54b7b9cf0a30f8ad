"""Measurements of speed and accuracy. `make benchmark` runs them all."""
