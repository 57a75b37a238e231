"""Whole missions on maps that are late, blank, graded, speckled or leaping, as real SLAM gives them."""

from collections import deque
from dataclasses import replace

import numpy as np
import pytest
from scenes import (
    ROBOT,
    START,
    Scene,
    as_costmap,
    building,
    centres,
    spoil_maps,
    three_rooms,
    two_rooms,
    within,
)

from explore_nav.maps.grid import FREE, OCCUPIED, UNKNOWN, Grid
from explore_nav.maps.pose import Pose
from explore_nav.planning.holes import in_open_halls
from explore_nav.planning.knowledge import Knowledge
from explore_nav.planning.tasks import State


def mapped_share(scene):
    """How much of the true floor the SLAM map, which the user keeps, holds."""
    world, grid = scene.robot.world, scene.robot.mapper.grid()
    cells = grid.cell_of(centres(world.grid)[~world.solid])
    return np.count_nonzero(grid.cells[tuple(cells[grid.contains(cells)].T)] != UNKNOWN) / len(cells)


def assert_map_is_whole_or_its_lack_is_told(scene):
    """SLAM may pass over scans and empty beams, and so keep holes where the lidar saw floor."""
    assert mapped_share(scene) > 0.94 or "the map lacks" in scene.reason


def unknown_beyond(grid, position, radius):
    far = np.linalg.norm(centres(grid) - position, axis=-1) > radius
    return replace(grid, cells=np.where(far, np.int8(UNKNOWN), grid.cells))


def test_a_map_that_lags_five_seconds_still_ends_complete_and_at_home():
    on_the_way = deque()

    def late(scene, grid):
        on_the_way.append((scene.now + 5, grid))
        return on_the_way.popleft()[1] if on_the_way[0][0] <= scene.now else None

    Scene(three_rooms(), spoil=spoil_maps(late)).assert_completes()


def test_a_hall_wider_than_twice_the_range_is_covered_though_empty_beams_clear_nothing():
    scene = Scene(building(7, 7), Pose(3.5, 3.5), map_style="slam_toolbox", lidar_range=3.0)
    assert not (scene.robot.advance(0.1).map.cells >= 0).any()
    scene.assert_completes(400)
    assert_map_is_whole_or_its_lack_is_told(scene)


def test_only_a_hole_that_reaches_far_from_every_wall_is_left_for_good():
    hall = building(10, 6)
    in_the_middle, in_a_corner = within(hall, (4, 1, 7, 4)), within(hall, (0, 0, 1.5, 1.5))
    holes, walls = in_the_middle | in_a_corner, hall.cells == OCCUPIED
    assert np.array_equal(in_open_halls(holes, walls, 3.5 / hall.resolution), in_the_middle)
    assert not in_open_halls(holes, walls, 8.0 / hall.resolution).any()
    assert in_open_halls(holes, np.zeros_like(walls), 8.0 / hall.resolution)[holes].all()


def test_a_wall_just_beyond_the_range_is_found_though_empty_beams_clear_nothing():
    scene = Scene(building(7, 1.5), Pose(0.6, 0.75), map_style="slam_toolbox", lidar_range=5.5)
    scene.assert_completes()
    assert mapped_share(scene) > 0.97


@pytest.mark.parametrize(("view", "style"), [(90.0, "instant"), (100.0, "slam_toolbox")])
def test_a_narrow_lidar_that_starts_facing_a_wall_sees_everything(view, style):
    scene = Scene(two_rooms(), Pose(0.5, 1.5, np.pi), lidar_view=view, lidar_beams=100, map_style=style)
    scene.assert_completes()
    assert_map_is_whole_or_its_lack_is_told(scene)


@pytest.mark.parametrize("rooms", [two_rooms, three_rooms])
def test_a_slow_speckled_map_is_filled_without_waiting_for_it(rooms):
    scene = Scene(rooms(), map_style="slam_toolbox")
    scene.run_until(lambda: scene.distance > 0.5, 4.5)  # the second map comes after 5 s
    scene.assert_completes()
    assert mapped_share(scene) > 0.98


def test_floor_that_touches_the_edge_of_the_grid_is_a_frontier():
    def without_margin(scene, _):
        grid = scene.robot.world.grid
        columns = grid.cell_of(scene.track.max(axis=0) + 1.5)[1]
        return replace(grid, cells=grid.cells[:, :columns])

    scene = Scene(building(7, 1.5), Pose(0.6, 0.75), spoil=spoil_maps(without_margin), lidar_range=1.5)
    scene.assert_completes()
    assert scene.track[:, 0].max() > 5


@pytest.mark.parametrize("known_radius", [0.0, 0.3])
def test_blank_maps_between_good_ones_lose_nothing(known_radius):
    def sometimes_blank(scene, grid):
        is_blank = round(2 * scene.now) % 4 == 3
        return unknown_beyond(grid, START.position, known_radius) if is_blank else grid

    scene = Scene(two_rooms(), spoil=spoil_maps(sometimes_blank))
    scene.assert_completes()
    areas = [status.area_m2 for status in scene.statuses]
    assert np.diff(areas).min() > -1.0


@pytest.mark.parametrize("radius", [0.08, 1.0])
def test_a_first_map_of_a_small_patch_does_not_end_the_run(radius):
    def patch_until_moved(scene, grid):
        return unknown_beyond(grid, START.position, radius) if scene.distance < 0.5 else grid

    Scene(two_rooms(), spoil=spoil_maps(patch_until_moved)).assert_completes()


@pytest.mark.parametrize(
    "grid",
    [None, Grid(np.empty((0, 0), np.int8), 0.05), Grid(np.full((40, 40), UNKNOWN, np.int8), 0.05)],
    ids=["none", "empty", "unknown"],
)
def test_without_a_map_it_explores_on_its_scans_and_says_that_slam_is_missing(grid):
    scene = Scene(two_rooms(), spoil=spoil_maps(lambda *_: grid))
    scene.finish(State.INCOMPLETE)
    assert "SLAM" in scene.reason
    assert scene.coverage >= 0.98
    scene.assert_at(START)


def test_a_robot_outside_the_grid_sets_off_and_completes():
    def elsewhere_at_first(scene, grid):
        return grid if scene.distance > 1 else Grid(np.full((20, 20), FREE, np.int8), 0.05, Pose(-9.0, 7.0))

    Scene(two_rooms(), spoil=spoil_maps(elsewhere_at_first)).assert_completes()


def test_with_nothing_in_range_and_nothing_mapped_it_goes_looking():
    blank = Grid(np.full((40, 40), UNKNOWN, np.int8), 0.05)
    scene = Scene(building(12, 12), Pose(6.0, 6.0), spoil=spoil_maps(lambda *_: blank), lidar_range=2.0)
    scene.run_until(lambda: scene.distance > 2, 15)
    assert scene.state is State.EXPLORING


def test_graded_and_three_valued_maps_give_the_same_run():
    rng = np.random.default_rng(0)

    def graded(_, grid):
        floor, walls = (rng.integers(low, low + 49, grid.cells.shape) for low in (1, 51))
        cells = np.select((grid.cells == FREE, grid.cells == OCCUPIED), (floor, walls), UNKNOWN)
        return replace(grid, cells=cells.astype(np.int8))

    plain, other = Scene(two_rooms()), Scene(two_rooms(), spoil=spoil_maps(graded))
    plain.assert_completes()
    other.finish(State.COMPLETE)
    assert other.trajectory == plain.trajectory


def test_it_starts_beside_a_wall_on_a_graded_map():
    Scene(two_rooms(), Pose(0.2, 1.5, 2.0), map_style="cartographer").assert_completes()


@pytest.mark.parametrize("tracks_unknown", [True, False])
def test_an_inflated_costmap_serves_as_the_map(tracks_unknown):
    def costmap(_, grid):
        return as_costmap(grid if tracks_unknown else replace(grid, cells=np.maximum(grid.cells, FREE)))

    Scene(two_rooms(), spoil=spoil_maps(costmap)).assert_completes()


class LeapingScene(Scene):
    """`leap` moves the pose in the map frame, and the map too if `map_follows`."""

    leap, map_follows = Pose(), False

    def deliver(self, readings):
        self.robot.map_from_odometry = self.leap.compose(self.robot.map_from_odometry)
        if readings.map and self.map_follows:
            readings = readings._replace(
                map=replace(readings.map, origin=self.leap.compose(readings.map.origin))
            )
        super().deliver(readings)


@pytest.mark.parametrize("leap", [Pose(3.0, -2.0), Pose(-1.02, 4.01, 0.7)])
def test_home_moves_with_a_map_that_leaps_with_the_pose(leap):
    scene = LeapingScene(three_rooms())
    scene.run_until(lambda: scene.robot.pose.x > 3.5)
    scene.leap, scene.map_follows = leap, True
    scene.assert_completes()
    assert scene.explorer.knowledge.home.distance_to(leap.compose(START)) < 0.05


@pytest.mark.parametrize("leap", [Pose(3.0, -2.0), Pose(-2.0, 0.7, 0.3)])
def test_home_stays_when_the_pose_leaps_away_and_back_and_the_map_does_not(leap):
    scene = LeapingScene(three_rooms())
    scene.run_until(lambda: scene.robot.pose.x > 3.5)
    scene.leap = leap
    scene.wait(3)
    scene.leap = Pose()
    scene.assert_completes()


def test_home_stays_when_a_loop_closure_snaps_a_drifted_pose_back():
    scene = LeapingScene(building(9, 2), Pose(1.0, 1.0), lidar_range=2.5)
    scene.run_until(lambda: scene.robot.pose.x > 2.5)
    for drift in np.linspace(0, 1.5, 50):
        scene.leap = Pose(drift)
        scene.tick()
    scene.leap = Pose()
    scene.assert_completes()


def test_a_reset_of_the_odometry_changes_nothing():
    scene = Scene(three_rooms())
    scene.run_until(lambda: scene.robot.pose.x > 3.5)
    scene.robot.odometry = Pose()
    scene.assert_completes()
    assert scene.explorer.status.distance_m == pytest.approx(scene.distance, abs=0.3)


def test_a_building_within_a_map_of_200_metres_keeps_to_the_memory_budget():
    def vast(scene, grid):
        if round(2 * scene.now) % 20:
            return None
        before = np.round((grid.origin.position[::-1] + 100) / grid.resolution).astype(int)
        after = 4000 - before - grid.cells.shape
        cells = np.pad(grid.cells, np.column_stack((before, after)), constant_values=UNKNOWN)
        return Grid(cells, grid.resolution, Pose(-100.0, -100.0))

    scene = Scene(two_rooms(), spoil=spoil_maps(vast), memory_budget=1.0)
    scene.assert_completes()
    assert scene.explorer.knowledge.graph.goals.nbytes < 1e6


def test_home_moves_with_a_map_that_leaps_just_before_the_pose():
    grid, leap = three_rooms(), Pose(3.0, -2.0, 0.4)
    leapt = replace(grid, origin=leap.compose(grid.origin))
    knowledge = Knowledge(ROBOT)
    knowledge.home = START
    for now, drawn in enumerate((grid, leapt)):
        knowledge.set_map(drawn)
        knowledge.update(now, START)
    knowledge.note_jump(START, leap.compose(START))
    knowledge.set_map(leapt)
    knowledge.update(2, leap.compose(START))
    assert knowledge.home == pytest.approx(leap.compose(START))


def test_home_moves_with_a_map_that_leaps_one_map_after_the_pose():
    grid, leap = three_rooms(), Pose(3.0, -2.0, 0.4)
    knowledge = Knowledge(ROBOT)
    knowledge.home = START
    knowledge.set_map(grid)
    knowledge.update(0, START)
    knowledge.note_jump(START, leap.compose(START))
    for now, drawn in enumerate((grid, replace(grid, origin=leap.compose(grid.origin))), 1):
        knowledge.set_map(drawn)
        knowledge.update(now, leap.compose(START))
    assert knowledge.home == pytest.approx(leap.compose(START))
