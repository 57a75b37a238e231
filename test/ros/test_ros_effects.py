"""What the parameters that only the nodes read do, mostly beside a twin node that has the default."""

import math
from array import array

import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import OccupancyGrid
from ros_rig import LATCHED
from ros_robot import START, Robot
from rosgraph_msgs.msg import Clock

from explore_nav.maps.grid import FREE
from explore_nav.maps.pose import Pose
from explore_nav.ros.messages import grid_of, seconds_of, values_of


def start_mapper(rig, name, **parameters):
    """Returns the list that its maps arrive in."""
    maps = rig.record(OccupancyGrid, f"{name}/map", LATCHED)
    return rig.start("mapper", "-r", f"__node:={name}", "-r", f"map:={name}/map", **parameters), maps


def zero_for_no_echo(scan):
    scan.ranges = array("f", (reading if math.isfinite(reading) else 0.0 for reading in scan.ranges))


def test_map_frame_is_planned_in_while_there_is_no_map(rig):
    Robot(rig, silent={"map"}, spoil_odometry=lambda odometry: setattr(odometry.header, "frame_id", "attic"))
    goals = rig.record(PoseStamped, "explorer/goal", LATCHED)
    rig.start("explorer", output="goal", map_frame="attic")
    rig.wait_for(lambda: goals, "a goal")
    assert goals[0].header.frame_id == "attic"


def test_map_frame_yields_to_the_frame_of_a_map(rig):
    robot = Robot(rig, silent={"map"})
    goals = rig.record(PoseStamped, "explorer/goal", LATCHED)
    rig.start("explorer", output="goal", map_frame="attic")
    rig.wait_for_words("attic", "base_link")
    robot.silent.clear()
    rig.wait_for(lambda: goals, "a goal")
    assert goals[0].header.frame_id == "map"


def test_base_frame_names_the_base_that_the_odometry_leaves_unnamed(rig):
    Robot(
        rig,
        command_type=TwistStamped,
        spoil_odometry=lambda odometry: setattr(odometry, "child_frame_id", ""),
        spoil_scan=lambda scan: setattr(scan.header, "frame_id", "chassis"),
    )
    commands = rig.record(TwistStamped, "cmd_vel")
    usual, usual_maps = start_mapper(rig, "usual")
    _, maps = start_mapper(rig, "named", base_frame="chassis")
    rig.start("driver", base_frame="chassis")
    rig.start("explorer", base_frame="chassis")
    rig.wait_for(lambda: maps and any(command.twist.linear.x for command in commands), "a map and motion")
    assert commands[-1].header.frame_id == "chassis"
    rig.wait_for(lambda: "chassis" in rig.log(usual), "the other mapper to miss the lidar's mount")
    assert not usual_maps


def test_map_period_holds_the_next_map_back_until_the_clock_has_passed_it(rig):
    robot = Robot(rig, time_scale=1, has_map=False)
    (_, usual), (_, rare) = start_mapper(rig, "usual"), start_mapper(rig, "rare", map_period=60)
    rig.wait_for(lambda: rare, "the first map")
    heard = len(usual)
    rig.wait_for(lambda: len(usual) > heard + 3, "more maps at the default period")
    assert len(rare) == 1
    robot.clock_offset = 60.0
    rig.wait_for(lambda: len(rare) == 2, "the second map")


def test_time_scale_lets_one_simulator_outrun_another(rig):
    clocks = {}
    for name, scale in (("slow", 0.1), ("fast", 10)):
        clocks[name] = rig.record(Clock, f"{name}/clock")
        rig.watch_namespace(f"/{name}")
        rig.start("simulator", "-r", "/clock:=clock", publish_clock=True, time_scale=scale)
    rig.wait_for(lambda: all(clocks.values()), "both clocks")
    started = {name: seconds_of(readings[-1].clock) for name, readings in clocks.items()}

    def passed(name):
        return seconds_of(clocks[name][-1].clock) - started[name]

    rig.wait_for(lambda: passed("fast") > 10 * passed("slow") > 1.2, "one clock to run ten times as far")


def test_invalid_range_is_clear_lets_the_mapper_and_the_explorer_see_floor_without_an_echo(rig):
    Robot(rig, silent={"map"}, spoil_scan=zero_for_no_echo)
    maps, statuses = {}, {}
    for name, is_clear in (("usual", False), ("clear", True)):
        _, maps[name] = start_mapper(rig, name, invalid_range_is_clear=is_clear)
        statuses[name] = rig.record(DiagnosticStatus, f"{name}/status", LATCHED)
        remaps = ("-r", f"__node:={name}_explorer", "-r", f"explorer/status:={name}/status")
        rig.start("explorer", *remaps, output="goal", invalid_range_is_clear=is_clear, save_folder="")
    rig.record(PoseStamped, "explorer/goal")

    def is_free_ahead(name):
        grid = grid_of(maps[name][-1])
        cell = grid.cell_of(Pose(START.x + 2.0, START.y).position)
        return grid.contains(cell) and grid.cells[tuple(cell)] == FREE

    def area(name):
        return float(values_of(statuses[name][-1])["area_m2"]) if statuses[name] else 0.0

    rig.wait_for(lambda: all(len(heard) > 2 for heard in maps.values()), "maps")
    assert is_free_ahead("clear") and not is_free_ahead("usual")
    rig.wait_for(lambda: area("clear") > area("usual") + 1.0 > 1.0, "one explorer to see more floor")


def test_invalid_range_is_clear_lets_the_driver_go_where_there_is_no_echo(rig):
    robot = Robot(rig, time_scale=3, spoil_scan=zero_for_no_echo)
    statuses = rig.record(DiagnosticStatus, "driver/status")
    rig.start("explorer", invalid_range_is_clear=True)
    usual = rig.start("driver")
    rig.wait_for(
        lambda: statuses and "set invalid_range_is_clear" in values_of(statuses[-1])["reason"], "the advice"
    )
    usual.terminate()
    rig.wait_for_exit(usual)
    halted = robot.body.pose
    rig.start("driver", invalid_range_is_clear=True)
    rig.wait_for(lambda: robot.body.pose.x > halted.x + 1.0, "the robot to go down the hall")
