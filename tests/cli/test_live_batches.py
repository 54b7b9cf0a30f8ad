"""A stream of many series learns few at a time, since a signal waits for them."""

import pandas as pd

from cogra.cli.many import stream
from cogra.cli.many.memory import FleetMemory


def test_series_are_learned_a_few_at_a_time_with_the_same_output(command, series, monkeypatch):
    rows = pd.concat([(series(count=6) + i).assign(id=f"s{i}") for i in range(7)])
    text, line = rows.sort_index(kind="stable").to_csv(), "stream --id id --horizon 5"
    whole, sizes, learn = command(line, text), [], FleetMemory.learn

    def counted(memory, ids, long):
        sizes.append(len(ids))
        return learn(memory, ids, long)

    monkeypatch.setattr(FleetMemory, "learn", counted)
    monkeypatch.setattr(stream, "_CELLS_AT_ONCE", 25)
    assert command(line, text) == whole
    assert (whole.code, max(sizes), sum(sizes)) == (0, 3, 42)
