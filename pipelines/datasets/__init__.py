"""Data sets: one file each, and one config each in `conf/dataset/`."""

from .base import Dataset, Examples, Series, UnavailableError
from .store import Download

__all__ = ["Dataset", "Download", "Examples", "Series", "UnavailableError"]
