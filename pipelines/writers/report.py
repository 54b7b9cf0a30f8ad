"""`README.md` of the results: what was reproduced and what was not, then each experiment."""

import re
from collections import Counter
from pathlib import Path

from ..records import Record
from .claims import Section
from .markdown import markdown_table
from .source_items import gaps

_SOURCES = """\
The sources are Miyaguchi and Kajino's Cogra paper (AAAI 2019), and van Erven's talk on MetaGrad
(2018). These of their items are not measured here."""

_QUESTIONS = "The paper ends by asking whether Cogra works for recurrent networks and for SARSA. "
_ANSWERED = "[The extensions](extensions/README.md) answer that."
_UNANSWERED = "`make reproduce-extensions` answers that."

_GUIDE = """\
`make reproduce` generates this page and everything beside it. Numbers marked *published* are the
sources'. All others are measured, and `records/` has the runs behind them. The reproduction guide,
`docs/reproduction.md`, gives the protocols.

Verdicts are computed. A number **matches** within 3% of the published one, is **close** within 25%,
and otherwise **differs**. A comparison over seeds is **inconclusive** where the 95% interval of the
paired difference covers zero. A claim whose runs are absent is **not measured**. In figures, a line
is the mean over seeds, and its band, outline or bars run from their 10th to their 90th percentile.
An arrowhead on the top edge is a mean that is off the scale, or a run that diverged."""


def write_report(sections: dict[str, Section], records: list[Record], out: Path) -> None:
    unmeasured = [(item.source, item.name, why) for item, why in gaps(sections, records)]
    parts = [
        "# Results",
        "\n".join(f"- {line}" for section in sections.values() for line in section.summary),
        _QUESTIONS + (_ANSWERED if (out / "extensions" / "README.md").is_file() else _UNANSWERED),
        "## Not measured",
        _SOURCES,
        markdown_table(["Source", "Item", "Why"], unmeasured),
        unavailable(records),
        "## Claims",
        _GUIDE,
        markdown_table(["Section", "Verdicts"], map(_contents_row, sections.values())),
        runs_and_versions(records),
    ]
    write_page(parts, sections, out)


def unavailable(records: list[Record]) -> str:
    absent = {r.labels["dataset"]: r.message for r in records if r.status == "unavailable"}
    return "\n".join(f"- **{name} is unavailable**: {how}." for name, how in absent.items())


def runs_and_versions(records: list[Record], *more: str) -> str:
    statuses = Counter(record.status for record in records)
    counts = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
    versions = [" ".join(item) for item in records[0].versions.items()] if records else []
    return f"Runs: {counts}. Versions: {', '.join([*versions, *more])}."


def write_page(opening: list[str], sections: dict[str, Section], out: Path) -> None:
    parts = list(opening)
    for section in sections.values():
        parts += [f"## {section.title}", _claims_table(section), section.body.strip()]
    (out / "README.md").write_text("\n\n".join(filter(None, parts)) + "\n", encoding="utf-8")


def _contents_row(section: Section) -> tuple[str, str]:
    anchor = re.sub(r"[^\w\- ]", "", section.title.lower()).replace(" ", "-")
    verdicts = Counter(claim.verdict for claim in section.claims).most_common()
    return f"[{section.title}](#{anchor})", ", ".join(f"{v}: {count}" for v, count in verdicts)


def _claims_table(section: Section) -> str:
    rows = [
        (claim.statement, claim.protocol or section.protocol, claim.measured, claim.verdict)
        for claim in section.claims
    ]
    return markdown_table(["Claim", "Protocol", "Measured", "Verdict"], rows) if rows else ""
