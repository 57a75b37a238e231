"""It always stops. These run on wall time, since the promise is in seconds."""

import signal
import sys

import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticStatus
from ros_robot import Robot, hall
from rosgraph_msgs.msg import Clock

from explore_nav.ros.messages import time_message


def test_zero_follows_within_a_second_of_any_death_and_then_cmd_vel_is_left_alone(rig):
    robot = Robot(rig, hall(12.0))
    rig.start("driver")
    explorer = rig.start("explorer")
    for topic in ("scan", "odom"):
        assert robot.seconds_to_stop(lambda topic=topic: robot.silent.add(topic)) < 1.0
        rig.wait_for_words(f"/{topic} has a publisher but is silent")
        robot.silent.clear()
    assert robot.seconds_to_stop(lambda: rig.trigger("pause")) < 1.5  # this one brakes gently
    rig.trigger("start")
    assert robot.seconds_to_stop(explorer.kill) < 1.0


def test_zero_is_the_last_command_on_a_signal(rig):
    robot = Robot(rig, hall(12.0))
    explorer = rig.start("explorer")
    for number in (signal.SIGINT, signal.SIGTERM):
        driver = rig.start("driver")
        assert robot.seconds_to_stop(lambda driver=driver, number=number: driver.send_signal(number)) < 1.0
        assert rig.wait_for_exit(driver) == 0
    rig.start("driver")
    assert robot.seconds_to_stop(explorer.terminate) < 1.0
    assert rig.wait_for_exit(explorer) == 0
    assert "saved to" in rig.log(explorer).splitlines()[-1]


def test_simulated_time_may_stop_and_be_rewound(rig):
    robot = Robot(rig, time_scale=3, clock_offset=500.0)
    rig.start("driver")
    rig.start("explorer")
    assert robot.seconds_to_stop(lambda: robot.silent.add("clock")) < 1.2
    rig.wait_for_words("/clock does not advance")
    robot.silent.clear()
    robot.wait_until_driving()
    robot.clock_offset = 0.0
    rig.wait_for_end()
    assert robot.body.collisions == 0


def test_a_fast_clock_crowds_out_neither_the_path_nor_a_pause(rig):
    robot = Robot(rig, hall(12.0))
    clock = rig.node.create_publisher(Clock, "/clock", 1)
    rig.node.create_timer(0.001, lambda: clock.publish(Clock(clock=time_message(robot.now))))
    rig.start("driver", use_sim_time=True)
    rig.start("explorer", use_sim_time=True)
    robot.wait_until_driving()
    feedback = rig.record(DiagnosticStatus, "driver/status")
    rig.watch(4.0)
    assert {status.message for status in feedback} == {"driving"}
    assert robot.seconds_to_stop(lambda: rig.trigger("pause")) < 1.5


def test_the_driver_imports_no_planner(rig):
    listing = rig.run(sys.executable, "-c", "import sys, explore_nav.ros.driver_node; print(*sys.modules)")
    assert rig.wait_for_exit(listing) == 0
    assert not {"scipy", "PIL", "tf2_ros", "explore_nav.planning"} & set(rig.log(listing).split())
