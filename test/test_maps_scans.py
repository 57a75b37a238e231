"""What scans and map values are taken to mean, and the map that scans make."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scenes import START, as_costmap, building, centres, scan_in, scan_of, two_rooms
from scipy import ndimage

from explore_nav.errors import InputError
from explore_nav.maps.grid import FREE, OCCUPIED, UNKNOWN
from explore_nav.maps.mapper import Mapper
from explore_nav.maps.pose import Pose
from explore_nav.maps.scan import MAX_BEAMS, MAX_CLEAR_RANGE_M, Mount
from explore_nav.maps.values import FLOOR, UNSEEN, WALL, classify
from explore_nav.sim.world import World


@pytest.mark.parametrize(
    ("reading", "meaning"),
    [
        (2.0, 2.0),
        (math.inf, math.inf),
        (8.0, math.inf),
        (9.0, math.nan),  # masked by a filter
        (math.nan, math.nan),
        (0.0, math.nan),
        (-1.0, math.nan),
        (-math.inf, 0.3),  # too close to measure
        (0.25, 0.3),
    ],
)
def test_each_kind_of_reading(reading, meaning):
    np.testing.assert_equal(scan_of([reading] * 8, range_min=0.3).ranges, meaning)


def test_invalid_readings_are_clear_only_on_request_and_masked_ones_never():
    scan = scan_of([0.0, math.nan, 9.0, 2.0], sweep=2.0, invalid_is_clear=True)
    np.testing.assert_equal(scan.ranges, [math.inf, math.inf, math.nan, 2.0])


def test_a_claimed_range_of_100_metres_is_not_believed():
    scan = scan_of([0.0, 1.0, math.inf], sweep=2.0, range_min=0.0, range_max=100.0)
    assert (len(scan.points), scan.reach) == (1, MAX_CLEAR_RANGE_M)


def test_an_empty_beam_in_a_solid_wall_is_a_failed_reading_but_a_doorway_is_not():
    ranges = np.full(360, 2.0)
    ranges[[0, 50, 51, 359]] = ranges[100:125] = math.inf
    cleaned = scan_of(ranges).ranges
    assert np.flatnonzero(np.isnan(cleaned)).tolist() == [0, 50, 51, 359]
    assert np.isinf(cleaned[100:125]).all()


def test_hits_on_the_robots_own_body_are_dropped():
    scan = scan_of([0.2] * 8, mount=Mount(Pose(0.1)))
    assert np.isnan(scan.ranges).tolist() == [True, True, False, False, False, False, False, True]


@pytest.mark.parametrize(("upside_down", "point"), [(False, (-1.9, 0.2)), (True, (2.1, 0.2))])
def test_points_are_placed_by_the_lidars_mount(upside_down, point):
    mount = Mount(Pose(0.1, 0.2, math.pi / 2), upside_down)
    scan = scan_of([2.0, math.nan], first=math.pi / 2, sweep=0.1, mount=mount)
    assert np.allclose(scan.points, [point])


@pytest.mark.parametrize("sweep", [math.tau, -math.tau, 2.0, -2.0])
def test_the_beam_towards_a_hit_is_the_one_that_made_it(sweep):
    ranges = np.random.default_rng(0).uniform(1, 5, 90)
    scan = scan_of(ranges, first=2.5, sweep=sweep, mount=Mount(Pose(0.1, -0.1, 1.0)))
    assert np.allclose(scan.range_towards(scan.points), ranges)
    assert scan.sees_all_round == (abs(sweep) > 6)
    behind = 2 * scan.origin - scan.points
    assert np.isnan(scan.range_towards(behind)[1]).all() != scan.sees_all_round


def test_steady_points_lose_noise_and_keep_thin_legs():
    ranges = np.random.default_rng(0).normal(1.0, 0.01, 360)
    ranges[100] = 0.5
    steady = np.hypot(*scan_of(ranges).steady_points().T)
    assert steady[100] == pytest.approx(0.5)
    assert np.delete(steady, 100).std() < 0.006


@pytest.mark.parametrize(
    ("beams", "details", "named"),
    [
        (0, {}, "0 beams"),
        (MAX_BEAMS + 1, {}, "beams"),
        (9, {"sweep": 0.0}, "angles"),
        (9, {"first": math.nan}, "angles"),
        (9, {"sweep": 360.0}, "angles"),
        (9, {"range_max": 0.0}, "range limits"),
        (9, {"range_max": math.nan}, "range limits"),
    ],
)
def test_what_cannot_be_a_scan_is_refused_by_cause(beams, details, named):
    with pytest.raises(InputError, match=named):
        scan_of(np.ones(beams), **details)


def test_the_mapper_draws_the_true_building():
    world, mapper = World(two_rooms()), Mapper(0.05)
    for pose in (START, Pose(2.2, 2.0, -1.0), Pose(3.7, 2.3, 2.0), Pose(5.1, 1.2, 0.2), Pose(3.6, 0.8, 3.0)):
        mapper.add_scan(scan_in(world, pose), pose)
    grid = mapper.grid()
    truth = tuple(np.moveaxis(world.grid.cell_of(centres(grid)), -1, 0))
    # A hit lies on the very edge of a cell, so it may fall on either side.
    assert ndimage.binary_dilation(world.solid, np.ones((3, 3)))[truth][grid.cells == OCCUPIED].all()
    assert world.solid[truth][grid.cells == FREE].mean() < 0.01
    assert (grid.cells != UNKNOWN)[~world.solid[truth]].mean() > 0.99
    assert np.count_nonzero(grid.cells == OCCUPIED) > 400


def test_the_mapper_clears_an_obstacle_that_has_gone():
    mapper, pose = Mapper(0.05), Pose(1.01, 1.01)

    def is_drawn():
        return (mapper.grid().cells == OCCUPIED)[np.abs(centres(mapper.grid()) - (2, 1)).max(-1) < 0.3].any()

    for boxes, scans in (([(2.0, 0.8, 2.2, 1.2)], 20), ([], 31)):
        for _ in range(scans):
            mapper.add_scan(scan_in(World(building(4, 2, *boxes)), pose), pose)
        assert is_drawn() == bool(boxes)


@pytest.mark.parametrize(("reading", "area"), [(math.inf, 4 * math.pi), (math.nan, 0.0)])
def test_empty_beams_clear_their_reach_and_invalid_ones_nothing(reading, area):
    mapper = Mapper(0.05)
    assert (mapper.grid().cells == UNKNOWN).all()
    mapper.add_scan(scan_of([reading] * 720, range_max=2.0), Pose(-7.3, 11.1))
    assert not (mapper.grid().cells == OCCUPIED).any()
    assert np.count_nonzero(mapper.grid().cells == FREE) * 0.05**2 == pytest.approx(area, rel=0.05)


def test_graded_values_split_at_the_threshold():
    kinds = classify(np.array([[-1, 0, 49, 50, 51, 99, 100]], np.int8), 50)
    assert kinds.tolist() == [[UNSEEN, FLOOR, FLOOR, FLOOR, WALL, WALL, WALL]]


def test_a_graded_wall_that_reaches_100_in_places_is_not_taken_for_a_costmap():
    cells = np.full((5, 9), 10, np.int8)
    cells[2] = 60, 80, 99, 100, 99, 100, 99, 80, 60
    assert (classify(cells, 50)[2] == WALL).all()


def test_a_costmap_means_what_its_map_does():
    grid = two_rooms()
    assert (classify(as_costmap(grid).cells, 50) == np.where(grid.cells == OCCUPIED, WALL, UNSEEN)).all()
    grid = replace(grid, cells=np.where(centres(grid)[..., 0] > 5, np.int8(UNKNOWN), grid.cells))
    assert (classify(as_costmap(grid).cells, 50) == classify(grid.cells, 50)).all()
