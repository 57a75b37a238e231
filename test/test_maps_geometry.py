"""Poses, masks, the canvas and ray casting, each against a slower, plainer way to the same answer."""

import math

import numpy as np
import pytest
from scipy import ndimage

from explore_nav.errors import InputError
from explore_nav.maps import masks
from explore_nav.maps.canvas import Canvas
from explore_nav.maps.grid import FREE, OCCUPIED, Grid
from explore_nav.maps.path import arc_lengths, points_along
from explore_nav.maps.pose import Pose, wrap_angle
from explore_nav.sim.world import World

SEEDS = range(12)


def random_pose(rng):
    return Pose(*rng.uniform(-3, 3, 3).tolist())


def matrix(pose):
    cos, sin = math.cos(pose.yaw), math.sin(pose.yaw)
    return np.array([(cos, -sin, pose.x), (sin, cos, pose.y), (0, 0, 1)])


def test_poses_act_as_their_matrices():
    rng = np.random.default_rng(0)
    for _ in range(50):
        one, other, points = random_pose(rng), random_pose(rng), rng.normal(size=(4, 2))
        assert np.allclose(matrix(one.compose(other)), matrix(one) @ matrix(other))
        assert np.allclose(matrix(one.inverse()), np.linalg.inv(matrix(one)))
        assert np.allclose(one.to_parent(points), (np.insert(points, 2, 1, axis=1) @ matrix(one).T)[:, :2])
        assert np.allclose(one.to_local(one.to_parent(points)), points)
        assert wrap_angle(one.yaw + 5 * math.tau) == pytest.approx(one.yaw)


def test_points_along_a_polyline_stop_at_its_end():
    corner = np.array([(0.0, 0.0), (3.0, 0.0), (3.0, 0.0), (3.0, 4.0)])
    found = points_along(corner, arc_lengths(corner), np.array([1.0, 5.0, 99.0]))
    assert found.tolist() == [[1, 0], [3, 2], [3, 4]]


@pytest.mark.parametrize("seed", SEEDS)
def test_masks_agree_with_ndimage(seed):
    rng = np.random.default_rng(seed)
    mask = rng.random(rng.integers(1, 40, 2)) < rng.choice((0.01, 0.2, 0.95))
    mask.flat[0] = True
    square, sides = np.ones((3, 3)), np.array([(0, 1, 0), (1, 0, 1), (0, 1, 0)])
    for steps in (1, 3):
        assert (masks.dilate(mask, steps) == ndimage.binary_dilation(mask, square, steps)).all()
        assert (masks.erode(mask, steps) == ndimage.binary_erosion(mask, square, steps, border_value=1)).all()
    assert (masks.beside(mask) == ndimage.binary_dilation(mask, sides)).all()
    assert np.array_equal(masks.cells_of(mask), np.argwhere(mask))
    exact = np.round(ndimage.distance_transform_edt(~mask) ** 2)
    for limit in (1, 5, 11, 12, 60):  # 12 is the first that needs two bytes
        assert (masks.squared_distances(mask, limit) == np.minimum(exact, limit**2)).all()


@pytest.mark.parametrize("radius", [0.0, 1.0, 1.5, 4.4])
def test_a_disc_holds_the_offsets_within_its_radius_nearest_first(radius):
    offsets = masks.disc(radius)
    wanted = [(y, x) for y in range(-5, 6) for x in range(-5, 6) if math.hypot(x, y) <= radius]
    assert sorted(map(tuple, offsets.tolist())) == wanted
    assert (np.diff((offsets**2).sum(axis=1)) >= 0).all()


@pytest.mark.parametrize("seed", range(4))
def test_a_growing_canvas_keeps_each_cell_where_it_was(seed):
    rng = np.random.default_rng(seed)
    canvas, written = Canvas(0.05, random_pose(rng), {"value": np.int32}), {}
    for value in range(1, 40):
        cell = rng.integers(-10 * value, 10 * value, 2)
        canvas.cover(cell, cell + 1)
        canvas["value"].ravel()[canvas.flat(cell)] = written[tuple(cell)] = value
    cells = np.array(list(written))
    assert canvas.read("value", cells).tolist() == list(written.values())
    assert np.count_nonzero(canvas["value"]) == len(written)
    assert (canvas.unflat(canvas.flat(cells)) == cells).all()
    assert (canvas.cell_of(canvas.centre_of(cells)) == cells).all()
    assert not canvas.read("value", cells * (1, 0) + (0, 10**6)).any()


def test_a_canvas_refuses_to_grow_past_the_limit_and_keeps_what_it_had():
    canvas, cell = Canvas(0.05, Pose(), {"value": np.int8}), np.array((3, 4))
    canvas.cover(cell, cell + 1)
    canvas["value"].ravel()[canvas.flat(cell)] = 7
    with pytest.raises(InputError, match="limit"):
        canvas.cover(cell + 10**5, cell + 10**5 + 1)
    assert canvas.read("value", cell) == 7


def cluttered_world(rng):
    """The world, the low corners of its solid cells and of a fence round it, and a free place, in cells."""
    solid = rng.random(rng.integers(20, 260, 2)) < rng.choice((0.001, 0.03))
    grid = Grid(np.where(solid, OCCUPIED, FREE).astype(np.int8), rng.uniform(0.02, 0.1), random_pose(rng))
    corners = np.argwhere(np.pad(solid, 1, constant_values=True))[:, ::-1] - 1
    return World(grid), corners, rng.choice(np.argwhere(~solid))[::-1] + rng.uniform(0.01, 0.99, 2)


@pytest.mark.parametrize("seed", SEEDS)
def test_cast_rays_end_on_the_nearest_solid_square(seed):
    rng = np.random.default_rng(seed)
    world, corners, place = cluttered_world(rng)
    grid, reach = world.grid, rng.uniform(1, 12)
    angles = np.append(rng.uniform(-math.pi, math.pi, 100), np.arange(8) * math.pi / 4 + 1e-12)
    directions = np.column_stack((np.cos(angles), np.sin(angles)))[:, None]
    low, high = (corners - place) / directions, (corners + 1 - place) / directions
    enters, leaves = np.minimum(low, high).max(axis=2), np.maximum(low, high).min(axis=2)
    exact = np.where((enters < leaves) & (enters > 0), enters, np.inf).min(axis=1) * grid.resolution
    found = world.cast(grid.origin.to_parent(place * grid.resolution), angles + grid.origin.yaw, reach)
    assert np.allclose(found, np.where(exact <= reach, exact, np.inf), atol=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_clearance_is_the_distance_to_the_nearest_solid_square(seed):
    world, corners, place = cluttered_world(np.random.default_rng(seed))
    grid = world.grid
    exact = np.hypot(*(np.clip(place, corners, corners + 1) - place).T).min() * grid.resolution
    for limit in (0.1, 2.0):
        found = world.clearance(grid.origin.to_parent(place * grid.resolution), limit)
        assert found == pytest.approx(min(exact, limit))
