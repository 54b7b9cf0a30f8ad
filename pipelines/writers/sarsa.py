"""Cogra as the step size of linear SARSA."""

from pathlib import Path

import numpy as np

from ..records import Record
from .claims import Interval, Section
from .contests import (
    Contest,
    contests_of,
    draw_methods,
    draw_traces,
    median_curve,
    remedies,
    span,
    standard_claims,
    summary,
    traced,
)
from .markdown import markdown_table
from .style import figure, legend_below


def write(records: list[Record], out: Path) -> Section:
    tasks, config = contests_of(records), records[0].config
    contests, seeds = list(tasks.values()), 1 + max(record.config["seed"] for record in records)
    with figure(out / "sarsa", 11, 4.2) as canvas:
        row = canvas.subplots(1, len(tasks), sharey=True, sharex=True, squeeze=False)[0]
        for axes, (task, contest) in zip(row, tasks.items(), strict=True):
            returns = {name: -contest.losses(name) for name in contest.runs}
            draw_methods(axes, returns, returns[contest.best].mean())
            axes.set_title(task)
        canvas.supxlabel("Return of an episode. The line is the best rival's", size=10)
    with figure(out / "sarsa_traces", 11, 8) as canvas:
        grid = canvas.subplots(3, len(tasks), sharex="col", sharey="row", squeeze=False)
        for (above, rates, memories), (task, contest) in zip(grid.T, tasks.items(), strict=True):
            for name, style in traced(contest).items():
                steps, curves = contest.curves(name, "step")[0], contest.curves(name, "return")
                above.plot(steps, curves.mean(axis=0), **style)
            draw_traces(rates, memories, contest)
            above.set_title(f"{task}, beside {contest.best}")
            memories.set_xlabel("Step")
        labels = "Return", "Rate, ‖Δθ‖ / ‖g‖", "Memory, 1 / (1 − a)"
        for axes, label in zip(grid[:, 0], labels, strict=True):
            axes.set_ylabel(label)
        legend_below(canvas, grid[0, 0], 4)
    header = ["", *(name for task in tasks for name in (task, "10th to 90th percentile"))]
    rows = [
        [name, *(c for one in contests for c in _cells(one, name))] for name in contests[0].runs
    ]
    agent, lengths = (
        config["model"],
        dict.fromkeys(f"{r.config['dataset']['steps']:,}" for r in records),
    )
    body = f"""\
One-step SARSA runs on Gymnasium's MountainCar, with a Fourier basis of order {agent["order"]}, a
discount of {agent["discount"]:g}, and a random action in {agent["exploration"]:.0%} of steps. In
the reversed task, left and right swap half-way. The tasks last {" and ".join(lengths)} steps, and
an episode {config["dataset"]["limit"]:,} at most. The weights are one block, whose curvature is the
features' squared length. No feature has its rate scaled by its frequency, which may favour the
coordinatewise rules. A run's return is the mean over {config["measure"]["bins"]} equal spans of
steps, of the episodes that end in each, and its loss is minus that. An agent that has diverged
fails its remaining episodes.

![Each method's return on each task](sarsa.png)

{markdown_table(header, rows)}

### What the traces show

![Returns, learning rates and memories over time](sarsa_traces.png)

{_account(contests)}"""
    claims = standard_claims(contests, "Under SARSA")
    protocol = f"on {len(tasks)} forms of MountainCar and {seeds} seeds"
    finding = protocol + ", its episodes last {} times as long as those of"
    answered = summary(contests, "under SARSA", finding)
    return Section("SARSA", claims, body, f"{seeds} seeds", (answered,))


def _cells(contest: Contest, method: str) -> tuple[str, str]:
    returns = -contest.losses(method)
    spread = "{:.0f} to {:.0f}".format(*np.percentile(returns, [10, 90])).replace("-", "−")
    return f"{Interval.of(returns):.0f}{contest.remark(method)}", spread


def _account(contests: list[Contest]) -> str:
    subject = contests[0].subject

    def at(place: int, name: str, spec: str) -> str:
        return span((median_curve(one, subject, name).iloc[place] for one in contests), spec)

    return f"""\
Neighbouring steps of an episode have almost the same gradient, which SMT takes for drift. In the
second span of steps, {subject}'s memory is {at(1, "memory", ".0f")} steps at the median, and under
{at(1, "low_memory", ".1f")} in a tenth of them. A short memory hides the noise, so in a tenth the
rate is above {at(1, "high_learning_rate", ".3f")}. By the last span the memory is
{at(-1, "memory", ".0f")}, by task, and the median rate, which was {at(1, "learning_rate", ".3f")},
is {at(-1, "learning_rate", ".3f")}. So the steps are erratic, and the return does not
settle.

The plain remedy is to hold the memory fixed, which gives up SMT and adds a setting.
{remedies(contests)} Where it gains nothing, the tracker is not the cause, and these traces do not
show what is."""
