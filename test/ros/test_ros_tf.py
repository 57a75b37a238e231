"""A robot with the usual frames, through the real tf2_ros."""

import pytest

pytest.importorskip("tf2_ros")

from ros_rig import LATCHED
from ros_robot import START, Robot, assert_all_seen, assert_at_start, flat, hall, link
from tf2_msgs.msg import TFMessage

from explore_nav.maps.pose import Pose
from explore_nav.ros.messages import pose_message, pose_of


def test_tf_that_is_late_or_split_is_named_and_dead_tf_stops_the_robot(rig):
    robot = Robot(rig, hall(12.0), has_tf=True, silent={"slam_tf"}, slam_odometry_frame="robot1/odom")
    rig.start("driver")
    rig.start("explorer")
    rig.wait_for_words("no TF from map to base_link", "no frame map", "start SLAM")
    robot.silent.clear()
    rig.wait_for_words("separate trees", "under map and odom")
    assert not robot.commands
    robot.slam_odometry_frame = "odom"
    for source, words in (("slam_tf", "from map to odom"), ("base_tf", "from odom to base_link")):
        assert robot.seconds_to_stop(lambda source=source: robot.silent.add(source)) < 1.0
        rig.wait_for_words(words, "has stopped")
        robot.silent.clear()


def test_a_flipped_lidar_filtered_odometry_a_jump_of_the_map_and_a_rewound_clock(rig):
    robot = Robot(rig, flat(), time_scale=3, has_tf=True, clock_offset=500.0, odometry_error=Pose(3, -1, 0.8))
    rig.start("driver")
    rig.start("explorer")
    rig.wait_for(lambda: robot.body.pose.distance_to(START) > 1.0, "the robot to leave")
    robot.clock_offset = 0.0
    rig.wait_for(lambda: robot.body.pose.distance_to(START) > 2.5, "the next room")
    robot.map_shift = Pose(3.0, -2.0, 0.4)
    rig.wait_for_end()
    assert_at_start(robot.body.pose)
    assert robot.body.collisions == 0
    assert_all_seen(robot.body.mapper.grid(), robot.world)


def test_base_frame_steers_the_base_when_the_odometry_is_of_a_camera_that_looks_back(rig):
    mount = Pose(-0.15, 0.1, 3.0)

    def of_the_camera(odometry):
        odometry.child_frame_id = "camera"
        odometry.pose.pose = pose_message(pose_of(odometry.pose.pose).compose(mount))

    robot = Robot(rig, time_scale=3, has_tf=True, spoil_odometry=of_the_camera)
    rig.node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(
        TFMessage(transforms=[link("base_link", "camera", mount, 0.0)])
    )
    rig.start("driver", base_frame="base_link")
    rig.start("explorer", base_frame="base_link")
    rig.wait_for_end()
    assert_at_start(robot.body.pose)
    assert robot.body.collisions == 0
    assert_all_seen(robot.body.mapper.grid(), robot.world)
