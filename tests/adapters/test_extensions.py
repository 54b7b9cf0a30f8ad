"""The experiments on the paper's open questions."""

import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from cogra import optim
from cogra.pipelines import load_runs
from cogra.pipelines.extensions.methods import FixedMemoryCogra, Prodigy
from cogra.pipelines.extensions.networks import Network, _learn
from cogra.pipelines.extensions.sarsa import MountainCar, Sarsa, control
from cogra.pipelines.records import Record
from cogra.pipelines.writers.claims import Interval
from cogra.pipelines.writers.contests import BEST, Contest, answer, ratio


@pytest.mark.parametrize("kind", ["GRU", "MLP"])
@pytest.mark.parametrize("rule", [optim.Cogra(), Prodigy()], ids=repr)
def test_a_network_never_sees_the_row_that_it_forecasts(kind, rule):
    rows = np.random.default_rng(0).normal(size=(30, 2))
    other = np.vstack([rows[:20], rows[20:] + 1])
    first, second = (_learn(Network(kind, 4, 3, rule), own, 0, 2)[0] for own in (rows, other))
    assert (first == second).all(axis=1).tolist() == [True] * 21 + [False] * 9


def test_a_fixed_memory_gives_plain_moving_averages():
    params, expected, mean, square = np.zeros(1), 0.0, 0.0, 0.0
    state = FixedMemoryCogra(memory_steps=4).init(params)
    for t, gradient in enumerate(np.random.default_rng(0).normal(1, 1, 20), 1):
        state.step(params, [gradient], curvature=2.0)
        weight = 1 / min(t, 4)
        mean, square = mean + weight * (gradient - mean), square + weight * (gradient**2 - square)
        expected -= mean**2 / (2 * square) * gradient
    assert params[0] == pytest.approx(expected)


@pytest.mark.parametrize("reverses", [False, True])
def test_sarsa_is_the_textbooks(reverses):
    world = gymnasium.make("MountainCar-v0", max_episode_steps=400)
    low, high = (
        ends.astype(float) for ends in (world.observation_space.low, world.observation_space.high)
    )
    waves = np.array([(i, j) for i in range(4) for j in range(4)])
    weights, returns, total = np.zeros((3, 16)), [[], []], 0

    def look(state):
        features = np.cos(np.pi * waves @ ((state - low) / (high - low)))
        return features, (weights @ features).argmax()

    features, action = look(world.reset(seed=3)[0])
    for t in range(3000):
        state, reward, arrived, ended, _ = world.step(
            2 - action if reverses and t >= 1500 else action
        )
        following, then = look(state)
        target = reward + (not arrived) * 0.99 * weights[then] @ following
        weights[action] += 0.03 * (target - weights[action] @ features) * features
        features, action, total = following, then, total + reward
        if arrived or ended:
            returns[t // 1500].append(total)
            (features, action), total = look(world.reset()[0]), 0
    agent = Sarsa(3, 0.99, 0, optim.OGD(0.03, "constant"))
    found = control(MountainCar(3000, 400, reverses), agent, 3, 2).curves["return"]
    assert found == [np.mean(own) for own in returns]
    assert max(found) > -400


def test_an_agent_that_diverges_fails_its_episodes():
    outcome = control(MountainCar(400, 200), Sarsa(3, 1, 0, optim.OGD(100, "constant")), 0, 2)
    assert outcome.metrics == {"loss": 200, "diverged": 1}


def test_a_contest_picks_rates_and_pairs_seeds():
    losses = {
        ("A", None): [2, 4, 8],
        ("B", 1): [3, 3, 3],
        ("B", 2): [1, 2, 4],
        ("B", 3): [0, 0, None],
    }
    contest = Contest(
        Record({}, {"family": family, "lr": lr}, "ok", {} if loss is None else {"loss": loss})
        for (family, lr), own in losses.items()
        for loss in own
    )
    assert (contest.best, contest.rates) == ("B, tuned", {"B, tuned": "2"})
    assert contest.losses("B, default").tolist() == [3, 3, 3]
    assert ratio([contest], "A", BEST) == pytest.approx((2, 2, 2))
    pairs = ("A", BEST), (BEST, "A"), ("A", "B, default")
    assert [answer(ratio([contest], *pair)) for pair in pairs] == ["No", "Yes", "Undecided"]
    assert f"{Interval.of([1, 2, 3]):.2f}" == "2.00 (−0.48 to 4.48)"


def test_the_command_answers_both_questions(tmp_path):
    small = [
        "experiment.networks.streams=[{use:changepoint,segment:30}]",
        *(f"experiment.networks.{key}" for key in ("rows=60", "warmup=10", "seeds=2", "bins=3")),
        "experiment.sarsa.tasks=[{steps:300,limit:100}]",
        *(f"experiment.sarsa.{key}" for key in ("seeds=2", "bins=3")),
    ]
    command = [Path(sys.executable).with_name("cogra-reproduce"), "--config-name", "extensions"]
    subprocess.run([*command, "workers=1", *small], cwd=tmp_path, check=True)
    out = tmp_path / "results" / "extensions"
    page = (out / "README.md").read_text(encoding="utf-8")
    assert page.count("- **Does Cogra do as well") == 2
    assert "nan" not in page
    assert len(list(out.glob("*.png"))) == 4
    assert {"Prodigy", "Cogra", "AutoForecaster"} <= set(load_runs(out)["family"])
