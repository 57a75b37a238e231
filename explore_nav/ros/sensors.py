"""Odometry and scans as the core takes them, and what is wrong when they do not come."""

import math
from typing import NamedTuple

import numpy as np
from nav_msgs.msg import Odometry
from sensor_msgs.msg import LaserScan

from explore_nav.errors import InputError
from explore_nav.maps.pose import Pose
from explore_nav.maps.scan import Mount, Scan, clean_scan
from explore_nav.ros.diagnosis import why_silent
from explore_nav.ros.inbox import Inbox, any_publisher
from explore_nav.ros.messages import frame_name, pose_of, seconds_of
from explore_nav.ros.node import TickingNode
from explore_nav.ros.pose_history import PoseHistory
from explore_nav.ros.transforms import NoTransform, Transforms

MOST_TILT = math.radians(30)


class Sensed(NamedTuple):
    """What is new in one tick. Poses are of the base, in the odometry frame."""

    odometry: Pose | None
    sweep: tuple[Scan, Pose] | None  # with the pose at which it was taken


class Sensors:
    def __init__(self, node: TickingNode) -> None:
        self._node = node
        self.transforms = Transforms(node)
        self.history = PoseHistory()
        self.odometry_frame = self.base_frame = ""
        self._odometry = Inbox(node, Odometry, "odom", any_publisher(20))
        self._scans = Inbox(node, LaserScan, "scan", any_publisher(1))
        self._heard = {"odom": -math.inf, "scan": -math.inf}
        self._used = dict(self._heard)
        self._refusals = {"odom": "", "scan": ""}

    def read(self, now: float) -> Sensed:
        self.transforms.tick(now)
        scans = self._scans.take()  # first, so that the odometry is at least as new
        odometry = sweep = None
        for topic, messages in (("odom", self._odometry.take()), ("scan", scans)):
            if not messages:
                continue
            self._heard[topic] = now
            try:
                if topic == "odom":
                    odometry = self._add_odometry(messages)
                elif self.is_fresh("odom", now):
                    sweep = self._sweep(messages[-1])
                self._used[topic] = now
            except (InputError, NoTransform) as refusal:
                self._refusals[topic] = str(refusal)
        return Sensed(odometry, sweep)

    def is_fresh(self, topic: str, now: float) -> bool:
        return 0 <= now - self._used[topic] <= self._node.parameters.input_timeout

    def troubles(self, now: float) -> list[str]:
        sources = (("odom", Odometry, "the base's driver"), ("scan", LaserScan, "the lidar's driver"))
        return [
            self._refusals[topic]
            if self._heard[topic] > self._used[topic] and now - self._heard[topic] < 1.0
            else why_silent(self._node, topic, kind, source)
            for topic, kind, source in sources
            if not self.is_fresh(topic, now)
        ]

    def _add_odometry(self, messages: list[Odometry]) -> Pose:
        child = frame_name(messages[-1].child_frame_id)
        self.odometry_frame = frame_name(messages[-1].header.frame_id) or "odom"
        self.base_frame = frame_name(self._node.parameters.base_frame) or child or "base_link"
        base = self.transforms.look_up(child or self.base_frame, self.base_frame).pose
        for message in messages:
            stamp, pose = seconds_of(message.header.stamp), pose_of(message.pose.pose)
            if not all(map(math.isfinite, pose)):
                raise InputError("the odometry's pose is not finite: check the base's driver")
            self.history.add(stamp, pose.compose(base))
        return self.history.poses[-1]

    def _sweep(self, message: LaserScan) -> tuple[Scan, Pose]:
        parameters = self._node.parameters
        stamp, latest = seconds_of(message.header.stamp), self.history.stamps[-1]
        # A wrong clock cannot be told from data that really is this late, and that is unsafe to drive on.
        if stamp and latest and abs(stamp - latest) > parameters.input_timeout:
            raise InputError(
                f"scan stamps are {abs(stamp - latest):.1f} s {'behind' if stamp < latest else 'ahead of'} "
                "the odometry's: synchronise the clocks, and give all nodes the same use_sim_time"
            )
        scan = clean_scan(
            np.frombuffer(message.ranges, np.float32),
            angle_min=message.angle_min,
            angle_increment=message.angle_increment,
            range_min=message.range_min,
            range_max=message.range_max,
            mount=self._mount(frame_name(message.header.frame_id) or self.base_frame),
            robot_radius=parameters.robot_radius,
            invalid_is_clear=parameters.invalid_range_is_clear,
        )
        return scan, self.history.at(stamp)

    def _mount(self, frame: str) -> Mount:
        lidar = self.transforms.look_up(self.base_frame, frame)
        if abs(lidar.upright) < math.cos(MOST_TILT):
            raise InputError(f"the scan's frame {frame} is not level: check its TF from {self.base_frame}")
        return Mount(lidar.pose, upside_down=lidar.upright < 0)
