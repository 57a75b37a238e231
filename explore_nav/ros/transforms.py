"""The one adapter to tf2_ros, which is imported only when two frames differ."""

import math
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time

from explore_nav.maps.pose import Pose
from explore_nav.ros.inbox import Inbox, any_publisher
from explore_nav.ros.messages import frame_name, seconds_of, yaw_of

QUEUE_DEPTH = 100
REWIND_S = 1.0  # a smaller step back is a message out of order


class NoTransform(Exception):
    """The text says what is missing, and the likely mend."""


class Transform(NamedTuple):
    pose: Pose = Pose()
    upright: float = 1.0  # the cosine of the angle between the two z axes
    stamp: float | None = None  # None if it holds at all times


class Transforms:
    """Reads /tf itself instead of through a listener: never in the executor, and only when asked."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._buffer: Any = None
        self._parents: dict[str, str] = {}
        self._stamps: dict[str, float] = {}
        self._heard: dict[str, float] = {}  # when each frame last came; inf for a static one
        self._now = self._tick_before = -math.inf

    def tick(self, now: float) -> None:
        self._tick_before, self._now = min(self._now, now), now

    def look_up(self, parent: str, child: str, stamp: float = 0.0) -> Transform:
        """Where `child` lies in `parent`, by default at the latest. Never waits; raises NoTransform."""
        if parent == child:
            return Transform()
        if self._buffer is None:
            self._start(parent, child)
        self._read(self._static, is_static=True)
        if not self._is_fixed(parent, child):
            self._read(self._moving, is_static=False)
        try:
            found = self._buffer.lookup_transform_core(parent, child, Time(nanoseconds=round(stamp * 1e9)))
        except self._failure as error:
            raise NoTransform(self._why_apart(parent, child)) from error
        shift, turn = found.transform.translation, found.transform.rotation
        return Transform(
            Pose(shift.x, shift.y, yaw_of(turn)),
            1 - 2 * (turn.x**2 + turn.y**2),
            None if self._is_fixed(parent, child) else seconds_of(found.header.stamp),
        )

    def check_alive(self, parent: str, child: str, timeout: float) -> None:
        """By arrival, not by stamp: slam_toolbox repeats one stamp for as long as it is busy."""
        for frame in self._links(parent, child):
            if self._now - self._heard.get(frame, math.inf) > timeout:
                raise NoTransform(
                    f"the TF from {self._parents[frame]} to {frame} has stopped: "
                    "check the node that publishes it (SLAM for the map frame, else the base)"
                )

    def _start(self, parent: str, child: str) -> None:
        try:
            from tf2_msgs.msg import TFMessage
            from tf2_ros import Buffer, TransformException
        except ImportError as error:
            raise NoTransform(
                f"the frames {parent} and {child} differ, and tf2_ros is not installed: install tf2_ros_py"
            ) from error
        self._buffer, self._failure = Buffer(), TransformException
        latched = QoSProfile(depth=QUEUE_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._static = Inbox(self._node, TFMessage, "/tf_static", latched)
        self._moving = Inbox(self._node, TFMessage, "/tf", any_publisher(QUEUE_DEPTH))

    def _read(self, inbox: Inbox, is_static: bool) -> None:
        store = self._buffer.set_transform_static if is_static else self._buffer.set_transform
        for message in inbox.take():
            for link in message.transforms:
                child, stamp = frame_name(link.child_frame_id), seconds_of(link.header.stamp)
                if not is_static and stamp < self._stamps.get(child, stamp) - REWIND_S:
                    self._buffer.clear()  # or tf2 would refuse all that follows as too old
                store(link, "tf")
                self._stamps[child] = stamp
                self._parents[child] = frame_name(link.header.frame_id)
                self._heard[child] = math.inf if is_static else self._tick_before

    def _ancestry(self, frame: str) -> list[str]:
        line = [frame]
        while line[-1] in self._parents and self._parents[line[-1]] not in line:
            line.append(self._parents[line[-1]])
        return line

    def _links(self, one: str, other: str) -> list[str]:
        """The child frame of each link between two frames, and both roots if they are not connected."""
        return sorted(set(self._ancestry(one)) ^ set(self._ancestry(other)))

    def _is_fixed(self, one: str, other: str) -> bool:
        return all(self._heard.get(frame) == math.inf for frame in self._links(one, other))

    def _why_apart(self, parent: str, child: str) -> str:
        lack = f"no TF from {parent} to {child}"
        frames = {*self._parents, *self._parents.values()}
        if not frames:
            return (
                f"{lack}, as nothing comes on {self._node.resolve_topic_name('/tf')}: "
                "start SLAM and robot_state_publisher, or remap /tf and /tf_static"
            )
        roots = self._ancestry(parent)[-1], self._ancestry(child)[-1]
        if roots[0] == roots[1]:
            return f"{lack} at any one time: synchronise the clocks, and give all nodes the same use_sim_time"
        for frame in (parent, child):
            if frame not in frames:
                return (
                    f"{lack}, as TF has no frame {frame}: start SLAM and robot_state_publisher, "
                    f"or set map_frame or base_frame (TF has {', '.join(sorted(frames)[:8])})"
                )
        return (
            f"{lack}, as they are in separate trees, under {roots[0]} and {roots[1]}: "
            "give SLAM the robot's own frame names, prefix included"
        )
