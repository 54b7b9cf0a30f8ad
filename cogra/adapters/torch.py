"""Any of cogra's optimizers as a `torch.optim.Optimizer`."""

import dataclasses
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor

from cogra import optim
from cogra.adapters.torch_blocks import Blocks, check_tensor
from cogra.adapters.torch_curvature import BackwardWatch, Term, gauss_newton, hessian, hessian_of
from cogra.errors import CheckpointError
from cogra.optim.base import check_optimizer
from cogra.storage.checkpoint import describe

__all__ = ["Optimizer"]

Group = dict[str, Any]

_VERSION = 1
_MOST_DIAGONAL = 1_000
_UNSUPPORTED = ("betas", "eps", "maximize", "momentum", "weight_decay")


class Optimizer(torch.optim.Optimizer):  # type: ignore[misc]
    """Steps a model's parameters by a rule of `cogra.optim`. Each tensor is a block.

    Cogra, vSGD and AdaptiveSA take their curvature from autograd. For them, pass `step` a closure,
    or call this object's `backward` in place of the loss's.

    Parameters
    ----------
    params
        Tensors of float32 or float64 on the CPU, or groups of them. A group may have its own
        `rule`, and an `lr` if its rule has one.
    rule
        An optimizer such as `optim.Cogra()`.

    Examples
    --------
    >>> import torch
    >>> import cogra.torch
    >>> level = torch.zeros(1, requires_grad=True)
    >>> optimizer = cogra.torch.Optimizer([level], cogra.optim.Cogra())
    >>> optimizer.backward((level - 3).square().sum())
    >>> optimizer.step()
    >>> level.item()
    3.0
    """

    _terms: list[Term]

    def __init__(self, params: Iterable[Any], rule: optim.Optimizer) -> None:
        self._forget()
        super().__init__(params, {"rule": check_optimizer(rule)})

    def backward(self, loss: Tensor, outputs: Tensor | None = None) -> None:
        """`loss.backward()`, which also keeps what the curvature needs. Several calls add up.

        Parameters
        ----------
        loss
            One number.
        outputs
            The model's outputs, from which `loss` was computed. With them the curvature is that of
            the Gauss–Newton matrix, and otherwise that of the Hessian.
        """
        if is_kept := bool(self._curved()):
            self._keep(loss, outputs)
        torch.autograd.backward(loss, retain_graph=is_kept)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Take one step. A parameter without a gradient stays as it is.

        Parameters
        ----------
        closure
            Computes the loss and its gradients, and is called once. Its result is returned.

        Raises
        ------
        ValueError
            If a gradient or a curvature is not finite. Nothing has changed then.
        cogra.DivergenceError
            If the parameters have overflowed.
        """
        loss, curved = None, self._curved()
        if closure is not None:
            with torch.enable_grad(), BackwardWatch(self._keep) if curved else nullcontext():
                loss = closure()
        due = [
            self._blocks_of(group, tensors)
            for group, tensors in self._portions()
            if any(tensor.grad is not None for tensor in tensors)
        ]
        terms, self._terms = self._terms or self._kept_by_gradients(curved), []
        gradients = [blocks.prepare(terms) for blocks in due]  # before any parameter moves
        for blocks, gradient in zip(due, gradients, strict=True):
            blocks.move(gradient)
        return loss

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Clear the gradients, and the curvature that goes with them.

        Parameters
        ----------
        set_to_none
            Otherwise the gradients become zeros.
        """
        self._terms = []
        super().zero_grad(set_to_none)

    def add_param_group(self, param_group: Group) -> None:
        """Take on more parameters.

        Parameters
        ----------
        param_group
            A dict with `params`, and optionally `rule` and `lr`.
        """
        super().add_param_group(param_group)
        try:
            _complete(self.param_groups[-1])
        except ValueError:
            self.param_groups.pop()
            raise

    def state_dict(self) -> dict[str, Any]:
        """Tensors and plain values, which `torch.load` opens without running any code."""
        saved: dict[str, Any] = super().state_dict()
        for group in saved["param_groups"]:
            described = json.loads(json.dumps(group["rule"], default=describe))
            group["rule"] = described | {"version": _VERSION}
        return saved

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Go on from a saved state, with its rules.

        Parameters
        ----------
        state_dict
            What `state_dict` gave, for parameters of the same shapes.
        """
        groups = [own | {"rule": _rule_of(own.get("rule"))} for own in state_dict["param_groups"]]
        before: Any = self.__getstate__()
        # PyTorch would round the state to the parameters' precision.
        super().load_state_dict(state_dict | {"param_groups": groups, "state": {}})
        for saved, group in zip(groups, self.param_groups, strict=True):
            for number, tensor in zip(saved["params"], group["params"], strict=True):
                if number in state_dict["state"]:
                    self.state[tensor] = state_dict["state"][number]
        try:
            for group, tensors in self._portions():
                if tensors[0] in self.state:
                    self._blocks_of(group, tensors)
        except (KeyError, ValueError) as error:
            self.__setstate__(before)
            raise CheckpointError(f"the saved state is for other parameters: {error}") from None

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._forget()

    def _forget(self) -> None:
        self._terms = []
        self._blocks: dict[Tensor, tuple[optim.Optimizer, Blocks]] = {}

    def _portions(self) -> Iterator[tuple[Group, list[Tensor]]]:
        """The tensors that share a `Step`."""
        for group in self.param_groups:
            tensors = [tensor for tensor in group["params"] if tensor.numel()]
            is_apart = group["rule"]._steps_blocks_apart()
            for some in [[tensor] for tensor in tensors] if is_apart else filter(None, [tensors]):
                yield group, some

    def _blocks_of(self, group: Group, tensors: list[Tensor]) -> Blocks:
        """`state` can be loaded or cleared, and so has the last word. A new rule starts anew."""
        for tensor in tensors:
            check_tensor(tensor)
        first, rule = tensors[0], group["rule"]
        earlier_rule, blocks = self._blocks.get(first, (rule, None))
        saved = self.state.get(first, {}) if earlier_rule == rule else {}
        if blocks is None or saved is not blocks.entries or not blocks.fits(tensors):
            blocks = Blocks(_scheduled(group), tensors, saved)
            self._blocks[first], self.state[first] = (rule, blocks), blocks.entries
        blocks.step.settings[:] = _scheduled(group).settings()
        return blocks

    def _curved(self) -> list[Tensor]:
        groups = (g for g in self.param_groups if g["rule"].needs() != optim.Needs.NOTHING)
        return [tensor for group in groups for tensor in group["params"]]

    def _keep(self, loss: Tensor, outputs: Tensor | None = None) -> None:
        curved = self._curved()
        if all(tensor.grad is None for tensor in curved):  # a module may have cleared them
            self._terms = []
        term = hessian_of(loss, curved) if outputs is None else gauss_newton(loss, outputs, curved)
        self._terms.append(term)

    def _kept_by_gradients(self, curved: list[Tensor]) -> list[Term]:
        gradients = {tensor: tensor.grad for tensor in curved if tensor.grad is not None}
        if gradients and not any(gradient.requires_grad for gradient in gradients.values()):
            raise ValueError(
                "the rule needs curvature, and loss.backward() has freed the graph for it; "
                "call optimizer.backward(loss) in its place, or pass step a closure"
            )
        return [hessian(gradients)]


def _complete(group: Group) -> None:
    rule = check_optimizer(group["rule"])
    for tensor in group["params"]:
        check_tensor(tensor)
    if isinstance(rule, optim.TunedOptimizer):
        dataclasses.replace(rule, lr=group.setdefault("lr", rule.lr))  # which checks it
    elif "lr" in group:
        raise ValueError(f"{rule!r} has no learning rate, so its group takes no lr")
    for name in group.keys() & _UNSUPPORTED:
        raise ValueError(f"a group takes rule and lr, and {name} would have no effect")
    size = sum(tensor.numel() for tensor in group["params"])
    if rule.needs() == optim.Needs.DIAGONAL and size > _MOST_DIAGONAL:
        raise ValueError(
            f"{rule!r} takes a backward pass for each of {size:,} parameters, and the limit is "
            f"{_MOST_DIAGONAL:,}; use sharing='block', or curvature='power'"
        )


def _scheduled(group: Group) -> optim.Optimizer:
    """The group's rule, at the rate that a scheduler has set. It may set 0, which no rule takes."""
    rule: optim.Optimizer = group["rule"]
    if isinstance(rule, optim.TunedOptimizer) and (lr := group.get("lr", rule.lr)) != rule.lr:
        return dataclasses.replace(rule, lr=float(lr) or sys.float_info.min)
    return rule


def _rule_of(saved: Any) -> optim.Optimizer:
    if not isinstance(saved, dict):
        raise CheckpointError("the saved state is that of another kind of optimizer")
    if saved["version"] > _VERSION:
        raise CheckpointError("the saved state was written by a later cogra; upgrade cogra")
    if saved["optimizer"] not in optim.registry:
        raise CheckpointError(f"the rule {saved['optimizer']!r} is unknown; import its module")
    return optim.registry[saved["optimizer"]](**saved["config"])
