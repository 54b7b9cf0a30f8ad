"""Several arrays, Hessian-vector products, edits, and steps that are taken back."""

from dataclasses import dataclass

import numpy as np
import pytest

import cogra
from cogra import optim

from optimizers import every_optimizer

ROWS = 0.3 * np.random.default_rng(0).standard_normal((40, 2)) + 0.5


@every_optimizer
@pytest.mark.parametrize("form", [list, dict])
def test_several_arrays_and_a_hessian_function_follow_the_library(optimizer, form, tmp_path):
    def packed(weights, bias):
        return {"weights": weights, "bias": bias} if form is dict else [weights, bias]

    def hessian_times(vector):
        weights, bias = vector.values() if form is dict else vector
        return packed(np.outer(moved := weights @ lag + bias, lag), moved)

    var, weights, bias, lag = cogra.VAR(1, optimizer), np.zeros((2, 2)), np.zeros(2), np.zeros(2)
    state = optimizer.init(packed(weights, bias))
    for t, row in enumerate(ROWS):
        error = weights @ lag + bias - row
        state.step(packed(weights, bias), packed(np.outer(error, lag), error), hessian_times)
        var.learn_one(lag := row)
        if t == 20:
            state.save(tmp_path / "state")
            state = cogra.load(tmp_path / "state")
    expected = np.append(var.weights, var.bias)
    np.testing.assert_allclose(np.append(weights, bias), expected, rtol=0, atol=1e-8)


def test_a_hessian_function_sees_scattered_blocks_in_their_places():
    params, bends = np.zeros(3), np.array([2.0, 4.0, 2.0])
    optim.Cogra().init(params, [1, 0, 1]).step(params, [-1, -1, -2], lambda v: bends * v)
    assert params == pytest.approx([0.5, 0.25, 1])


@pytest.mark.parametrize(
    ("sharing", "curvature", "expected"),
    [
        ("block", {"b": 4, "a": 2}, [0.5, 0.5, 0.25]),
        ("block", [2, 4], [0.5, 0.5, 0.25]),
        ("global", 2, [0.5, 0.5, 0.5]),
        ("global", np.array(2.0), [0.5, 0.5, 0.5]),
        ("local", {"a": [1, 2], "b": 4}, [1, 0.5, 0.25]),
    ],
)
def test_curvature_as_numbers_for_a_dict(sharing, curvature, expected):
    params = {"a": np.zeros(2, np.float32), "b": np.zeros(())}
    optim.Cogra(sharing).init(params).step(params, {"b": -1, "a": [-1, -1]}, curvature)
    assert np.append(*params.values()).tolist() == expected


@pytest.mark.parametrize(
    ("gradient", "curvature", "message"),
    [
        ({"a": [1, 1]}, None, r"gradient must be a dict with the keys \['a', 'b'\]"),
        ({"a": [1, 1], "b": [1, 1]}, None, r"gradient\['b'\] has shape \(2,\)"),
        ({"a": [1, np.nan], "b": [1]}, None, r"gradient\['a'\]\[1\] is nan"),
        ({"a": [1, 1], "b": [1]}, [1, 1], "needs Hessian-vector products"),
        ({"a": [1, 1], "b": [1]}, lambda v: v["a"], r"curvature\(vector\) must be a dict"),
    ],
)
def test_a_wrong_step_names_the_array(gradient, curvature, message):
    params = {"a": np.zeros(2), "b": np.zeros(1)}
    with pytest.raises(ValueError, match=message):
        optim.Cogra(curvature="power").init(params).step(params, gradient, curvature)


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("steps", [1, 30])
def test_metagrad_goes_on_from_an_edit(diagonal, steps):
    params = np.zeros(2)
    state = optim.MetaGrad(10, diagonal).init(params)
    for row in ROWS[:steps]:
        state.step(params, params - row)
    params[0], other = -3, params[1]
    state.step(params, [1e-9, 1e-9])
    assert params == pytest.approx([-3, other], abs=1e-6)


def test_rounding_to_float32_is_no_edit(monkeypatch):
    monkeypatch.setattr(optim.MetaGrad, "_follow_edit", lambda *_: pytest.fail("it was followed"))
    params = np.zeros(2, np.float32)
    state = optim.MetaGrad(1).init(params)
    for row in ROWS:
        state.step(params, params - row)
    assert params == pytest.approx([0.5, 0.5], abs=0.2)


@pytest.mark.parametrize("before", range(1, 11))
def test_an_overflow_is_undone_however_old_the_last_copy_is(before):
    ends = []
    for overflows in (False, True):
        params = np.zeros(2, np.float32)
        state = optim.Cogra().init(params)
        for t, row in enumerate(ROWS[:12]):
            if overflows and t == before:
                with pytest.raises(cogra.DivergenceError):
                    state.step(params, [1e60, 1], curvature=1.0)
            state.step(params, params - row, curvature=1.0)
        ends.append(params)
    np.testing.assert_array_equal(*ends)


def test_most_steps_copy_no_state(monkeypatch):
    params, copies = np.zeros(60), []
    state = optim.MetaGrad(1).init(params)
    monkeypatch.setattr("cogra.optim.journal.restore_arrays", lambda *_: copies.append(1))
    for _ in range(200):
        state.step(params, params - 0.1)
    assert len(copies) == 1


def test_an_overflow_is_undone_under_a_rule_that_draws_random_numbers():
    @optim.compiled
    def wander(step):
        step.vectors[0, 0] += np.random.random()  # noqa: NPY002 (the form that Numba compiles)
        step.params[0] = step.vectors[0, 0] * step.gradient[0]

    @dataclass(frozen=True)
    class Wandering(optim.Optimizer):
        def rule(self):
            return wander

        def memory(self, size, blocks):
            return np.ones((1, size)), np.zeros(0)

    params = np.zeros(1, np.float32)
    state = Wandering().init(params)
    state.step(params, [1.0])
    with pytest.raises(cogra.DivergenceError):
        state.step(params, [1e60])
    assert np.float32(state._state()["vectors"].item()) == params[0]


def test_one_curvature_serves_every_part_of_a_block_that_the_rule_splits():
    @dataclass(frozen=True)
    class Split(optim.Cogra):
        def regroup(self, edges):
            return np.arange(edges[-1] + 1)

    params = np.zeros(2)
    Split().init(params).step(params, [-1, -2], curvature=2.0)
    assert params.tolist() == [0.5, 1]


def test_a_list_of_rows_may_stand_for_one_array():
    params = np.zeros((2, 2))
    optim.Cogra().init(list(params)).step(params, -np.ones((2, 2)), curvature=2.0)
    assert params.tolist() == [[0.5, 0.5]] * 2
