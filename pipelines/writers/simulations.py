"""The talk's two simulations: regret against T for MetaGrad and AdaGrad."""

from pathlib import Path

from ..records import Record
from .claims import Claim, Section
from .markdown import markdown_table
from .regret import FIT_FROM, Growth, draw_regret, entrants
from .style import figure, legend_below

_EXPECTED = {"MetaGrad": "ln T", "AdaGrad": "√T"}
_TITLES = {"offline": "Offline: |u − ¼|", "stochastic": "Stochastic: |u − X|, X = ±½"}


def write(records: list[Record], out: Path) -> Section:
    problems = entrants(records)
    with figure(out / "simulations", 10, 3.8) as canvas:
        panels = canvas.subplots(1, len(problems), sharey=True, squeeze=False)[0]
        for axes, (problem, field) in zip(panels, problems.items(), strict=True):
            draw_regret(axes, field)
            axes.set(title=_TITLES.get(problem, problem), yscale="log")
        panels[0].set_ylabel("Regret")
        legend_below(canvas, panels[0], 4)

    claims, rows = [], []
    for problem, field in problems.items():
        for family, entrant in field.items():
            growth, final = Growth.of(entrant), entrant.metric("regret")
            fits = [growth.exponent, growth.log_slope, growth.root_slope, growth.like]
            rows.append([problem, family, len(final), f"{final.mean():,.1f}", *fits])
            if family in _EXPECTED:
                claims.append(
                    Claim(
                        f"{family}'s regret grows like {_EXPECTED[family]}, {problem}",
                        f"log-log slope {growth.exponent:.2f}; growth: {growth.like}",
                        growth.is_like(_EXPECTED[family]),
                    )
                )
    header = ["", "", "Seeds", "Final regret", "Log-log slope", "Slope on ln T", "Slope on √T"]
    body = f"""\
![Regret in the two simulations](simulations.png)

Absolute loss on [−1, 1], for {records[0].metrics["rounds"]:,} rounds. Slopes are least-squares fits
to the mean regret from T = {FIT_FROM:,}. Growth is ln T if that fits better than √T and the log-log
slope is below ⅓, √T in the opposite case, and otherwise unclear.

{markdown_table([*header, "Growth"], rows)}"""
    return Section("Simulations", claims, body)
