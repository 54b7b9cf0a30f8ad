"""Cogra on a small GRU and a small MLP."""

from pathlib import Path

from matplotlib.ticker import MaxNLocator

from cogra.compiled.jit import Floats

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
)
from .markdown import markdown_table
from .style import figure, legend_below, plain_ticks

_TITLE = "Networks"
Streams = dict[str, Contest]


def write(records: list[Record], out: Path) -> Section:
    kinds = dict.fromkeys(record.labels["model"] for record in records)
    models = {k: contests_of(r for r in records if r.labels["model"] == k) for k in kinds}
    if not (linear := models.pop("linear", {})) or not models:
        return Section(_TITLE, [], "No stream is available.")
    (kind, streams), config = next(iter(models.items())), records[0].config
    with figure(out / "networks", 11, 0.6 + 3.9 * len(models)) as canvas:
        grid = canvas.subplots(len(models), len(linear), sharey=True, sharex="col", squeeze=False)
        for row, (name, own) in zip(grid, models.items(), strict=True):
            for axes, (stream, contest) in zip(row, own.items(), strict=True):
                values = _over_naive(contest, linear[stream])
                axes.set(xscale="log", title=f"{name}, {stream}")
                draw_methods(axes, values, values[contest.best].mean())
        for axes in grid[-1]:
            low, high = axes.get_xlim()
            ticks = [0.5, 1, 2, 3, 5, 10, 20, 50, 100, 1000]
            ticks = ticks if high > 4 * low else list(MaxNLocator(5).tick_values(low, high))
            plain_ticks(axes.xaxis, [tick for tick in ticks if low <= tick <= high])
        canvas.supxlabel("Loss over the last value's. The line is the best rival's", size=10)
    with figure(out / "networks_traces", 11, 6) as canvas:
        grid = canvas.subplots(2, len(streams), sharex=True, sharey="row", squeeze=False)
        for (rates, memories), (stream, contest) in zip(grid.T, streams.items(), strict=True):
            draw_traces(rates, memories, contest)
            rates.set_title(f"{kind}, {stream}, beside {contest.best}")
            memories.set_xlabel("Row")
        grid[0, 0].set_ylabel("Rate, ‖Δθ‖ / ‖g‖")
        grid[1, 0].set_ylabel("Memory, 1 / (1 − a)")
        legend_below(canvas, grid[0, 0], 4)
    seeds, rows = 1 + max(record.config["seed"] for record in records), config["measure"]["rows"]
    body = f"""\
Each network reads the last {config["model"]["lags"]} rows, has {config["model"]["hidden"]} hidden
units, and takes one step a row through `cogra.torch.Optimizer`, with Gauss–Newton curvature. The
GRU starts each window from a state of zero. Rows are standardized by those so far, and the loss
½‖e‖² is in the data's units, from row {config.get("warmup", 0)} to row
{rows:,}. The tables give it over the loss of repeating the last value.

![Each method's loss on each network and stream](networks.png)

{_tables(models, linear)}

### What the traces show

![The input weights' learning rate and memory over time](networks_traces.png)

{_account(kind, list(streams.values()))}"""
    claims = [
        c for k, own in models.items() for c in standard_claims([*own.values()], f"On the {k}")
    ]
    protocol = f"on a small {kind}, over {rows:,} rows of {len(streams)} streams and {seeds} seeds"
    finding = protocol + ", it has {} times the loss of"
    answered = summary(list(streams.values()), "on a recurrent network", finding)
    return Section(_TITLE, claims, body, f"{seeds} seeds", (answered,))


def _over_naive(contest: Contest, linear: Contest) -> dict[str, Floats]:
    naive = [run.metrics["last_value_loss"] for run in linear.runs["AutoForecaster"]]
    return {name: own.losses(name) / naive for own in (contest, linear) for name in own.runs}


def _tables(models: dict[str, Streams], linear: Streams) -> str:
    tables = []
    for kind, streams in models.items():
        columns = [
            {
                name: f"{Interval.of(own):.2f}"
                + (contest.remark(name) if name in contest.runs else "")
                for name, own in _over_naive(contest, linear[stream]).items()
            }
            for stream, contest in streams.items()
        ]
        rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
        tables.append(markdown_table([kind, *streams], rows))
    return "\n\n".join(tables)


def _account(kind: str, contests: list[Contest]) -> str:
    subject = contests[0].subject
    rates = [median_curve(one, subject, "learning_rate") for one in contests]
    rivals = [median_curve(one, one.best, "learning_rate") for one in contests]
    memories = [median_curve(one, subject, "memory") for one in contests]
    first, last = (
        span(
            (own.iloc[at] / rival.iloc[at] for own, rival in zip(rates, rivals, strict=True)), ".2f"
        )
        for at in (0, -1)
    )
    return f"""\
The lines are of the {kind}'s input weights, as medians over seeds. {subject} diverges in
{sum(one.diverged(subject) for one in contests) or "none"} of its runs. Its memory goes from
{span((own.iloc[0] for own in memories), ".0f")} steps in the first span of rows to
{span((own.iloc[-1] for own in memories), ".0f")} in the last, by stream. The rate is ‖ḡ‖²/v̄ over
the curvature, and for gradients that look like noise that share is about one over twice the memory.
These weights' rate is {first} times the best rival's in the first span, since a block is
divided by its own curvature however small, and {last} times in the last. So the
hidden layer's rate is on another scale in each stream, and dies away as the memory grows.

The plain remedies are to hold the memory fixed, which gives up SMT and adds a setting, and to give
all blocks one rate.
{remedies(contests)}"""
