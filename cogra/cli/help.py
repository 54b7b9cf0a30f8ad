"""A command's `--help`: its options under headings, each with its default."""

from enum import StrEnum
from typing import Any

from typer.core import TyperCommand


class Heading(StrEnum):
    """In the order shown."""

    INPUT = "Input"
    OUTPUT = "Output"
    MODEL = "Model"
    CHECKPOINT = "Checkpoint"
    COLUMNS = "Columns and rows"
    SPELLING = "File format (found from the input, unless given)"
    OTHER = "Other"


class GroupedHelp(TyperCommand):
    """Typer groups options only through Rich, which is slow to load and draws boxes."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        parameters = self.get_params(ctx)
        width = max(len(_term(parameter)) for parameter in parameters)
        for heading in Heading:
            if own := [p for p in parameters if _heading(p) == heading]:
                with formatter.section(heading):
                    formatter.write_dl([(_term(p).ljust(width), _meaning(p)) for p in own])


def _heading(parameter: Any) -> str:
    return getattr(parameter, "rich_help_panel", None) or Heading.OTHER


def _term(parameter: Any) -> str:
    flags = ", ".join(sorted((name for name in parameter.opts if name.startswith("-")), key=len))
    return f"{flags} {parameter.metavar or ''}".strip()


def _meaning(parameter: Any) -> str:
    """An option whose default is settled later, as by a checkpoint, describes it in words."""
    is_number = type(parameter.default) in (int, float)
    default = f"{parameter.default:g}" if is_number else parameter.show_default
    text = parameter.help or ""  # Typer 0.16 loses an argument's under a recent Click
    return f"{text} Default: {default}." if isinstance(default, str) else text
