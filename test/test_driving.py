"""The follower and the safety stage, swept past every limit."""

import itertools
import math

import numpy as np
import pytest
from scenes import ROBOT, building, scan_of

from explore_nav.driving.driver import CONTROL_PERIOD_S, Driver
from explore_nav.driving.follower import ramp
from explore_nav.driving.motion import STOP, Velocity, free_distances, stoppable_speed, stopping_distance
from explore_nav.driving.safety import hard_radius, make_safe
from explore_nav.driving.stall import StallWatch
from explore_nav.maps.path import NO_PATH, Path, Progress, arc_lengths
from explore_nav.maps.pose import Pose, wrap_angle
from explore_nav.sim.robot import SimulatedRobot
from explore_nav.sim.world import World

STRAIGHT_ON = Path(np.array([(0.0, 0.0), (5.0, 0.0)]))
OPEN_FLOOR = scan_of([math.inf] * 360)
NOTHING = np.empty((0, 2))


def gaps_along_arc(points, curvature, lengths):
    """The distance to the nearest point, after each length of an arc from the origin."""
    half_turns = curvature * lengths / 2
    chords = lengths * np.sinc(half_turns / math.pi)
    places = chords[:, None] * np.column_stack((np.cos(half_turns), np.sin(half_turns)))
    return np.linalg.norm(places[:, None] - points, axis=2).min(axis=1)


def points_outside(rng, radius, count):
    angles = rng.uniform(0, math.tau, count)
    return rng.uniform(radius + 0.002, 1.2, (count, 1)) * np.column_stack((np.cos(angles), np.sin(angles)))


def test_free_distances_agree_with_stepping_along_the_arc():
    rng = np.random.default_rng(0)
    for _ in range(300):
        radius, within = rng.uniform(0.1, 0.4), rng.uniform(0.1, 1.5)
        points, lengths = points_outside(rng, radius, 5), np.linspace(0, within, 1000)
        curvatures = rng.normal(size=3) * rng.choice((0.0, 1e-5, 0.5, 3.0, 20.0))
        for curvature, free in zip(
            curvatures, free_distances(points, curvatures, radius, within), strict=True
        ):
            touching = lengths[gaps_along_arc(points, curvature, lengths) < radius]
            assert min(free, within) == pytest.approx(touching.min(initial=within), abs=0.003)


def test_a_point_inside_the_disc_blocks_only_motion_towards_it():
    def free(x, y):
        return free_distances(np.array([(x, y)]), np.zeros(1), 0.2, 1.0)[0]

    assert free(0.1, 0.15) == pytest.approx(0, abs=1e-6)
    assert free(-0.1, 0.15) > 1


@pytest.mark.parametrize("speed", [0.0, 0.2, 1.5])
def test_the_stoppable_speed_undoes_the_stopping_distance(speed):
    assert stoppable_speed(stopping_distance(speed, 0.8), 0.8) == pytest.approx(speed)


def test_the_robot_can_always_stop_on_the_arc_that_the_safety_stage_lets_through():
    rng, radius, slowed = np.random.default_rng(0), hard_radius(ROBOT), 0
    for _ in range(1500):
        wanted, current = (Velocity(rng.uniform(0, 1.5), rng.uniform(-3, 3)) for _ in range(2))
        points = points_outside(rng, radius, 6)
        safe = make_safe(wanted, current, points, ROBOT)
        assert 0 <= safe.forward <= wanted.forward
        assert abs(safe.turn) <= abs(wanted.turn)
        if safe.forward:
            slowed += safe != wanted
            lengths = np.linspace(0, stopping_distance(safe.forward, ROBOT.max_acceleration), 50)
            assert gaps_along_arc(points, safe.turn / safe.forward, lengths).min() > radius - 1e-3
    assert slowed > 300


@pytest.mark.parametrize(
    ("wanted", "safe"),
    [((0.4, 0.3), (0.4, 0.3)), ((-0.3, 1), (0, 1)), ((math.nan, 0), (0, 0)), ((0.2, math.inf), (0, 0))],
)
def test_on_open_floor_only_reversing_and_nonsense_are_stopped(wanted, safe):
    assert make_safe(Velocity(*wanted), STOP, NOTHING, ROBOT) == safe


def test_the_ramp_keeps_to_the_acceleration_and_turning_limits():
    for forward, turn, last_forward, last_turn in itertools.product(
        *[(0, 0.31, 0.5), (-9, -1.5, 0, 1.5)] * 2
    ):
        last = Velocity(last_forward, max(last_turn, -ROBOT.max_turn_rate))
        step = ramp(Velocity(forward, turn), last, 0.1, ROBOT)
        assert abs(step.forward - last.forward) <= 0.1 * ROBOT.max_acceleration + 1e-9
        assert abs(step.turn - last.turn) <= 0.1 * ROBOT.max_turn_acceleration + 1e-9
        assert abs(step.turn) <= ROBOT.max_turn_rate


def drive(grid, start, path, seconds, **parameters):
    """Follow a fixed path. Returns the robot, and each tick's command and progress."""
    robot = SimulatedRobot(World(grid), start, ROBOT.updated({"lidar_range": 4.0} | parameters))
    robot.mapper.add_scan = lambda *_: None  # nothing here reads the map
    driver, commands, progress = Driver(robot.parameters), [STOP], []
    while robot.now < seconds and (progress[-3:] != [Progress.ARRIVED] * 3 or any(robot.velocity)):
        readings = robot.advance(CONTROL_PERIOD_S)
        driver.set_pose(robot.now, readings.odometry)
        if readings.sweep:
            driver.set_scan(robot.now, readings.sweep.scan, readings.sweep.odometry)
        passed = np.linalg.norm(path.points - robot.pose.position, axis=1).argmin()
        driver.set_path(robot.now, path._replace(points=path.points[passed:]))
        command, feedback = driver.step(robot.now)
        robot.command(command)
        commands.append(command)
        progress.append(feedback.progress)
    return robot, np.array(commands), progress


LIMITS = [
    {},
    {"max_speed": 0.08, "max_turn_rate": 0.2, "max_turn_acceleration": 0.5},
    {"max_speed": 1.5, "max_turn_rate": 4.0, "max_acceleration": 5.0, "max_turn_acceleration": 20.0},
    {"max_speed": 1.5, "max_acceleration": 0.1},
    {"max_speed": 1.5, "max_turn_rate": 0.2},
    {"max_speed": 1.0, "max_turn_rate": 4.0, "max_turn_acceleration": 0.5},
    {"robot_radius": 0.05, "safety_margin": 0.03},
    {"robot_radius": 0.5, "safety_margin": 0.2},
    {"max_speed": 1.0, "faults": ("latency",)},
]


@pytest.mark.parametrize("limits", LIMITS, ids=str)
def test_a_winding_path_is_followed_to_its_end_pose_within_the_limits(limits):
    along = np.linspace(0, 4, 50)
    path = Path(np.column_stack((1.5 + along, 2 + 0.6 * np.sin(1.5 * along))), 2.0)
    robot, commands, progress = drive(building(7, 4), Pose(1.5, 2.0, 3.0), path, 150, **limits)
    robot_limits = robot.parameters
    assert progress[-1] is Progress.ARRIVED
    assert math.dist(robot.pose[:2], path.points[-1]) < 0.08
    assert abs(wrap_angle(robot.pose.yaw - path.final_yaw)) < 0.08
    assert commands[:, 0].min() >= 0
    assert (np.abs(commands).max(axis=0) <= (robot_limits.max_speed, robot_limits.max_turn_rate)).all()
    steps = np.abs(np.diff(commands[1:], axis=0)).max(axis=0) / CONTROL_PERIOD_S - 1e-6
    assert (steps <= (robot_limits.max_acceleration, robot_limits.max_turn_acceleration)).all()


@pytest.mark.parametrize("limits", LIMITS, ids=str)
def test_a_path_through_a_wall_ends_short_of_it(limits):
    path = Path(np.linspace((1.0, 1.5), (6.0, 2.5), 50))
    seconds = 12 + 4 / limits.get("max_speed", 0.5)
    robot, _, progress = drive(building(4, 4), Pose(1.0, 1.5), path, seconds, **limits)
    assert robot.collisions == 0
    assert robot.pose.x > 2.8
    assert Progress.ARRIVED not in progress


def test_a_clear_path_is_driven_near_top_speed_though_it_is_renewed_at_every_tick():
    path = Path(np.linspace((1.0, 1.0), (9.0, 1.0), 80))
    robot, _, progress = drive(building(10, 2), Pose(1.0, 1.0), path, 30)
    assert set(progress[2:]) == {Progress.DRIVING, Progress.ARRIVED}
    assert arc_lengths(path.points)[-1] / robot.now > 0.85 * ROBOT.max_speed


def test_it_bends_round_a_post_beside_the_path():
    path = Path(np.linspace((1.0, 1.0), (4.0, 1.0), 30))
    robot, _, progress = drive(building(5, 2, (2.5, 1.1, 2.6, 1.2)), Pose(1.0, 1.0), path, 20)
    assert (robot.collisions, progress[-1]) == (0, Progress.ARRIVED)


def fed_driver(now, driver=None, but=None, scan=OPEN_FLOOR):
    driver = driver or Driver(ROBOT)
    if but != "odometry":
        driver.set_pose(now, Pose(0.3 * now))
    if but != "scan":
        driver.set_scan(now, scan, Pose(0.3 * now))
    if but != "path":
        driver.set_path(now, STRAIGHT_ON)
    return driver


@pytest.mark.parametrize("lost", ["odometry", "scan", "path"])
def test_a_stale_input_stops_the_robot_by_name_until_it_returns(lost):
    assert fed_driver(0.0, but=lost).step(0.0) == (STOP, (Progress.HALTED, f"no fresh {lost}"))
    driver = fed_driver(0.0)
    assert fed_driver(0.6, driver, but=lost).step(0.6)[0].forward > 0
    assert fed_driver(0.8, driver, but=lost).step(0.8) == (STOP, (Progress.HALTED, f"no fresh {lost}"))
    assert fed_driver(0.9, driver).step(0.9)[0].forward > 0


def test_inputs_from_before_a_rewind_of_the_clock_are_stale():
    assert fed_driver(5.0).step(1.0)[0] == STOP


def test_inputs_that_are_not_finite_count_as_missing():
    driver = fed_driver(0.0, but="odometry")
    driver.set_pose(0.0, Pose(math.nan))
    assert driver.step(0.0)[1].reason == "no fresh odometry"
    driver = fed_driver(0.0, but="path")
    driver.set_path(0.0, Path(np.array([(0.0, 0.0), (math.inf, 0.0)])))
    assert driver.step(0.0)[1].reason == "no fresh path"


def test_an_empty_path_stops_the_robot():
    driver = fed_driver(0.0)
    driver.set_path(0.0, NO_PATH)
    assert driver.step(0.0) == (STOP, (Progress.IDLE, ""))


def test_it_does_not_drive_into_a_blind_sector():
    ranges = np.full(360, math.inf)
    ranges[170:190] = math.nan
    command, feedback = fed_driver(0.0, scan=scan_of(ranges)).step(0.0)
    assert (command, feedback.progress) == (STOP, Progress.HALTED)


def test_empty_beams_between_two_chair_legs_are_no_blind_sector():
    ranges = np.full(360, math.inf)
    ranges[183:186] = ranges[203:206] = 0.9
    scan = scan_of(ranges)
    assert np.isnan(scan.ranges[186:203]).all()
    assert fed_driver(0.0, scan=scan).step(0.0)[1].progress is Progress.DRIVING


def test_a_near_post_that_has_left_a_narrow_view_is_remembered_among_much_clutter():
    rng, driver, post = np.random.default_rng(0), Driver(ROBOT), 230
    ranges = rng.uniform(0.8, 1.3, 1440)
    ranges[4 * post] = hard_radius(ROBOT)
    driver.set_scan(0.0, scan_of(ranges), Pose())
    fed_driver(0.0, driver, scan=scan_of([math.inf] * 60, first=-0.5, sweep=1.0))
    assert driver.step(0.0)[0].forward == 0


def stalls(grid, true_share, claimed_share, view=math.tau, reach=8.0):
    """Whether a robot told to go 0.3 m is judged stalled, given how far it goes and its wheels claim."""
    world, watch, rng = World(grid), StallWatch(), np.random.default_rng(0)
    angles = np.linspace(-view / 2, view / 2, 360, endpoint=False)
    for now in (0.0, 1.0):
        ranges = world.cast(np.array((10 + 0.3 * true_share * now, 0.6)), angles, reach)
        scan = scan_of(ranges + rng.normal(0, 0.01, 360), first=angles[0], sweep=view, range_max=reach)
        stalled = watch.stalled(now, Pose(10 + 0.3 * claimed_share * now, 0.6), scan)
        watch.add_command(0.3)
    return stalled


def test_a_slow_robot_that_comes_back_to_where_it_was_has_not_stalled():
    watch = StallWatch()
    for now, x in enumerate((0.0, 0.02, 0.0)):
        assert not watch.stalled(now, Pose(x), OPEN_FLOOR)
        watch.add_command(0.1)


@pytest.mark.parametrize("view", [math.tau, 1.6])
@pytest.mark.parametrize("reach", [2.5, 8.0])
def test_a_stall_is_told_from_a_bare_corridor(view, reach):
    corridor, dead_end = building(20, 1.5), building(12, 1.5)
    assert not stalls(corridor, 1, 1, view, reach)
    assert not stalls(dead_end, 1, 1, view, reach)
    assert not stalls(dead_end, 0.2, 0.2, view, reach)
    assert stalls(corridor, 0, 0, view, reach)
    assert stalls(dead_end, 0, 1, view, reach)


def test_silent_odometry_does_not_carry_the_robot_into_a_wall_that_it_was_nearing():
    robot, driver = SimulatedRobot(World(building(3, 2)), Pose(0.5, 1.0), ROBOT), Driver(ROBOT)
    for _ in range(80):
        readings = robot.advance(CONTROL_PERIOD_S)
        if robot.pose.x < 2.4:
            driver.set_pose(robot.now, readings.odometry)
        if readings.sweep:
            driver.set_scan(robot.now, readings.sweep.scan, readings.sweep.odometry)
        driver.set_path(robot.now, Path(np.array([(0.5, 1.0), (5.0, 1.0)])))
        robot.command(driver.step(robot.now)[0])
    assert robot.pose.x > 2.4
    assert robot.collisions == 0
