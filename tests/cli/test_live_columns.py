"""Columns that come late, or whose names differ in letter case alone."""

import json

import pytest

from cogra.tables.options import respelled

each_command = pytest.mark.parametrize(
    "line", ["stream", "forecast in.csv", "stream --id id", "forecast in.csv --id id"]
)


def json_lines(*frames):
    return "".join(
        rows.reset_index().to_json(orient="records", lines=True, date_format="iso")
        for rows in frames
    )


def test_no_two_names_are_respelled_alike():
    assert respelled(["A", "a", "B", "Cc", "CC"], ["a", "b", "cc"]) == ["A", "a", "b", "cc", "CC"]


@each_command
def test_a_column_that_joins_may_differ_in_case_alone(command, series, line):
    rows = series(count=30).assign(id="x")
    answers = []
    for name in ("A", "c"):
        later = rows[20:].assign(**{name: 900.0})
        command(f"{line} --state {name}", rows[:20].to_csv())
        run = command(f"{line} --state {name}", later.to_csv())
        assert f"learning '{name}' too" in run.err
        answers.append(run.out.splitlines()[1:])
    assert answers[0] == answers[1] != []


@each_command
def test_one_column_does_not_stand_for_two_that_were_learned(command, series, line):
    rows = series(count=30).assign(id="x").rename(columns={"b": "A"})
    command(f"{line} --state s", rows[:20].to_csv())
    run = command(f"{line} --state s", rows[20:].drop(columns="A").to_csv())
    assert (run.code, run.out) == (2, "")
    assert "is for the columns 'a' and 'A'" in run.err


def test_a_key_that_changes_its_case_leaves_the_others_alone(command, series):
    rows = series(count=30)

    def last(name):
        text = json_lines(rows[:20], rows[20:].rename(columns={"a": name}))
        command(f"stream --state {name}", text)
        more = json_lines(series(count=31)[30:].drop(columns="a").assign(a=1.0))
        return list(json.loads(command(f"stream --state {name}", more).out).values())

    assert last("A") == last("c")


def test_a_later_text_column_is_named_and_counted(command, series):
    rows = series(count=9)
    run = command("stream", json_lines(rows[:5], rows[5:].assign(state="starting")))
    assert "left out from line 6 on, as text: 'state'" in run.err
    assert "1 later text column left out" in run.err
    assert run.out == command("stream", json_lines(rows)).out


@pytest.mark.parametrize("option", ["", " --no-time"])
def test_a_time_that_comes_after_the_first_row_is_named(command, series, option):
    run = command("stream" + option, '{"version": 1}\n' + json_lines(series(count=5)))
    assert ("line 2 has a time in 'time'" in run.err) == (not option)


@pytest.mark.parametrize("line", ["stream", "forecast in.csv"])
def test_lines_of_json_arrays_are_refused(command, line):
    run = command(line, "[1, 20, 300]\n[2, 21, 301]\n[3, 22, 302]\n")
    assert (run.code, run.out) == (2, "")
    assert "JSON arrays" in run.err


def test_a_stream_without_a_readable_line_is_not_called_empty(command):
    run = command("stream", '{"a": 1},\n{"a": 2},\n')
    assert run.code == 2
    assert "none of its lines can be read" in run.err
