"""Each parameter of the core and the simulator moves something, the way that its description says."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scenes import FIRST_DOORWAY, ROBOT, START, Scene, building, graph_of, partition, spoil_maps, within

from explore_nav.maps.files import save_map
from explore_nav.maps.grid import OCCUPIED, UNKNOWN
from explore_nav.maps.pose import Pose
from explore_nav.parameters import DECLARATIONS
from explore_nav.sim.robot import SimulatedRobot
from explore_nav.sim.world import World, open_world

MIDDLE = Pose(4.0, 1.5)


def flat():
    return building(5, 3, *partition(3, 3, (0.4, 1.3)))


def with_cells(grid, value, *boxes):
    cells = grid.cells.copy()
    for box in boxes:
        cells[within(grid, box)] = value
    return replace(grid, cells=cells)


def shown(truth, grid, start, **parameters):
    """A scene after its first decision, in which SLAM always gives `grid` and the lidar adds little."""
    scene = Scene(truth, start, spoil=spoil_maps(lambda *_: grid), lidar_range=1.0, **parameters)
    scene.run_until(lambda: scene.explorer.decisions)
    return scene


def fork(**parameters):
    """Near on the left is a short frontier, and far on the right a long one."""
    truth = building(14, 3, *partition(2, 3, (1.0, 2.0)))
    return shown(truth, with_cells(truth, UNKNOWN, (-1, -1, 2, 4), (11, -1, 15, 4)), MIDDLE, **parameters)


def goal_x(**parameters):
    return fork(**parameters).explorer.goal.x


def range_left(**parameters):
    return fork(**parameters).explorer.situation.range_left


def accepts_far_goal(**parameters):
    return fork(**parameters).explorer.go_to(Pose(9, 1.5)).accepted


def visits_a_nook(**parameters):
    hall = building(14, 10)
    scene = shown(hall, with_cells(hall, UNKNOWN, (12.5, 8.5, 13.3, 9.3)), START, **parameters)
    return scene.explorer.exploration.search.goal is not None


def floor_with_a_grey_patch(**parameters):
    grid = with_cells(flat(), 60, (3.5, 1, 4.5, 2))
    return shown(flat(), grid, START, **parameters).explorer.status.area_m2


def room_to_stand(**parameters):
    return np.count_nonzero(graph_of(flat(), ROBOT.updated(parameters)).canvas["effort"])


def rows_held(**parameters):
    goals = graph_of(building(18, 18), ROBOT.updated(parameters)).goals
    goals.distance_rows(np.arange(goals.state_count))
    return len(goals.held_states)


def sent_off(goal, seconds, **parameters):
    scene = shown(flat(), flat(), Pose(1, 2), autostart=False, **parameters)
    assert scene.explorer.go_to(goal).accepted
    scene.wait(seconds)
    return scene


def driven(**parameters):
    return sent_off(Pose(2.5, 2), 1.0, **parameters).distance


def turned(**parameters):
    return sent_off(Pose(0.4, 2.1), 1.0, **parameters).robot.pose.yaw


def driven_without_scans(**parameters):
    scene = sent_off(Pose(2.5, 2), 0.3, **parameters)
    scene.spoil = lambda _, readings: readings._replace(sweep=None)
    scene.wait(2)
    return scene.distance


def driven_to_the_end(**parameters):
    scene = sent_off(Pose(1.6, 2), 2.5, **parameters)
    scene.explorer.start()
    scene.run_until(lambda: scene.has_ended)
    return scene.distance


def time_to_give_up(**parameters):
    scene = sent_off(Pose(2.5, 2), 0.1, **parameters)
    scene.robot.command = lambda velocity: None
    scene.run_until(lambda: scene.has_ended)
    return scene.now


def is_survey_settled(**parameters):
    """Without driving, by earlier tries of which two in eight failed."""
    scene = shown(flat(), flat(), START, autostart=False, survey_radius=4.0, **parameters)
    for number in range(8):
        for heading in (0, math.pi):
            scene.explorer.experience.note_try(Pose(3.05, 0.85, heading), passed=number >= 2)
    scene.explorer.survey()
    scene.run_until(lambda: scene.has_ended or scene.distance > 0.1)
    return scene.has_ended


def robot_after(seconds, **parameters):
    """The robot, and what it read."""
    robot = SimulatedRobot(World(flat()), START, ROBOT.updated(parameters))
    return robot, [robot.advance(0.1) for _ in range(round(10 * seconds))]


def scan(**parameters):
    return robot_after(0.1, **parameters)[1][0].sweep.scan


def range_error(**parameters):
    return np.abs(scan(**parameters).ranges - scan(lidar_noise=0.0).ranges).mean()


def maps_sent(**parameters):
    return sum(readings.map is not None for readings in robot_after(2, **parameters)[1])


def wall_cells(**parameters):
    return np.count_nonzero(robot_after(0.1, **parameters)[0].mapper.grid().cells == OCCUPIED)


def wait_for_the_first_scan(**parameters):
    return [readings.sweep is None for readings in robot_after(0.3, **parameters)[1]].index(False)


def is_door_ever_shut(**parameters):
    return len(robot_after(4.5, **parameters)[0].hazards.visible) > 0


# A measure, a value, and one that makes the measure greater.
EFFECTS = {
    "robot_radius": (room_to_stand, 0.3, 0.2),
    "safety_margin": (room_to_stand, 0.15, 0.05),
    "max_speed": (driven, 0.2, 0.5),
    "max_acceleration": (driven, 0.3, 2.0),
    "max_turn_rate": (turned, 0.5, 1.5),
    "max_turn_acceleration": (turned, 1.0, 5.0),
    "input_timeout": (driven_without_scans, 0.5, 1.5),
    "autostart": (lambda **parameters: fork(**parameters).explorer.goal is not None, False, True),
    "return_home": (driven_to_the_end, False, True),
    "patience": (time_to_give_up, 1.0, 3.0),
    "occupied_threshold": (floor_with_a_grey_patch, 50, 65),
    "strategy": (goal_x, "nearest", "explore-lite"),
    "detour_per_area": (visits_a_nook, 0.1, 1000.0),
    "region_power": (partial(goal_x, strategy="regions"), 4.0, 0.0),
    "min_frontier_size": (partial(goal_x, strategy="nearest"), 0.5, 2.0),
    "memory_budget": (rows_held, 1.0, 12.0),
    "interest_points": (partial(goal_x, strategy="nearest"), [], [9.0, 1.5]),
    "interest_benefit": (partial(goal_x, strategy="nearest", interest_points=[9.0, 1.5]), 0.0, 200.0),
    "boundary": (accepts_far_goal, [0, 0, 7, 0, 7, 3, 0, 3], []),
    "keep_out": (accepts_far_goal, ["8 0 10 0 10 3 8 3"], []),
    "max_distance_from_home": (accepts_far_goal, 4.0, 8.0),
    "time_budget": (range_left, 60.0, 120.0),
    "distance_budget": (range_left, 20.0, 40.0),
    "survey_epsilon": (is_survey_settled, 0.05, 1.0),
    "start": (lambda **parameters: open_world(ROBOT.updated(parameters))[1].x, [2, 2], [3, 2]),
    "lidar_range": (lambda **parameters: len(scan(**parameters).points), 1.5, 8.0),
    "lidar_beams": (lambda **parameters: len(scan(**parameters).points), 90, 360),
    "lidar_view": (lambda **parameters: np.ptp(scan(**parameters).bearings), 120.0, 270.0),
    "lidar_noise": (range_error, 0.005, 0.03),
    "map_resolution": (wall_cells, 0.2, 0.05),
    "map_style": (maps_sent, "slam_toolbox", "instant"),
    "faults": (wait_for_the_first_scan, [], ["latency"]),
    "sticking_door": (is_door_ever_shut, [], np.ravel(FIRST_DOORWAY).tolist()),
}


@pytest.mark.parametrize("name", EFFECTS)
def test_the_effect_of(name):
    measure, lesser, greater = EFFECTS[name]
    assert measure(**{name: lesser}) < measure(**{name: greater})


def test_the_effect_of_world(tmp_path):
    save_map(flat(), tmp_path / "flat.yaml")
    world, _ = open_world(ROBOT.updated({"world": str(tmp_path / "flat.yaml")}))
    assert np.array_equal(world.grid.cells, flat().cells)


def test_the_effect_of_seed():
    areas = [open_world(ROBOT.updated({"seed": seed}))[0].free_area for seed in (1, 1, 2)]
    assert areas[0] == areas[1] != areas[2]
    assert range_error(seed=1) == range_error(seed=1) != range_error(seed=2)


def test_no_parameter_of_the_core_or_the_simulator_is_left_out():
    # The simulated lidar sends no invalid range: test_mission_sensors.py has one that does.
    shown_otherwise = {"world", "seed", "invalid_range_is_clear"}
    expected = {name for name, declaration in DECLARATIONS.items() if not declaration.ros_only}
    assert expected <= set(EFFECTS) | shown_otherwise
