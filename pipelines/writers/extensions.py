"""`README.md` of the extensions: the two answers, and then each experiment."""

from importlib.metadata import version
from pathlib import Path

from ..records import Record
from .claims import Section
from .report import runs_and_versions, unavailable, write_page

_OPENING = """\
The Cogra paper (Miyaguchi and Kajino, AAAI 2019) ends by asking whether its optimizer works for
recurrent networks and for SARSA. It has no results on either, so every figure here is measured."""

_GUIDE = """\
`make reproduce-extensions` generates this page, and `records/` has the runs behind it. Verdicts are
computed. Brackets hold the 95% t interval of a mean over seeds. A ratio is of paired seeds, as a
geometric mean over the cases. A claim holds if it does so in every case.

Adam, RMSProp (with a decay of 0.9) and SGD are this project's rules. *Default* is PyTorch's rate,
and *tuned* is the best rate of a grid for that case, on the same seeds; † marks the grid's edge.
That is hindsight, which the others do not have. MetaGrad's radius is set for each experiment, and
not searched. Prodigy is its authors' package at its defaults, without a schedule. The
variants of Cogra were chosen among a few, after a look at its traces on these same cases."""


def write_report(sections: dict[str, Section], records: list[Record], out: Path) -> None:
    extras = (f"{name} {version(name)}" for name in ("torch", "gymnasium", "prodigyopt"))
    opening = [
        "# The paper's open questions",
        _OPENING,
        "\n".join(f"- {line}" for section in sections.values() for line in section.summary),
        unavailable(records),
        _GUIDE,
        runs_and_versions(records, *extras),
    ]
    write_page(opening, sections, out)
