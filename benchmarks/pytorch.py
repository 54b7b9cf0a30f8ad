"""One update of a network with a million parameters, beside `torch.optim.Adam`'s."""

import statistics
import time
from collections.abc import Callable
from typing import Any
from unittest import mock

import numpy as np
import torch

import cogra.torch
from benchmarks.report import hardware, markdown_table, save
from cogra import optim

ROUNDS, STEPS, WIDTH, LAYERS, BATCH = 15, 20, 500, 4, 32
REFERENCE, SUBJECT = "`torch.optim.Adam`", "Cogra, without its curvature pass"


def updates(dtype: Any) -> dict[str, Callable[[], object]]:
    """Each has a network of its own, with a gradient."""

    def prepared(make: Callable[[Any], Any]) -> tuple[Any, Callable[[], None]]:
        torch.manual_seed(0)
        layers = [
            m for _ in range(LAYERS) for m in (torch.nn.Linear(WIDTH, WIDTH), torch.nn.Tanh())
        ]
        model = torch.nn.Sequential(*layers).to(dtype)
        optimizer, (x, y) = make(model.parameters()), torch.randn(2, BATCH, WIDTH, dtype=dtype)

        def whole_step() -> None:
            optimizer.zero_grad()
            loss = torch.nn.functional.mse_loss(outputs := model(x), y)
            is_ours = isinstance(optimizer, cogra.torch.Optimizer)
            optimizer.backward(loss, outputs) if is_ours else loss.backward()
            optimizer.step()

        whole_step()
        return optimizer, whole_step

    def ours(rule: optim.Optimizer) -> Callable[[Any], Any]:
        return lambda params: cogra.torch.Optimizer(params, rule)

    subject, _ = prepared(ours(optim.Cogra()))
    given = mock.patch("cogra.adapters.torch_blocks.curvature_for", return_value=np.full(1, 1e3))

    def without_curvature() -> None:
        with given:
            subject._terms = [None]
            subject.step()

    return {
        REFERENCE: prepared(torch.optim.Adam)[0].step,
        "The same with `fused=True`": prepared(lambda p: torch.optim.Adam(p, fused=True))[0].step,
        SUBJECT: without_curvature,
        "cogra's Adam": prepared(ours(optim.Adam(0.001)))[0].step,
        "A whole step with `torch.optim.Adam`": prepared(torch.optim.Adam)[1],
        "A whole step with Cogra": prepared(ours(optim.Cogra()))[1],
    }


def milliseconds(update: Callable[[], object]) -> float:
    for _ in range(STEPS // 4):  # or each would pay for the caches and threads of the one before
        update()
    start = time.perf_counter()
    for _ in range(STEPS):
        update()
    return 1000 * (time.perf_counter() - start) / STEPS


def main() -> None:
    columns = []
    for dtype in (torch.float32, torch.float64):
        timed = updates(dtype)
        rounds = [{name: milliseconds(own) for name, own in timed.items()} for _ in range(ROUNDS)]
        columns += [
            [f"{statistics.median(one[name] for one in rounds):.2f}" for name in timed],
            [f"{statistics.median(o[name] / o[REFERENCE] for o in rounds):.2f}" for name in timed],
        ]
    header = ["", "float32, ms", "Over Adam's update", "float64, ms", "Over Adam's update"]
    table = markdown_table(header, [list(row) for row in zip(timed, *columns, strict=True)])
    size = LAYERS * WIDTH * (WIDTH + 1)
    save(
        "pytorch.md",
        f"""# PyTorch

`python -m benchmarks.pytorch` on {hardware("torch")}.

The network has {LAYERS} dense layers, and {size:,} parameters in {2 * LAYERS} tensors. The first
four lines time `step` alone, on a fixed gradient. A whole step also has the forward and backward
passes on {BATCH} examples, and for Cogra a Gauss–Newton product for each tensor. PyTorch has
{torch.get_num_threads()} threads, and cogra's rules use one. The methods take turns for {ROUNDS}
rounds of {STEPS} steps, and all figures are medians.

{table}""",
    )


if __name__ == "__main__":
    main()
