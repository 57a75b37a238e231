"""Boundaries, keep-out areas and the leash, judged by the true trajectory."""

import numpy as np
import pytest
from scenes import ROBOT, START, Scene, building, three_rooms, two_rooms, within

from explore_nav.maps.grid import Grid
from explore_nav.maps.pose import Pose
from explore_nav.planning.tasks import State

ISLAND = (2.2, 0.0, 3.2, 1.9)  # across the straight way from the start to the far end of the hall
FAR_END = Pose(4.5, 0.7)


def corners(box):
    left, bottom, right, top = box
    return [left, bottom, right, bottom, right, top, left, top]


def as_text(box):
    return " ".join(map(str, corners(box)))


def gap_to_box(track, box):
    return np.hypot(*np.maximum(np.maximum(box[:2] - track, track - box[2:]), 0).T).min()


def mask_over(box, value=100):
    """On a lattice of its own, as a mask drawn by hand is."""
    mask = Grid(np.zeros((40, 70), np.int8), 0.1, Pose(-0.5, -0.3))
    mask.cells[within(mask, box)] = value
    return mask


def change(scene, **values):
    scene.explorer.set_parameters(scene.explorer.parameters.updated(values))


def hall(**parameters):
    scene = Scene(building(5, 3), **parameters)
    scene.finish(State.COMPLETE)
    return scene


def arrive(scene, goal):
    scene.run_until(lambda: scene.state is not State.NAVIGATING)
    scene.assert_at(goal)


def test_the_whole_robot_stays_inside_a_boundary_and_explores_on_when_it_is_lifted():
    scene = Scene(three_rooms(), boundary=corners((-1, -1, 4.5, 4)))
    scene.finish(State.COMPLETE)
    assert scene.track[:, 0].max() < 4.5 - ROBOT.robot_radius
    assert scene.coverage < 0.9
    assert "outside the limits" in scene.explorer.go_to(Pose(5.0, 0.8)).message
    change(scene, boundary=[])
    scene.explorer.start()
    scene.assert_completes()


@pytest.mark.parametrize("kind", ["polygon", "mask"])
def test_a_keep_out_area_that_comes_across_the_path_is_driven_round(kind):
    scene = hall()
    assert scene.explorer.go_to(FAR_END).accepted
    scene.run_until(lambda: scene.robot.pose.x > 1.3)
    if kind == "mask":
        scene.explorer.set_keep_out_mask(mask_over(ISLAND))
    else:
        change(scene, keep_out=[as_text(ISLAND)])
    arrive(scene, FAR_END)
    assert gap_to_box(scene.track, ISLAND) > ROBOT.robot_radius
    assert "outside the limits" in scene.explorer.go_to(Pose(2.7, 1.0)).message


def test_a_mask_that_comes_before_the_map_shuts_a_room_off_and_low_values_do_not():
    doorway = (2.9, 0.0, 3.3, 1.5)
    for value, enters in ((100, False), (30, True)):
        scene = Scene(two_rooms())
        scene.explorer.set_keep_out_mask(mask_over(doorway, value))
        scene.finish(State.COMPLETE)
        assert (gap_to_box(scene.track, doorway) < ROBOT.robot_radius) == enters


def test_a_robot_caught_at_the_edge_of_a_new_area_leaves_it():
    scene = hall()
    scene.explorer.go_to(Pose(2.5, 1.0))
    arrive(scene, Pose(2.5, 1.0))
    change(scene, keep_out=[as_text(ISLAND)])
    scene.explorer.reset()
    scene.finish(State.HOME)


def test_a_robot_deep_inside_a_new_area_stands_still_and_says_why():
    scene = hall(patience=2.0)
    change(scene, keep_out=[as_text((-1, -1, 4, 4))])
    driven = scene.distance
    scene.explorer.start()
    scene.finish(State.INCOMPLETE)
    assert "outside its limits" in scene.reason
    assert scene.distance == driven


@pytest.mark.parametrize("set_after_m", [0, 1.5])
def test_the_robot_goes_no_farther_from_home_than_it_may(set_after_m):
    scene = Scene(building(14, 1.6), Pose(0.8, 0.8), lidar_range=2.5)
    scene.run_until(lambda: scene.distance >= set_after_m)
    change(scene, max_distance_from_home=5.0)
    scene.finish(State.COMPLETE)
    assert 1.5 < np.hypot(*(scene.track - (0.8, 0.8)).T).max() <= 5


def test_the_distance_from_home_is_that_driven_and_holds_for_a_goal_already_accepted():
    scene = Scene(two_rooms())
    scene.assert_completes()
    behind_the_wall = Pose(5.0, 0.6)
    assert scene.explorer.go_to(behind_the_wall).accepted
    scene.wait(2)
    change(scene, max_distance_from_home=START.distance_to(behind_the_wall) + 1)
    scene.finish(State.INCOMPLETE, 5)
    assert "max_distance_from_home" in scene.reason
    assert "max_distance_from_home" in scene.explorer.go_to(behind_the_wall).message


def test_speed_and_strategy_change_during_a_run_and_the_status_keeps_count():
    scene = Scene(three_rooms())
    scene.run_until(lambda: scene.distance > 2)
    change(scene, strategy="nearest", max_speed=0.3)
    scene.driver.parameters = scene.explorer.parameters
    assert scene.explorer.status.cost_home_m == pytest.approx(scene.distance, abs=1)
    scene.wait(1)
    slowed = len(scene.track)
    scene.assert_completes()
    assert np.hypot(*np.diff(scene.track[slowed:], axis=0).T).max() <= 0.1 * 0.3 + 1e-6
    status = scene.explorer.status
    assert status.area_m2 == pytest.approx(scene.robot.world.free_area, rel=0.1)
    assert (status.distance_m, status.time_s) == pytest.approx((scene.distance, scene.now), abs=1)
    assert status.cost_home_m == 0
