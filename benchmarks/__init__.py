"""Measurements of speed and accuracy. `make benchmark` runs them all.

They run from the checkout, so they import `pipelines` by its folder's name, which mypy can follow.
"""
