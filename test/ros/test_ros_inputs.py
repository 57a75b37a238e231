"""Missing, odd and broken inputs: it adapts, or names the mend and starts by itself once that is made."""

import math
import time
from array import array

import pytest

pytest.importorskip("rclpy")

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import OccupancyGrid
from ros_robot import START, Robot

from explore_nav.maps.grid import FREE, Grid
from explore_nav.maps.pose import Pose
from explore_nav.ros.messages import grid_message, header


def test_it_names_each_missing_input_in_turn_and_then_starts_on_the_scan_alone(rig):
    explorer = rig.start("explorer")
    rig.wait_for(lambda: "robot_radius" in rig.log(explorer), "the node to start")
    started = time.monotonic()
    rig.wait_for_words(*(f"no node publishes /{topic}" for topic in ("odom", "scan", "map")), "driver_node")
    rig.wait_for(lambda: "no node publishes /scan" in rig.log(explorer), "the log to say so")
    assert rig.status["state"] == "waiting" and time.monotonic() - started < 5.0

    rig.start("driver")
    robot = Robot(rig, command_type=None, has_map=False, scan_offset=-2.0, silent={"map"})
    rig.wait_for_words("scan stamps are 2.0 s behind", "synchronise")
    robot.scan_offset = 0.0
    rig.wait_for_words("no base subscribes to /cmd_vel")
    robot.listen(Twist)
    rig.wait_for(lambda: rig.status["reason"] == "no node publishes /map: start SLAM", "only the map to lack")
    rig.watch(1.0)
    assert not robot.commands

    robot.offer_map(qos=1)  # volatile
    rig.wait_for(lambda: robot.body.pose.distance_to(START) > 0.5, "the robot to leave")
    robot.maps.publish(OccupancyGrid())
    rig.wait_for_words("resolution", key="last_error")  # so a volatile map is heard


def test_topics_left_outside_the_namespace_are_pointed_out(rig):
    Robot(rig)
    rig.watch_namespace("/robot1")
    rig.start("explorer")
    rig.wait_for_words("no node publishes /robot1/scan", "scan:=/scan", "odom:=/odom", "map:=/map")


def test_a_stamped_base_with_its_own_clock_and_a_ragged_lidar(rig):
    chance = np.random.default_rng(0)

    def spoil(scan):
        ranges = np.array(scan.ranges[: chance.integers(351, 360)], np.float32)
        ranges[chance.integers(len(ranges), size=30)] = chance.choice((math.nan, 0.0, 0.1), 30)
        scan.ranges = array("f", ranges.tobytes())

    robot = Robot(rig, command_type=TwistStamped, clock_offset=3.0, spoil_scan=spoil)
    rig.start("explorer")
    mistaken = rig.start("driver", cmd_vel_type="twist")
    rig.wait_for_words("the base takes twist_stamped", "cmd_vel_type")
    mistaken.terminate()
    rig.wait_for_exit(mistaken)
    rig.start("driver")
    rig.wait_for(lambda: robot.body.pose.distance_to(START) > 1.0, "the robot to leave")


def test_it_says_when_it_needs_tf2_and_lacks_it(rig, without_tf2):
    Robot(rig, spoil_scan=lambda scan: setattr(scan.header, "frame_id", "lidar"))
    rig.start("explorer")
    rig.wait_for_words("base_link and lidar differ", "tf2_ros is not installed")


def test_broken_and_resized_maps_amid_service_calls_are_survived(rig):
    robot = Robot(rig, time_scale=3, silent={"map"})
    head = header(0, "map")
    robot.maps.publish(grid_message(Grid(np.zeros((0, 0), np.int8), 0.05), head))
    rig.start("driver")
    explorer = rig.start("explorer")
    robot.wait_until_driving()

    def far_away(size=20):
        return grid_message(Grid(np.full((size, size), FREE, np.int8), 0.05, Pose(9.0, 9.0)), head)

    short, huge, lost = far_away(), far_away(), far_away()
    short.data.pop()
    huge.info.width = huge.info.height = 100_000
    lost.info.origin.position.x = math.nan
    for message, words in (
        (short, "holds 399"),
        (huge, "the limit is"),
        (lost, "finite"),
        (short, "holds 399"),
    ):
        robot.maps.publish(message)
        rig.wait_for_words(words, key="last_error")
    assert rig.log(explorer).count("holds 399") == 1

    for size in (20, 90, 5):
        robot.maps.publish(far_away(size))  # the robot is off this map
        assert rig.set_parameter("boundary", [-1.0, -1.0, float(size + 20), -1.0, -1.0, 30.0]).successful
        for name in ("pause", "save", "reset", "start"):
            assert rig.trigger(name).success
    robot.silent.clear()

    robot.spoil_scan = lambda scan: setattr(scan, "ranges", array("f"))
    rig.wait_for_words("the scan has 0 beams")
    robot.spoil_scan = None
    rig.wait_for_end()
    assert robot.body.collisions == 0
