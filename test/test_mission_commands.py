"""RESET, pause and goals, from every state of a mission."""

import math

import numpy as np
import pytest
from scenes import FIRST_DOORWAY, START, Navigator, Scene, building, partition, shut_door, two_rooms

from explore_nav.maps.pose import Pose
from explore_nav.planning.tasks import State
from explore_nav.sim.hazards import Hazards


def into_second_room(scene):
    scene.run_until(lambda: scene.robot.pose.x > 3.6)


def bring_to(scene, state):
    """Put a new scene into this state, away from home wherever the state allows it."""
    explorer = scene.explorer
    into_second_room(scene)
    if state is State.WAITING:
        scene.spoil = lambda _, readings: readings._replace(sweep=None)
    elif state is State.PAUSED:
        explorer.pause()
    elif state is State.NAVIGATING:
        assert explorer.go_to(Pose(1.0, 2.4)).accepted
    elif state is State.HOME:
        explorer.reset()
    elif state is State.INCOMPLETE:
        scene.robot.hazards.doors.append(shut_door(FIRST_DOORWAY, since=scene.now))
    scene.run_until(lambda: scene.state is state)
    scene.wait(1)
    scene.spoil = None
    for door in scene.robot.hazards.doors:
        door.shut_for = 0.0


@pytest.mark.parametrize("state", State)
def test_reset_from_any_state_ends_at_the_start_pose_and_keeps_what_was_learned(state):
    scene = Scene(two_rooms(), return_home=state is not State.COMPLETE)
    bring_to(scene, state)
    area, graph = scene.explorer.status.area_m2, scene.explorer.knowledge.graph
    assert scene.explorer.reset().accepted
    assert scene.state is State.RETURNING
    scene.finish(State.HOME)
    scene.wait(2)
    assert scene.state is State.HOME
    scene.assert_at(START)
    assert scene.explorer.knowledge.graph is graph
    assert scene.explorer.status.area_m2 > area - 0.3


def test_reset_before_any_input_stays_put_and_start_then_explores():
    scene = Scene(two_rooms())
    assert scene.explorer.reset().accepted
    scene.finish(State.HOME, 5)
    assert scene.distance == 0
    scene.explorer.start()
    scene.assert_completes()


def test_exploring_goes_on_after_a_reset():
    scene = Scene(two_rooms())
    into_second_room(scene)
    scene.explorer.reset()
    scene.finish(State.HOME)
    assert scene.coverage < 0.95
    scene.explorer.start()
    scene.assert_completes()


def test_a_robot_that_turns_very_slowly_is_given_time_to_turn_round():
    scene = Scene(two_rooms(), Pose(1.0, 1.0), max_turn_rate=0.2, patience=3.0)
    scene.run_until(lambda: scene.distance > 1)
    scene.explorer.reset()
    scene.finish(State.HOME)
    assert not scene.has_said("failed")


def test_reset_works_through_an_outside_navigator():
    scene = Scene(two_rooms(), output="nav2")
    Navigator(scene)
    into_second_room(scene)
    scene.explorer.reset()
    scene.finish(State.HOME)
    scene.assert_at(START)


def test_pause_stops_the_robot_for_longer_than_its_patience_and_start_resumes():
    scene = Scene(two_rooms(), patience=2.0)
    scene.run_until(lambda: scene.robot.velocity.forward > 0.45)
    scene.explorer.pause()
    scene.wait(1)
    stopped_at = scene.robot.pose
    scene.explorer.pause()
    scene.wait(10)
    assert (scene.state, scene.robot.pose, scene.explorer.goal) == (State.PAUSED, stopped_at, None)
    scene.explorer.start()
    scene.assert_completes()


def test_start_resumes_a_paused_reset():
    scene = Scene(two_rooms())
    into_second_room(scene)
    scene.explorer.reset()
    scene.wait(2)
    scene.explorer.pause()
    scene.wait(2)
    scene.explorer.start()
    scene.finish(State.HOME)
    scene.assert_at(START)


def test_without_autostart_it_stands_until_started():
    scene = Scene(two_rooms(), autostart=False)
    scene.wait(3)
    assert scene.robot.pose == START
    scene.explorer.start()
    scene.run_until(lambda: scene.distance > 0.5, 5)


@pytest.mark.parametrize("style", ["instant", "slam_toolbox"])
def test_home_cut_off_is_reported_and_the_door_is_not_pushed(style):
    scene = Scene(two_rooms(), map_style=style)
    into_second_room(scene)
    scene.robot.hazards.doors.append(shut_door(FIRST_DOORWAY, since=scene.now))
    scene.explorer.reset()
    scene.finish(State.INCOMPLETE, 90)
    assert "home is cut off" in scene.reason
    assert scene.robot.pose.x > 3.25


def test_home_is_reached_once_the_door_opens_again():
    scene = Scene(two_rooms(), patience=30.0)
    into_second_room(scene)
    scene.robot.hazards.doors.append(shut_door(FIRST_DOORWAY, since=scene.now, lasting=12.0))
    scene.explorer.reset()
    scene.finish(State.HOME)
    assert scene.has_said("cut off")
    scene.assert_at(START)


def test_home_is_reached_the_long_way_when_the_short_one_shuts():
    rooms = building(6, 4, *partition(3, 4, (0.4, 1.3), (2.8, 3.7)), (4.2, 0, 4.3, 1.8))
    scene = Scene(rooms, autostart=False)
    scene.wait(1)
    assert scene.explorer.go_to(Pose(3.7, 0.85)).accepted
    scene.run_until(lambda: scene.state is State.PAUSED)
    scene.robot.hazards.doors.append(shut_door(FIRST_DOORWAY, since=scene.now))
    scene.explorer.reset()
    scene.finish(State.HOME)
    scene.assert_at(START)


@pytest.mark.parametrize(
    "start", [Pose(0.19, 1.0, 0.0), Pose(0.19, 1.0, math.pi), Pose(0.2, 0.2, -2.0), Pose(1.0, 2.81, 0.0)]
)
def test_a_home_close_to_a_wall_is_reached(start):
    scene = Scene(two_rooms(), start)
    scene.run_until(lambda: scene.distance > 1.5)
    scene.explorer.reset()
    scene.finish(State.HOME, 40)
    scene.assert_at(start)


@pytest.mark.parametrize(
    ("goal", "why"),
    [(Pose(2.98, 2.0), "obstacle"), (Pose(40.0, 1.0), "nothing has been seen"), (Pose(math.nan), "finite")],
)
def test_an_impossible_goal_is_refused_with_the_reason_and_exploring_goes_on(goal, why):
    scene = Scene(two_rooms())
    scene.wait(1)
    answer = scene.explorer.go_to(goal)
    assert not answer.accepted
    assert why in answer.message
    scene.wait(1)
    assert scene.state is State.EXPLORING


def test_a_low_obstacle_on_home_ends_the_reset_with_a_reason():
    scene = Scene(two_rooms(), hazards=Hazards())
    scene.run_until(lambda: scene.robot.pose.distance_to(START) > 1.5)
    scene.robot.hazards.low_obstacles = np.array([(START.x, START.y, 0.2)])
    scene.explorer.reset()
    scene.finish(State.INCOMPLETE)
    assert "home" in scene.reason
