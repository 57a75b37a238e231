"""Parameters as ROS sees them: from files and flags, described, and changed during a run."""

import sys

import pytest

pytest.importorskip("rclpy")

from rcl_interfaces.srv import DescribeParameters, GetParameters
from ros_robot import Robot, hall

from explore_nav.parameters import DECLARATIONS


@pytest.mark.parametrize(
    ("node", "setting", "words"),
    [
        ("driver", "max_speed:=9", "max_speed must be between"),
        ("driver", "max_sped:=0.3", "did you mean 'max_speed'"),
        ("mapper", "map_period:=long", "map_period must be a number"),
        ("driver", "boundary:=[0, 0, 4.5, 0, 0, 4]", "decimal point"),
        ("explorer", "resume_from:=missing", "missing"),
        ("simulator", "world:=missing.yaml", "missing.yaml"),
    ],
)
def test_bad_input_is_refused_in_one_line(rig, node, setting, words):
    process = rig.start(node, "-p", setting)
    assert rig.wait_for_exit(process) == 2
    ours = [line for line in rig.log(process).splitlines() if line.startswith("error: ")]
    assert len(ours) == 1 and words in ours[0]


def test_help_starts_no_node(rig):
    process = rig.run(sys.executable, "-m", "explore_nav.ros.driver_node", "--help")
    assert rig.wait_for_exit(process) == 0 and "usage: ros2 run explore_nav driver_node" in rig.log(process)


def test_live_parameters_are_checked_and_reach_the_driver(rig):
    robot = Robot(rig, hall(12.0))
    driver = rig.start("driver")
    rig.start("explorer", max_turn_rate=1, boundary=[], keep_out=[], occupied_threshold=50.0, lidar_range=3)
    robot.wait_until_driving()
    rig.wait_for_words("max_turn_rate is '1.0' in the explorer but '1.5' in the driver", key="last_error")

    names = [name for name, declaration in DECLARATIONS.items() if "explorer" in declaration.readers]
    described = rig.call(DescribeParameters, "explorer/describe_parameters", names=names).descriptors
    assert [not descriptor.read_only for descriptor in described] == [DECLARATIONS[n].live for n in names]
    assert described[0].floating_point_range[0].to_value == DECLARATIONS[names[0]].limits[1]

    for name, value in (("max_speed", 9.0), ("strategy", "best"), ("robot_radius", 0.3), ("boundary", [1.0])):
        refusal = rig.set_parameter(name, value)
        assert not refusal.successful and name in refusal.reason
    for name, value in (("patience", 30), ("strategy", "regions"), ("keep_out", []), ("max_speed", 0.15)):
        assert rig.set_parameter(name, value).successful

    def drivers_speed():
        return rig.call(GetParameters, "driver/get_parameters", names=["max_speed"]).values[0].double_value

    rig.wait_for(lambda: drivers_speed() == 0.15, "the driver to hear of it")
    rig.wait_for(lambda: max(c.forward for _, c in robot.commands[-10:]) == pytest.approx(0.15), "the speed")
    driver.terminate()
    rig.wait_for_exit(driver)
    rig.start("driver")
    robot.wait_until_driving()
    rig.wait_for(lambda: drivers_speed() == 0.15, "the new driver to hear of it")
