"""The built-in simulator as a robot. Its odometry is in the map frame and its lidar at the base."""

import sys
from array import array
from contextlib import suppress
from typing import Any

import numpy as np
from geometry_msgs.msg import TransformStamped, Twist
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy import clock
from rclpy.qos import QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from explore_nav.driving.motion import Velocity
from explore_nav.maps.pose import Pose
from explore_nav.maps.scan import Scan
from explore_nav.parameters import SIMULATOR
from explore_nav.ros.inbox import LATCHED, Inbox
from explore_nav.ros.messages import grid_message, header, pose_message, time_message
from explore_nav.ros.node import TickingNode
from explore_nav.ros.process import run
from explore_nav.sim.robot import RANGE_MIN_M, SCAN_PERIOD_S, SimulatedRobot
from explore_nav.sim.world import open_world

STEP_S = 0.05
MAP_FRAME, BASE_FRAME = "map", "base_link"


class SimulatorNode(TickingNode):
    def __init__(self) -> None:
        super().__init__(SIMULATOR)
        parameters = self.parameters
        self._robot = SimulatedRobot(*open_world(parameters), parameters)
        self.period = STEP_S / parameters.time_scale if parameters.publish_clock else STEP_S
        self.ticking_clock = clock.Clock(clock_type=clock.ClockType.STEADY_TIME)
        self._commands = Inbox(self, Twist, "cmd_vel", QoSProfile(depth=1))
        self._odometry = self.create_publisher(Odometry, "odom", 10)
        self._scans = self.create_publisher(LaserScan, "scan", 5)
        self._maps = self.create_publisher(OccupancyGrid, "map", LATCHED)
        self._clock_out = self.create_publisher(Clock, "/clock", 1) if parameters.publish_clock else None
        self._tf: Any = None
        with suppress(ImportError):  # only RViz needs it, to draw the scan
            from tf2_msgs.msg import TFMessage

            self._tf = self.create_publisher(TFMessage, "/tf", 10)

    def tick(self, now: float) -> None:
        robot, collisions = self._robot, self._robot.collisions
        for twist in self._commands.take():
            robot.command(Velocity(twist.linear.x, twist.angular.z))
        odometry, sweep, grid = robot.advance(STEP_S)
        if robot.collisions > collisions:
            self.get_logger().error(f"collision at ({robot.pose.x:.2f}, {robot.pose.y:.2f})")
        if self._clock_out is not None:
            now = robot.now
            self._clock_out.publish(Clock(clock=time_message(now)))
        if odometry is not None:
            self._publish_pose(robot.map_from_odometry.compose(odometry), header(now, MAP_FRAME))
        if sweep is not None:
            head = header(now - (robot.now - sweep.stamp), BASE_FRAME)
            self._scans.publish(scan_message(sweep.scan, self.parameters.lidar_range, head))
        if grid is not None:
            self._maps.publish(grid_message(grid, header(now, MAP_FRAME)))

    def _publish_pose(self, pose: Pose, head: Header) -> None:
        odometry = Odometry(header=head, child_frame_id=BASE_FRAME)
        odometry.pose.pose = placed = pose_message(pose)
        twist = odometry.twist.twist
        twist.linear.x, twist.angular.z = map(float, self._robot.velocity)
        self._odometry.publish(odometry)
        if self._tf is not None:
            link = TransformStamped(header=head, child_frame_id=BASE_FRAME)
            link.transform.translation.x, link.transform.translation.y = placed.position.x, placed.position.y
            link.transform.rotation = placed.orientation
            self._tf.publish(self._tf.msg_type(transforms=[link]))


def scan_message(scan: Scan, range_max: float, head: Header) -> LaserScan:
    return LaserScan(
        header=head,
        angle_min=float(scan.bearings[0]),
        angle_max=float(scan.bearings[-1]),
        angle_increment=float(scan.bearings[1] - scan.bearings[0]),
        scan_time=SCAN_PERIOD_S,
        range_min=RANGE_MIN_M,
        range_max=range_max,
        ranges=array("f", scan.ranges.astype(np.float32).tobytes()),
    )


def main() -> int:
    return run(SimulatorNode)


if __name__ == "__main__":
    sys.exit(main())
