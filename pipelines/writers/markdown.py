"""Numbers and tables as Markdown."""

import math
from collections.abc import Iterable, Sequence


def markdown_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """A table whose floats have three significant digits."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(_cell, line)) + " |" for line in lines)


def three_digits(value: float) -> str:
    """As the paper prints them: 0.797, 1.00, 324, 2.53e4."""
    if not math.isfinite(value):
        return "–" if math.isnan(value) else f"{value:g}"
    mantissa, _, exponent = f"{value:#.3g}".partition("e")
    return mantissa.rstrip(".") + (f"e{int(exponent)}" if exponent else "")


def _cell(value: object) -> str:
    text = three_digits(value) if isinstance(value, float) else str(value)
    return text.replace("|", "\\|")
