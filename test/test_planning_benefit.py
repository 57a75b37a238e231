"""What the tour thinks a frontier hides, and what it may therefore leave."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import ROBOT, Scene, building, centres, graph_of, partition, two_rooms, within

from explore_nav.errors import InputError
from explore_nav.maps.grid import FREE, OCCUPIED, UNKNOWN, Grid
from explore_nav.maps.pose import Pose
from explore_nav.planning.knowledge import Knowledge
from explore_nav.planning.mission import size_up
from explore_nav.planning.targets import group_targets
from explore_nav.planning.tour import Tour
from explore_nav.sim.buildings import generate_building


def targets_of(grid, sight=8.0):
    graph = graph_of(grid)
    frontier = graph.terrain.frontier
    return group_targets(graph, frontier[graph.states_at(frontier) >= 0], sight)


def turned_room(angle, hidden):
    """A room of 6 by 5 m at any angle, with the cells for which `hidden(x, y)` holds unknown."""
    grid = Grid(np.full((280, 280), UNKNOWN, np.int8), 0.05, Pose(-7, -7))
    x, y = np.moveaxis(Pose(yaw=angle).to_local(centres(grid)), -1, 0)
    grid.cells[(np.abs(x) < 3.1) & (np.abs(y) < 2.6)] = OCCUPIED
    grid.cells[(np.abs(x) < 3) & (np.abs(y) < 2.5)] = FREE
    grid.cells[hidden(x, y)] = UNKNOWN
    return grid


@pytest.mark.parametrize("angle", [0.0, 0.3, 0.785, 1.2])
def test_a_hidden_corner_is_a_pocket_of_about_its_area(angle):
    targets = targets_of(turned_room(angle, lambda x, y: x + y > 4.0))  # a triangle of 1.1 m²
    assert not targets.is_open.any()
    assert 0.7 < targets.benefit.sum() < 2.4


@pytest.mark.parametrize("angle", [0.0, 0.3, 0.785, 1.2])
@pytest.mark.parametrize("width", [0.55, 0.6, 0.9])
def test_a_doorway_is_open_though_the_wall_lines_up_across_it(angle, width):
    targets = targets_of(turned_room(angle, lambda x, y: (x > 3) & (np.abs(y) < width / 2)))
    assert targets.is_open.any()


def test_a_long_frontier_is_aimed_at_well_away_from_its_ends():
    hall = building(20, 6)
    hall.cells[centres(hall)[..., 1] > 3] = UNKNOWN
    aims = np.sort(targets_of(hall, sight=3.5).positions[:, 0])
    assert 1.75 < aims[0] < 3.5
    assert 16.5 < aims[-1] < 18.25
    assert np.diff(aims).max() < 2 * 3.5


def test_a_room_behind_a_narrow_door_is_seen_however_low_the_price():
    scene = Scene(building(9, 3, *partition(7, 3, (2.2, 2.82))), detour_per_area=0.1)
    scene.assert_completes()


def test_a_door_in_a_corner_just_beyond_the_lidars_range_is_found():
    grid = building(10.5, 5, *partition(8.2, 5, (4.3, 5)))
    Scene(grid, start=Pose(0.9, 0.9), lidar_range=8.0).assert_completes()


@pytest.mark.parametrize("has_wall", [False, True])
def test_a_frontier_beyond_a_mere_sliver_of_the_unseen_is_not_forgotten(has_wall):
    grid = building(9, 0.8)
    grid.cells[within(grid, (6, -1, 10, 4)) | within(grid, (3.9, 0, 4.3, 0.8))] = UNKNOWN
    if has_wall:
        grid.cells[within(grid, (4.15, 0.35, 4.2, 0.45))] = OCCUPIED
    knowledge, pose = Knowledge(ROBOT), Pose(1, 0.4)
    knowledge.set_map(grid)
    knowledge.update(0.0, pose)
    situation = size_up(knowledge, ROBOT, pose, now=0.0, goal=None, deferred=np.empty((0, 2)), sight=8.0)
    assert len(situation.targets.cells) == 1
    cell = Tour().choose(situation)
    if has_wall:
        assert cell is None
    else:
        assert knowledge.graph.canvas.centre_of(cell) == pytest.approx((3.9, 0.4), abs=0.2)


def test_a_room_behind_a_short_way_between_a_wall_and_a_shelf_is_seen():
    Scene(*generate_building(35, 19.22), robot_radius=0.13, lidar_range=12.0, seed=35).assert_completes(400)


def test_a_mapped_obstacle_that_the_lidar_sees_through_is_still_avoided():
    glass = (1.9, 0.0, 2.0, 1.7)

    def draw_glass(scene, readings):
        if readings.map is None:
            return readings
        cells = np.where(within(readings.map, glass), np.int8(OCCUPIED), readings.map.cells)
        return readings._replace(map=replace(readings.map, cells=cells))

    scene = Scene(two_rooms(), spoil=draw_glass)
    scene.assert_completes()
    assert (
        np.hypot(scene.track[:, 0] - 1.95, np.maximum(scene.track[:, 1] - 1.7, 0)).min() > ROBOT.robot_radius
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"resolution": 1e-6}, "resolution"),
        ({"resolution": 5.0}, "resolution"),
        ({"origin": Pose(1e7, 0)}, "too far"),
    ],
)
def test_a_map_that_cannot_be_planned_on_is_refused_and_nothing_is_lost(change, cause):
    scene = Scene(two_rooms())
    scene.wait(2)
    graph = scene.explorer.knowledge.graph
    with pytest.raises(InputError, match=cause):
        scene.explorer.set_map(replace(scene.robot.mapper.grid(), **change))
    scene.assert_completes()
    assert scene.explorer.knowledge.graph is graph


def test_a_doorway_that_only_empty_beams_went_through_is_open():
    """slam_toolbox leaves such a doorway, and the floor before it, unknown."""
    grid = turned_room(0.0, lambda x, y: x + y > 4.6)
    assert not targets_of(grid).is_open.any()
    graph = graph_of(grid)
    graph.terrain.paint("glimpsed", np.array((3.2, 2.2)), 0.6, True)
    frontier = graph.terrain.frontier
    assert group_targets(graph, frontier[graph.states_at(frontier) >= 0], 8.0).is_open.any()


def test_a_corridor_is_open_though_the_walls_of_rooms_beside_it_line_up_across_it():
    grid = building(11, 9, (0, 4, 4.5, 4.1), (6.4, 4, 11, 4.1), (4.4, 0, 4.5, 7), (6.4, 0, 6.5, 7))
    grid.cells[within(grid, (-1, -1, 4.4, 4)) | within(grid, (6.5, -1, 12, 4))] = UNKNOWN
    grid.cells[within(grid, (4.3, -1, 6.6, 4.4))] = UNKNOWN
    assert targets_of(grid).is_open.any()


@pytest.mark.parametrize("resolution", [0.025, 0.05, 0.1])
def test_a_hidden_corner_is_judged_alike_at_any_resolution(resolution):
    grid = Grid(np.zeros((round(6 / resolution), round(7 / resolution)), np.int8), resolution)
    grid.cells[:] = np.select(
        [within(grid, (0.5, 0.5, 6.5, 5.5)), within(grid, (0.4, 0.4, 6.6, 5.6))], [FREE, OCCUPIED], UNKNOWN
    )
    grid.cells[centres(grid).sum(axis=-1) > 10.8] = UNKNOWN  # a triangle of 0.7 m²
    assert 0.3 < targets_of(grid).benefit.sum() < 1.5
