"""Hydra configs, installed as `cogra.conf`."""
