"""Whole missions in which goals fail, ways are blocked and choices are close."""

import math

import numpy as np
import pytest
from scenes import (
    FIRST_DOORWAY,
    START,
    Navigator,
    Scene,
    building,
    partition,
    shut_door,
    spoil_maps,
    three_rooms,
    two_rooms,
    within,
)

from explore_nav.driving.motion import STOP
from explore_nav.maps.grid import FREE, OCCUPIED, UNKNOWN, Grid
from explore_nav.maps.masks import beside, cells_of
from explore_nav.maps.pose import Pose
from explore_nav.parameters import STRATEGIES
from explore_nav.planning.tasks import State
from explore_nav.sim.hazards import Hazards

ROUGHLY = {"metres": 0.4, "radians": math.pi}  # an outside navigator keeps its own tolerance


def reversals(values, least):
    """How often the values turn round, after going at least `least` one way."""
    count, direction, extreme = -1, 0, values[0]
    for value in values:
        if (value - extreme) * direction > 0:
            extreme = value
        elif abs(value - extreme) >= least:
            count, direction, extreme = count + 1, np.sign(value - extreme), value
    return count


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_sees_the_building_and_ends_at_home(strategy):
    Scene(three_rooms(), strategy=strategy, lidar_range=3.5).assert_completes()


def test_a_seed_replays_exactly_and_another_does_not():
    def trajectory(seed):
        scene = Scene(building(7, 4, *partition(3, 4, (0.4, 1.3))), faults=("all",), seed=seed)
        scene.run(15)
        return scene.trajectory

    assert trajectory(3) == trajectory(3) != trajectory(4)


def test_goals_that_each_fail_once_are_all_reached_in_the_end():
    scene = Scene(three_rooms(), output="nav2")
    navigator = Navigator(scene, lambda goal: all(goal.distance_to(old) > 1 for old in navigator.refused))
    scene.assert_completes(**ROUGHLY)
    assert len(navigator.refused) >= 3


def test_a_planner_that_refuses_everything_for_a_while_bans_nothing():
    scene = Scene(three_rooms(), output="nav2", patience=20.0)
    navigator = Navigator(scene, lambda _: scene.now < 10)
    scene.assert_completes(**ROUGHLY)
    assert navigator.refused


def test_a_frontier_that_always_fails_is_given_up_and_named_while_the_others_are_seen():
    scene = Scene(building(12, 1.5), Pose(4.5, 0.75, math.pi), output="nav2", lidar_range=2.0)
    navigator = Navigator(scene, lambda goal: goal.x < 4)
    scene.finish(State.INCOMPLETE)
    assert scene.track[:, 0].max() > 9.5
    assert "every try to reach (2." in scene.reason
    assert 3 <= len(navigator.refused) <= 15
    scene.assert_at(scene.start, **ROUGHLY)


def test_a_navigator_that_stops_short_and_never_answers_does_not_hold_the_run_up():
    scene = Scene(two_rooms(), output="nav2")
    Navigator(scene, stops_short=0.25, answers=False)
    scene.assert_completes(**ROUGHLY)


def test_a_robot_at_a_fifth_of_its_speed_bans_nothing():
    everywhere = Hazards(slow_floor=np.array([(0.0, 0.0, 99.0)]), slow_floor_share=0.2)
    Scene(two_rooms(), hazards=everywhere).assert_completes(400)


@pytest.mark.parametrize("output", ["cmd_vel", "nav2"])
def test_a_long_hold_up_bans_nothing(output):
    def held(scene, readings):
        scene.robot.hazards.slow_floor_share = 0.0 if 3 < scene.now < 43 else 1.0
        return readings

    brakes = Hazards(slow_floor=np.array([(0.0, 0.0, 99.0)]))
    scene = Scene(two_rooms(), hazards=brakes, spoil=held, patience=60.0, output=output)
    if output == "nav2":
        Navigator(scene)
    scene.assert_completes(**ROUGHLY)


def test_a_robot_that_can_never_move_ends_and_says_so():
    scene = Scene(two_rooms())
    scene.robot.command = lambda _: STOP
    scene.finish(State.INCOMPLETE, 90)
    assert "move" in scene.reason or "blocked" in scene.reason


@pytest.mark.parametrize(
    ("style", "width", "since"), [("instant", 0.9, 1.5), ("slam_toolbox", 0.9, 1.5), ("slam_toolbox", 0.7, 3)]
)
def test_a_doorway_blocked_for_a_while_is_waited_for(style, width, since):
    door = shut_door([(3.05, 0.4), (3.05, 0.4 + width)], since, lasting=15.0)
    Scene(two_rooms(width), hazards=Hazards(doors=[door]), patience=30.0, map_style=style).assert_completes()


def test_a_doorway_that_stays_blocked_is_named_and_the_robot_goes_home():
    scene = Scene(two_rooms(), hazards=Hazards(doors=[shut_door(FIRST_DOORWAY, since=1.5)]))
    scene.finish(State.INCOMPLETE)
    assert "(3.0, " in scene.reason or "(3.1, " in scene.reason
    scene.assert_at(START)


def mapped_only_from_near(box):
    def draw(scene, grid):
        if scene.robot.pose.x > 2.2:
            grid.cells[within(grid, box)] = OCCUPIED
        return grid

    return spoil_maps(draw)


def test_a_gap_that_looks_wide_enough_only_from_afar_is_given_up_and_named():
    scene = Scene(two_rooms(0.55), spoil=mapped_only_from_near((3.0, 0.4, 3.1, 0.55)))
    scene.finish(State.COMPLETE)
    assert "is just too narrow" in scene.reason
    assert scene.distance < 20
    scene.assert_at(START)


def test_a_door_that_always_shuts_as_the_robot_nears_leaves_the_mission_incomplete():
    scene = Scene(two_rooms(), spoil=mapped_only_from_near((3.0, 0.4, 3.1, 1.3)))
    scene.finish(State.INCOMPLETE)
    scene.assert_at(START)


def test_it_leaves_a_dead_end_too_tight_for_its_margin():
    alcove = building(4, 3, (0, 0, 0.6, 1.3), (0, 1.75, 0.6, 3), (2, 0, 2.1, 2))
    scene = Scene(alcove, Pose(0.22, 1.525, math.pi), return_home=False)
    scene.finish(State.COMPLETE)
    assert scene.coverage >= 0.98


def test_a_frontier_that_survives_its_visit_is_left_alone():
    def never_in_the_corner(_, grid):
        rows, columns = grid.cell_of(np.array((1.5, 1.8)))
        grid.cells[rows:, :columns] = UNKNOWN
        return grid

    scene = Scene(two_rooms(), spoil=spoil_maps(never_in_the_corner))
    scene.assert_completes(120)


def test_a_closed_room_with_no_frontier_is_complete_at_once():
    scene = Scene(building(2, 2))
    scene.assert_completes(10)
    assert scene.distance < 0.1


@pytest.mark.parametrize("strategy", ["tour", "regions", "nearest"])
def test_noise_does_not_make_it_dither_between_two_equal_frontiers(strategy):
    rng = np.random.default_rng(0)

    def noisy(_, grid):
        cells = np.pad(grid.cells, 2, constant_values=UNKNOWN)
        edge = cells_of((cells == UNKNOWN) & beside(cells == FREE))
        cells[tuple(edge[rng.integers(len(edge), size=min(len(edge), 1))].T)] = FREE
        return Grid(cells, grid.resolution, grid.origin.compose(Pose(-0.1, -0.1)))

    start = Pose(5.0, 0.75, math.pi / 2)
    scene = Scene(building(10, 1.5), start, spoil=spoil_maps(noisy), lidar_range=2.5, strategy=strategy)
    scene.assert_completes()
    assert reversals(scene.track[:, 0], least=0.4) == 2


def test_a_corridor_with_rooms_at_both_ends_is_crossed_only_once_each_way():
    corridor = (3, 0, 8, 1), (3, 2, 8, 3), (1.4, 0.8, 1.5, 2.2), (9.5, 0.8, 9.6, 2.2)
    scene = Scene(building(11, 3, *corridor), Pose(2.4, 1.5), lidar_range=3.5)
    scene.assert_completes()
    assert np.count_nonzero(np.diff(scene.track[:, 0] > 5.5)) == 2


@pytest.mark.parametrize("yaw", [0.0, math.pi])
def test_of_two_equal_frontiers_it_takes_the_one_ahead(yaw):
    scene = Scene(building(10, 1.5), Pose(5.0, 0.75, yaw), lidar_range=2.5)
    scene.run_until(lambda: scene.distance > 1)
    assert scene.start.to_local(scene.robot.pose.position)[0] > 0.8


@pytest.mark.parametrize("faults", [(), ("slip",)], ids=["wheels stop", "wheels spin"])
def test_an_obstacle_below_the_lidar_is_felt_and_driven_round(faults):
    low = Hazards(low_obstacles=np.array([(2.5, 1.0, 0.15)]))
    scene = Scene(building(7, 2), Pose(0.6, 1.0), hazards=low, lidar_range=2.5, faults=faults)
    scene.explorer.pause()
    scene.wait(1)
    assert scene.explorer.go_to(Pose(2.0, 1.0)).accepted
    scene.run_until(lambda: scene.state is State.PAUSED)
    assert scene.explorer.go_to(Pose(3.5, 1.0)).accepted
    scene.run_until(lambda: scene.state is State.PAUSED)
    scene.assert_at(Pose(3.5, 1.0))
    scene.explorer.start()
    scene.assert_completes()
    assert 1 <= scene.robot.bumps <= 5


def test_a_slow_patch_that_no_map_shows_raises_the_cost_and_then_changes_the_route():
    # Two lanes join the ends; the lower one is shorter, and slow.
    lanes = building(6, 3.2, (1.5, 1.2, 4.5, 2.0))
    carpet = Hazards(slow_floor=np.array([(x, 0.5, 0.8) for x in (2.2, 3.0, 3.8)]), slow_floor_share=0.25)
    start, far_end = Pose(0.7, 0.7), Pose(5.3, 0.7)
    scene = Scene(lanes, start, hazards=carpet, spoil=spoil_maps(lambda *_: lanes), autostart=False)
    scene.wait(1)

    def cost_of_lower_lane():
        graph = scene.explorer.knowledge.graph
        ends = (graph.nearest_place(np.array((x, 0.6)), 0.4)[0] for x in (1.8, 4.2))
        return graph.goals.distance(*ends)

    predicted = cost_of_lower_lane()
    assert scene.explorer.go_to(far_end).accepted
    scene.run_until(lambda: scene.state is State.PAUSED)
    assert scene.track[:, 1].max() < 1.2
    assert cost_of_lower_lane() > 2 * predicted

    way_out = len(scene.track)
    scene.explorer.reset()
    scene.finish(State.HOME)
    way_back = scene.track[way_out:]
    assert (way_back[np.abs(way_back[:, 0] - 3) < 1, 1] > 2).all()


def test_a_run_with_every_fault_touches_nothing_that_it_could_see():
    rooms = building(8, 4, *partition(3, 4, (0.4, 1.3)))
    scene = Scene(rooms, faults=("all",), patience=30.0, lidar_range=3.5, map_style="slam_toolbox")
    scene.assert_completes(400, metres=0.2)


def test_starting_again_retries_what_was_given_up():
    scene = Scene(building(8, 1.5), Pose(4.5, 0.75, math.pi), output="nav2", lidar_range=2.0)
    is_mended = False
    Navigator(scene, lambda goal: goal.x < 4 and not is_mended)
    scene.finish(State.INCOMPLETE)
    is_mended = True
    scene.explorer.start()
    scene.assert_completes(**ROUGHLY)
