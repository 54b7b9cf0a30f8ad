"""The optimizers of online convex optimization beside Cogra, on the Cogra paper's problems."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..records import Record
from .claims import Claim, Section, all_of, whether
from .markdown import markdown_table, three_digits
from .regret import Entrant, entrants
from .style import GREY, figure, look, plain_ticks


def write(records: list[Record], out: Path) -> Section:
    problems = entrants(records)
    absent = [
        p for p, field in problems.items() if field["Cogra"].records[0].status == "unavailable"
    ]
    present = {problem: field for problem, field in problems.items() if problem not in absent}
    losses = pd.DataFrame(
        {p: {f: min(e.grid) for f, e in field.items()} for p, field in present.items()}
    )
    ratios = losses / losses.loc["Cogra"]

    with figure(out / "families", 8.5, 4) as canvas:
        axes = canvas.subplots()
        offsets = np.linspace(-0.25, 0.25, len(present))
        for number, problem in enumerate(present):
            style = look(number) | {"linestyle": "none", "markersize": 6}
            axes.plot(
                ratios[problem], np.arange(len(ratios)) + offsets[number], label=problem, **style
            )
        axes.axvline(1, color=GREY, linewidth=1)
        axes.set_yticks(range(len(ratios)), list(ratios.index))
        axes.set(xscale="log", xlabel="Cumulative loss / Cogra-block's, at the best setting")
        axes.invert_yaxis()
        if (largest := ratios.replace(np.inf, np.nan).max(axis=None)) < 200:
            plain_ticks(axes.xaxis, [t for t in (0.5, 1, 2, 5, 10, 20, 50, 100) if t < 2 * largest])
        canvas.legend(loc="outside right center")

    rows = [
        [family]
        + [
            "unavailable" if p in absent else _cell(ratios[p][family], problems[p][family])
            for p in problems
        ]
        for family in ratios.index
    ]
    rows.append(["Lowest", *("" if p in absent else ratios[p].idxmin() for p in problems)])
    metagrad = ratios[ratios.index.str.startswith("MetaGrad")].min()
    claim = Claim(
        "Cogra beats both forms of MetaGrad on drifting streams (in neither source)",
        "the better form's loss over Cogra's: "
        + ", ".join(f"{problem} {three_digits(ratio)}" for problem, ratio in metagrad.items()),
        all_of(map(whether, metagrad > 1)),
    )
    body = f"""\
![Both families on the Cogra paper's problems](families.png)

Cumulative loss of a VAR on raw data, relative to Cogra-block's: Table 1's data under the `published`
protocol, and the mean over seeds of Figure 2's reference stream. A method with a learning rate is
shown at its best in hindsight, with † where that lies at the edge of its grid. Full MetaGrad runs on
a ball, diagonal MetaGrad on a box, and the others without a bound.
[The records](records/families.csv) have every setting.

{markdown_table(["", *problems], rows)}"""
    return Section("Both families", [claim], body)


def _cell(ratio: float, entrant: Entrant) -> str:
    return (three_digits(ratio) if np.isfinite(ratio) else "diverged") + " †" * entrant.at_edge
