"""What a stream needs, for one series or many: its input, and checkpoints on time."""

import os
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from cogra.cli.console import say, signals
from cogra.tables.layout import Layout
from cogra.tables.options import Options
from cogra.tables.summary import describe_columns, describe_encoding, describe_left_out
from cogra.tables.text import Text

_IDLE_SECONDS = 0.2


class Saver:
    """Saves after the first row, and then when `interval` has passed and there is news."""

    def __init__(self, save: Callable[[], None], interval: float) -> None:
        self._save, self._interval, self._due = save, interval, 0.0
        self.has_news = False

    def save(self) -> None:
        if self.has_news:
            with signals.held():
                self._save()
                self.has_news = False
            self._due = time.monotonic() + self._interval

    def save_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.save()


def check_streamable(options: Options, state: Path | None) -> None:
    if options.exog:
        raise ValueError(f"{state} needs future --exog values; use cogra forecast")
    if options.repeated in ("last", "mean"):
        raise ValueError("a stream cannot wait for later rows; use --repeated first or keep")


def say_understood(layout: Layout, text: Text) -> None:
    understood = describe_columns(layout), describe_encoding(text), describe_left_out(layout, [])
    say("standard input: " + "; ".join(filter(None, understood)))


def standard_input(while_idle: Callable[[], None]) -> Iterator[bytes]:
    """Bytes as they arrive. A thread waits for them, so that a quiet stream still gets saved."""
    arrived: queue.Queue[bytes | OSError] = queue.Queue(maxsize=4)
    descriptor = sys.stdin.fileno()

    def read() -> None:
        try:
            while block := os.read(descriptor, 2**16):
                arrived.put(block)
            arrived.put(b"")
        except OSError as error:
            arrived.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        try:
            block = arrived.get(timeout=_IDLE_SECONDS)
        except queue.Empty:
            with signals.held():  # its end raises an interruption that a library swallowed
                while_idle()
            continue
        if isinstance(block, OSError):
            raise block
        if not block:
            return
        yield block
