"""Each projection against the conditions that make a point the nearest one."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from cogra.optim.projection import project_in_metric, project_onto_ball, project_onto_box

problems = given(
    seed=st.integers(0, 10**6),
    size=st.integers(1, 12),
    radius=st.floats(1e-3, 1e3),
    distance=st.floats(0.1, 1e3),
)


def point_at(seed, size, norm):
    point = np.random.default_rng(seed).standard_normal(size)
    return point * norm / np.linalg.norm(point)


def assert_nearest_in_ball(point, nearest, radius, sigma):
    """Inside, nothing moves. Outside, ‖u‖ = R and w − u = λ Σ u for some λ ≥ 0."""
    if point @ point <= radius**2:
        np.testing.assert_allclose(nearest, point, rtol=1e-14)
        return
    np.testing.assert_allclose(np.linalg.norm(nearest), radius, rtol=1e-12)
    normal = sigma @ nearest
    multiplier = (point - nearest) @ normal / (normal @ normal)
    assert multiplier * np.linalg.norm(normal) >= -1e-12 * radius
    terms = np.linalg.norm(point) + abs(multiplier) * np.linalg.norm(sigma, 2) * radius
    assert np.linalg.norm(point - nearest - multiplier * normal) <= 1e-10 * terms


@problems
def test_ball(seed, size, radius, distance):
    point = point_at(seed, size, radius * distance)
    nearest = point.copy()
    project_onto_ball(nearest, radius)
    assert_nearest_in_ball(point, nearest, radius, np.eye(size))


@settings(max_examples=200)
@problems
def test_ball_in_a_metric(seed, size, radius, distance):
    random = np.random.default_rng(seed + 1)
    root = random.standard_normal((size, size)) * 10 ** random.uniform(-2, 2, size)
    root *= 10 ** random.uniform(-6, 6)
    point = point_at(seed, size, radius * distance)
    nearest = point.copy()
    project_in_metric(nearest, radius, root, np.full((2 * size + 2, size), np.nan))
    assert_nearest_in_ball(point, nearest, radius, root @ root.T)


@problems
def test_box(seed, size, radius, distance):
    point = point_at(seed, size, radius * distance)
    nearest = point.copy()
    project_onto_box(nearest, radius)
    moved = nearest != point
    assert (np.abs(nearest) <= radius).all()
    assert (np.abs(nearest[moved]) == radius).all()
    assert ((point - nearest) * nearest >= 0).all()


def test_a_singular_metric_still_lands_in_the_ball():
    point = np.array([3.0, 4.0])
    project_in_metric(point, 1.0, np.diag([1.0, 0.0]), np.zeros((6, 2)))
    np.testing.assert_allclose(point, [0, 1], atol=1e-6)
