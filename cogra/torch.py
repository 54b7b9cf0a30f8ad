"""cogra's optimizers for PyTorch models. It needs the extra `torch`."""

from cogra.adapters.torch import Optimizer

__all__ = ["Optimizer"]
