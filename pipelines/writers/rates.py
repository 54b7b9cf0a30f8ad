"""The talk's table of rates, on generated streams."""

import math
from pathlib import Path

from ..records import Record
from .claims import Claim, Section, all_of
from .markdown import markdown_table
from .regret import FIT_FROM, Growth, draw_regret, entrants
from .style import figure, legend_below

# Each statement, with the family, the problems that it covers, and the growth that it promises.
_PROMISES = {
    "OGD at 1/√t has √T regret under convex losses": ("OGD 1/√t", ("",), "√T"),
    "OGD at 1/t has ln T regret under strongly convex losses (in expectation)": (
        "OGD 1/t", ("squared", "logistic"), "ln T",
    ),
    "Online Newton Step has d ln T regret under exp-concave losses": (
        "Online Newton Step", ("squared", "logistic"), "ln T",
    ),
    "MetaGrad has d ln T regret under exp-concave losses": (
        "MetaGrad", ("squared", "logistic"), "ln T",
    ),
    "MetaGrad has d ln T regret under the hinge loss on i.i.d. data": (
        "MetaGrad", ("hinge",), "ln T",
    ),
}  # fmt: skip


def write(records: list[Record], out: Path) -> Section:
    problems = entrants(records)
    height = math.ceil(len(problems) / 3)
    with figure(out / "rates", 11, 0.6 + 2.9 * height) as canvas:
        panels = canvas.subplots(height, 3, squeeze=False, sharex=True)
        for axes, (problem, field) in zip(panels.flat, problems.items(), strict=False):
            draw_regret(axes, field)
            axes.set(title=problem, yscale="log", ylabel="Regret")
        legend_below(canvas, panels[0, 0], 4)

    growths = {p: {f: Growth.of(e) for f, e in field.items()} for p, field in problems.items()}
    claims = []
    for statement, (family, losses, promised) in _PROMISES.items():
        covered = [g[family] for p, g in growths.items() if p.startswith(losses) and family in g]
        measured = "on each stream: " + ", ".join(growth.like for growth in covered)
        verdict = all_of(growth.is_like(promised) for growth in covered)
        claims.append(Claim(f"{statement}, and these streams show it", measured, verdict))
    rows = []
    for problem, field in problems.items():
        finals = {family: entrant.metric("regret").mean() for family, entrant in field.items()}
        texts = [
            f"{finals[family]:.1f} ({growth.exponent:.2f}, {growth.like})"
            for family, growth in growths[problem].items()
        ]
        rows.append([problem, *texts, min(finals, key=finals.__getitem__)])
    first = next(iter(problems.values()))
    entrant = next(iter(first.values()))
    body = f"""\
![Regret growth on generated streams](rates.png)

Independent examples, {len(entrant.records)} seeds, every method on the {entrant.domain}. A cell has
the mean regret after {records[0].metrics["rounds"]:,} rounds, then its log-log slope from
T = {FIT_FROM:,}, and its growth, judged as in the simulations. OGD at 1/t and Online Newton Step
were given a rate that suits the stream's known curvature, and MetaGrad only the radius.
The talk's rates are upper bounds as T grows, so a stream this long can fail to show one, but cannot
refute it.

{markdown_table(["Loss", *first, "Lowest"], rows)}"""
    return Section("Rates", claims, body)
