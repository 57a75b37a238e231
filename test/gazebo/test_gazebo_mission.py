"""Our nodes in real Gazebo, with no more of ROS than rclpy."""

import sys
from pathlib import Path

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("gz.transport14")

from gazebo_referee import REAL_TIME_FACTOR, Referee
from geometry_msgs.msg import Twist, Vector3
from ros_rig import ROOT

from explore_nav.parameter_files import read_parameter_file
from explore_nav.parameters import Parameters
from explore_nav.sim.gazebo_world import server_command, write_world
from explore_nav.sim.world import open_world

CONFIG = ROOT / "config"


def robot_that_needs_no_tf():
    """The lidar is on the base's axis, so in the plane its frame is the base's."""
    return (CONFIG / "gazebo/robot.sdf").read_text().replace(">lidar</", ">base_footprint</")


def test_it_explores_our_world_without_contact_and_reset_brings_it_home(rig):
    world, start = open_world(Parameters())
    referee = Referee(rig, world, start)
    world_file = write_world(rig.folder, world, start, robot_that_needs_no_tf(), REAL_TIME_FACTOR)
    rig.run(*server_command(world_file, has_display=False))
    rig.run(sys.executable, Path(__file__).with_name("stand_in_bridge.py"), CONFIG / "gazebo/bridge.yaml")
    rig.shared_parameters |= read_parameter_file(CONFIG / "robots/gazebo.yaml") | {"use_sim_time": True}
    rig.start("mapper")
    rig.start("driver")
    rig.start("explorer")

    referee.wait_for(lambda: referee.pose.distance_to(start) > 3.0, "the robot to leave its room")
    assert rig.trigger("reset").success
    referee.wait_for_end("home")
    referee.assert_home()
    assert rig.trigger("start").success
    referee.wait_for_end("complete")
    referee.assert_explored_and_home()

    # Silence from the contact sensor proves something only if a crash breaks it.
    commands = rig.publisher(Twist, "cmd_vel")

    def has_rammed_a_wall():
        commands.publish(Twist(linear=Vector3(x=0.5)))
        return referee.has_touched

    referee.wait_for(has_rammed_a_wall, "a contact", seconds=60)
