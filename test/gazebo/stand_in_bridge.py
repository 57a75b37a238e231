"""Stands in for ros_gz_bridge's parameter_bridge: `python stand_in_bridge.py BRIDGE.yaml`.

It copies the fields that our nodes read, and fails on an entry that it has no conversion for.
"""

import signal
import sys
from array import array
from functools import partial
from pathlib import Path

import rclpy
import yaml
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Twist
from gz import transport14
from gz.msgs11 import clock_pb2, laserscan_pb2, odometry_pb2, twist_pb2
from nav_msgs.msg import Odometry
from rclpy.signals import SignalHandlerOptions
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

QUEUE_DEPTH = 10
NO_WHEEL = "tf2_msgs/msg/TFMessage"


def copy_fields(source, target, names):
    for name in names:
        setattr(target, name, getattr(source, name))


def copy_twist(source, target):
    copy_fields(source.linear, target.linear, "xyz")
    copy_fields(source.angular, target.angular, "xyz")
    return target


def time_of(stamp):
    return Time(sec=stamp.sec, nanosec=stamp.nsec)


def named_frame(message, key):
    return next(entry.value[0] for entry in message.header.data if entry.key == key)


def header_of(message):
    return Header(stamp=time_of(message.header.stamp), frame_id=named_frame(message, "frame_id"))


def clock_to_ros(message):
    return Clock(clock=time_of(message.sim))


def scan_to_ros(message):
    scan = LaserScan(
        header=header_of(message), angle_increment=message.angle_step, ranges=array("f", message.ranges)
    )
    copy_fields(message, scan, ("angle_min", "angle_max", "range_min", "range_max"))
    return scan


def odometry_to_ros(message):
    odometry = Odometry(header=header_of(message), child_frame_id=named_frame(message, "child_frame_id"))
    copy_fields(message.pose.position, odometry.pose.pose.position, "xyz")
    copy_fields(message.pose.orientation, odometry.pose.pose.orientation, "xyzw")
    copy_twist(message.twist, odometry.twist.twist)
    return odometry


def twist_to_gazebo(message):
    return copy_twist(message, twist_pb2.Twist())


CONVERSIONS = {
    ("GZ_TO_ROS", "rosgraph_msgs/msg/Clock", "gz.msgs.Clock"): (Clock, clock_pb2.Clock, clock_to_ros),
    ("GZ_TO_ROS", "sensor_msgs/msg/LaserScan", "gz.msgs.LaserScan"): (
        LaserScan,
        laserscan_pb2.LaserScan,
        scan_to_ros,
    ),
    ("GZ_TO_ROS", "nav_msgs/msg/Odometry", "gz.msgs.Odometry"): (
        Odometry,
        odometry_pb2.Odometry,
        odometry_to_ros,
    ),
    ("ROS_TO_GZ", "geometry_msgs/msg/Twist", "gz.msgs.Twist"): (Twist, twist_pb2.Twist, twist_to_gazebo),
}


def forward(convert, publisher, message):
    publisher.publish(convert(message))


def connect(entry, ros, gazebo):
    ros_type, gz_type, convert = CONVERSIONS[
        entry["direction"], entry["ros_type_name"], entry["gz_type_name"]
    ]
    ros_topic, gz_topic = entry["ros_topic_name"], entry["gz_topic_name"]
    if entry["direction"] == "GZ_TO_ROS":
        publisher = ros.create_publisher(ros_type, ros_topic, QUEUE_DEPTH)
        gazebo.subscribe(gz_type, gz_topic, partial(forward, convert, publisher))
    else:
        publisher = gazebo.advertise(gz_topic, gz_type)
        ros.create_subscription(ros_type, ros_topic, partial(forward, convert, publisher), QUEUE_DEPTH)


if __name__ == "__main__":
    # Gazebo's threads call into Python, and would hang an orderly exit.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    ros, gazebo = rclpy.create_node("stand_in_bridge"), transport14.Node()
    for entry in yaml.safe_load(Path(sys.argv[1]).read_bytes()):
        if entry["ros_type_name"] != NO_WHEEL:
            connect(entry, ros, gazebo)
    rclpy.spin(ros)
