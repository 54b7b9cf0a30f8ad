"""`cogra-reproduce` from end to end, on shrunken experiments."""

import json

import pandas as pd
import pytest

import generated

RATES = [f"{loss}, d = {d}" for d in (1, 10) for loss in ("squared", "logistic", "hinge")]
SMALL = {
    "figure1": {"seeds": 3, "dataset": {"length": 2000, "change": 1000}},
    "figure2": {"seeds": 2, "reference": {"segment": 100}, "factors": {"dimension": [1, 2]}},
    "table1": {"seeds": 2},
    "simulations": {
        "problems": {name: {"dataset": {"length": 3000}} for name in ("offline", "stochastic")}
    },
    "rates": {"problems": {name: {"seeds": 1, "dataset": {"length": 3000}} for name in RATES}},
    "families": {"problems": {"change point": {"seeds": 2, "dataset": {"segment": 100}}}},
}


@pytest.fixture
def small(tmp_path):
    """Arguments that shrink every experiment."""
    (tmp_path / "conf" / "size").mkdir(parents=True)
    text = "# @package experiment\n" + json.dumps(SMALL)
    (tmp_path / "conf" / "size" / "small.yaml").write_text(text)
    return ["+size=small", "--config-dir=conf"]


def texts(folder):
    paths = (path for path in folder.rglob("*") if path.suffix in (".csv", ".md", ".tex"))
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def stamps(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.iterdir()}


def test_without_data_the_rest_is_written_and_workers_do_not_matter(
    command, small, no_data, tmp_path
):
    done = command("cogra-reproduce workers=2", *small)
    assert "GAS is unavailable: put gas/ethylene_CO.txt" in done.stderr
    results = tmp_path / "results"
    for figure in ("figure1", "figure2", "figure2_all", "simulations", "rates", "families"):
        assert (results / f"{figure}.png").read_bytes().startswith(b"\x89PNG")
        assert (results / f"{figure}.pdf").read_bytes().startswith(b"%PDF")
    table = pd.read_csv(results / "table1.csv")
    assert set(table.status) == {"unavailable"}
    assert table.paper.count() == 110
    assert "nan" not in (results / "README.md").read_text(encoding="utf-8").split()

    done = command("cogra-reproduce workers=1 cache=other out=again strict=true", *small, code=1)
    assert "strict=true" in done.stderr
    assert texts(tmp_path / "again") == texts(results)


def test_an_interrupted_run_resumes_and_changed_data_runs_again(command, no_data, tmp_path):
    data = tmp_path / "given" / "activity" / "1.csv"
    data.parent.mkdir(parents=True)
    data.write_text(generated.activity(1))
    line = "cogra-reproduce experiment=[table1] experiment.table1.seeds=1 workers=1"
    command(line)
    cache, first = tmp_path / "outputs" / "cache", texts(tmp_path / "results")
    before = stamps(cache)
    lost, damaged = sorted(cache.iterdir())[:2]
    lost.unlink()
    damaged.write_text('{"format')
    command(line)
    assert {name for name, _ in stamps(cache).items() - before.items()} == {lost.name, damaged.name}
    assert texts(tmp_path / "results") == first
    data.write_text(generated.activity(2))
    command(line)
    assert len(stamps(cache)) == 2 * len(before)


def test_gas_is_downloaded_and_all_participants_run(command, server, no_data, tmp_path):
    server.replies["/gas.zip"] = [generated.gas(120)[1]]
    (tmp_path / "given" / "activity").mkdir(parents=True)
    for number in range(1, 16):
        (tmp_path / "given" / "activity" / f"{number}.csv").write_text(generated.activity(number))
    command(
        "cogra-reproduce experiment=[table1] experiment.table1.seeds=1 participants=15 strict=true",
        "~experiment.table1.datasets.eeg",
        "+experiment.table1.datasets.activity.urls=[]",
        "+experiment.table1.datasets.gas.rows=120",
        f"+experiment.table1.datasets.gas.urls=['{server.url}/gas.zip']",
        COGRA_OFFLINE="0",
    )
    table = pd.read_csv(tmp_path / "results" / "table1.csv").set_index("dataset")
    assert list(table.index.unique()) == [*(f"A{number}" for number in range(1, 16)), "GAS"]
    assert table.relative.notna().all()
    assert table.loc["GAS"].scaled.notna().all()
    assert server.requests == ["/gas.zip"]


def test_the_applications_are_reported_on_real_data(command, data_file, tmp_path):
    data_file("football")
    data_file("ett/ETTh1.csv")
    command("cogra-reproduce experiment=[football,electricity] strict=true")
    runs = pd.read_csv(tmp_path / "results" / "records" / "electricity.csv").set_index("family")
    learned = runs.loc["MetaGrad"]
    assert learned.best_loss < learned.best_single_loss < learned.mean_loss
    report = (tmp_path / "results" / "README.md").read_text(encoding="utf-8")
    assert "over 6,460 rounds" in report
    assert "Best fixed combination" in report


def test_submitit_gives_the_same_results(command, tmp_path):
    pytest.importorskip("submitit")
    line = "cogra-reproduce experiment=[figure1] experiment.figure1.seeds=3"
    command(line, "hydra/launcher=basic")
    command(line, "hydra/launcher=submitit_local", "out=queued", "cache=other")
    assert list((tmp_path / "outputs" / ".submitit").rglob("*_result.pkl"))
    assert texts(tmp_path / "queued") == texts(tmp_path / "results")


@pytest.mark.parametrize(
    ("change", "key"),
    [
        ("experiment.figure1.seeds=none", "experiment.figure1.seeds must be"),
        ("+experiment.figure1.seed=1", "experiment.figure1.seed is not a setting"),
        ("experiment.figure1.model.lags=-1", "model.lags must be"),
        ("experiment.figure1.dataset.use=nothing", "no dataset config named 'nothing'"),
        ("experiment.figure1.optimizers=[{use:cogra}]", "optimizers must include vsgd"),
        ("workers=0", "workers must be"),
    ],
)
def test_a_wrong_value_names_its_key(command, change, key):
    done = command("cogra-reproduce experiment=[figure1]", change, code=1)
    assert key in done.stderr
    assert "Traceback" not in done.stderr
