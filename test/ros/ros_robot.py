"""Small worlds, and a robot inside the test's own node whose habits and faults a test can switch."""

import math
import time
from dataclasses import dataclass, field

import numpy as np
from geometry_msgs.msg import Quaternion, TransformStamped, Twist, TwistStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from ros_rig import LATCHED
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan

from explore_nav.driving.motion import Velocity
from explore_nav.maps.grid import FREE, OCCUPIED, Grid
from explore_nav.maps.pose import Pose
from explore_nav.parameters import Parameters
from explore_nav.ros.messages import grid_message, header, pose_message, seconds_of, time_message
from explore_nav.ros.simulator_node import scan_message
from explore_nav.sim.robot import SimulatedRobot
from explore_nav.sim.world import World

START = Pose(1.0, 1.2, 0.3)
STEP_S = 0.05
LIDAR_RANGE_M = 2.5


def hall(length_m=7.0):
    cells = np.full((48, round(length_m / 0.05)), OCCUPIED, np.int8)
    cells[2:-2, 2:-2] = FREE
    return Grid(cells, 0.05)


def flat():
    """Three rooms in a row, with doors at x = 2.5 and x = 5."""
    grid = hall(7.5)
    grid.cells[:26, 49:51] = grid.cells[22:, 99:101] = OCCUPIED
    return grid


def link(parent, child, pose, stamp, rotation=None):
    message, placed = TransformStamped(header=header(stamp, parent), child_frame_id=child), pose_message(pose)
    message.transform.translation.x, message.transform.translation.y = placed.position.x, placed.position.y
    message.transform.rotation = rotation or placed.orientation
    return message


@dataclass
class Robot:
    """With `has_tf`, odometry starts at zero, and the lidar is turned a quarter and upside down."""

    rig: object
    world: Grid = field(default_factory=hall)
    time_scale: float = 0.0  # if set, it publishes /clock
    command_type: type | None = Twist
    has_map: bool = True
    has_tf: bool = False
    namespace: str = ""
    slam_odometry_frame: str = "odom"
    odometry_error: Pose = field(default_factory=Pose)  # of the topic, against a filter's TF
    map_shift: Pose = field(default_factory=Pose)  # where SLAM puts the true world
    clock_offset: float = 0.0
    scan_offset: float = 0.0
    silent: set = field(default_factory=set)  # of clock, odom, scan, map, slam_tf and base_tf
    spoil_scan: object = None
    spoil_odometry: object = None

    def __post_init__(self):
        node = self.rig.node
        self.body = SimulatedRobot(
            World(self.world), START, Parameters(robot_radius=0.175, lidar_range=LIDAR_RANGE_M)
        )
        self.commands = []  # wall time and velocity
        self._publishers = {
            "odom": node.create_publisher(Odometry, f"{self.namespace}/odom", 10),
            "scan": node.create_publisher(LaserScan, f"{self.namespace}/scan", 10),
        }
        if self.has_map:
            self.offer_map(LATCHED)
        if self.command_type:
            self.listen(self.command_type)
        if self.time_scale:
            self._publishers["clock"] = node.create_publisher(Clock, "/clock", 1)
            self.rig.shared_parameters["use_sim_time"] = True
        if self.has_tf:
            from tf2_msgs.msg import TFMessage

            self._tf = TFMessage
            self._publishers["slam_tf"] = node.create_publisher(TFMessage, "/tf", 10)
            self._publishers["base_tf"] = node.create_publisher(TFMessage, "/tf", 10)
            flipped = Quaternion(x=math.sqrt(0.5), y=math.sqrt(0.5), w=0.0)
            node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(
                TFMessage(transforms=[link("base_link", "lidar", Pose(), 0.0, flipped)])
            )
        node.create_timer(STEP_S / (self.time_scale or 1), self._step)

    @property
    def now(self):
        return (self.body.now if self.time_scale else time.time()) + self.clock_offset

    def offer_map(self, qos):
        self.maps = self._publishers["map"] = self.rig.node.create_publisher(
            OccupancyGrid, f"{self.namespace}/map", qos
        )

    def listen(self, kind):
        self.rig.node.create_subscription(kind, f"{self.namespace}/cmd_vel", self._obey, 50)

    def wait_until_driving(self):
        heard = len(self.commands)
        self.rig.wait_for(lambda: len(self.commands) > heard and self.commands[-1][1].forward > 0.1, "motion")

    def seconds_to_stop(self, cause):
        """From the cause to the first of the zeros after which nothing more is sent."""
        self.wait_until_driving()
        since = time.monotonic()
        cause()
        self.rig.wait_for(lambda: time.monotonic() - self.commands[-1][0] > 0.5, "cmd_vel to go quiet")
        assert not any(self.commands[-1][1]), "the last command is not zero"
        last_motion = max(index for index, (_, command) in enumerate(self.commands) if any(command))
        return self.commands[last_motion + 1][0] - since

    def _obey(self, message):
        if isinstance(message, TwistStamped):
            if self.now - seconds_of(message.header.stamp) > 0.5:  # as diff_drive_controller does
                return
            message = message.twist
        self.commands.append((time.monotonic(), Velocity(message.linear.x, message.angular.z)))
        self.body.command(self.commands[-1][1])

    def _publish(self, name, message):
        if name in self._publishers and name not in self.silent:
            self._publishers[name].publish(message)

    def _step(self):
        pose, sweep, grid = self.body.advance(STEP_S)
        now = self.now
        self._publish("clock", Clock(clock=time_message(now)))
        if self.has_tf:
            pose, origin = START.inverse().compose(pose), self.map_shift.compose(START)
            self._publish("base_tf", self._tf(transforms=[link("odom", "base_link", pose, now)]))
            slam = link("map", self.slam_odometry_frame, origin, now + 0.2)
            self._publish("slam_tf", self._tf(transforms=[slam]))
        odometry = Odometry(header=header(now, "odom" if self.has_tf else "map"), child_frame_id="base_link")
        odometry.pose.pose = pose_message(self.odometry_error.compose(pose))
        if self.spoil_odometry:
            self.spoil_odometry(odometry)
        self._publish("odom", odometry)
        if sweep:
            self._publish("scan", self._scan_message(sweep.scan, now + self.scan_offset))
        if grid:
            shifted = Grid(grid.cells, grid.resolution, self.map_shift.compose(grid.origin))
            self._publish("map", grid_message(shifted, header(now, "map")))

    def _scan_message(self, scan, stamp):
        message = scan_message(scan, LIDAR_RANGE_M, header(stamp, "lidar" if self.has_tf else "base_link"))
        if self.has_tf:
            message.ranges.reverse()
            message.angle_min, message.angle_max = (
                math.pi / 2 - message.angle_max,
                math.pi / 2 - message.angle_min,
            )
        if self.spoil_scan:
            self.spoil_scan(message)
        return message


def assert_all_seen(seen, world):
    cells = seen.cell_of(world.centre_of(np.argwhere(world.cells == FREE)))
    assert np.count_nonzero(seen.cells[tuple(cells[seen.contains(cells)].T)] >= 0) > 0.98 * len(cells)


def assert_at_start(pose):
    assert pose.distance_to(START) < 0.10
    assert abs(START.inverse().compose(pose).yaw) < 0.15
