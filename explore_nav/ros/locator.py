"""The map, and where the odometry frame lies in it."""

import math
import time

from nav_msgs.msg import OccupancyGrid

from explore_nav.errors import InputError
from explore_nav.maps.grid import Grid
from explore_nav.maps.pose import Pose
from explore_nav.ros.diagnosis import why_silent
from explore_nav.ros.inbox import MatchingInbox
from explore_nav.ros.messages import frame_name, grid_of
from explore_nav.ros.node import TickingNode
from explore_nav.ros.sensors import Sensors
from explore_nav.ros.transforms import NoTransform

FIRST_MAP_WAIT_S = 1.0  # a latched map comes within this, and may name another frame than map_frame
MOST_TF_LAG_S = 4.0  # SLAM's stamps fall behind while it closes a loop


class Locator:
    def __init__(self, node: TickingNode, sensors: Sensors) -> None:
        self._node, self._sensors = node, sensors
        self._maps = MatchingInbox(node, OccupancyGrid, "map")
        self._has_map = False
        self._publisher_since = math.inf
        self.frame = frame_name(node.parameters.map_frame)
        self.map_from_odometry: Pose | None = None  # the last that was known

    def take_map(self) -> Grid | None:
        """Raises InputError for a broken one."""
        messages = self._maps.take()
        if self._maps.has_publisher:
            self._publisher_since = min(self._publisher_since, time.monotonic())
        if not messages:
            return None
        grid = grid_of(messages[-1])
        frame = frame_name(messages[-1].header.frame_id) or self.frame
        if self._has_map and self.map_from_odometry is not None and frame != self.frame:
            raise InputError(f"a map in the frame {frame} came after one in {self.frame}; run one SLAM only")
        self.frame, self._has_map = frame, True
        return grid

    def locate(self, now: float) -> list[str]:
        """Renew `map_from_odometry`, or say what stands in the way."""
        if not self._has_map and time.monotonic() - self._publisher_since < FIRST_MAP_WAIT_S:
            return [why_silent(self._node, "map", OccupancyGrid, "SLAM")]
        if not self._sensors.is_fresh("odom", now):
            return []  # the sensors say so themselves
        try:
            self.map_from_odometry = self._look_up()
        except NoTransform as lack:
            return [str(lack)]
        return []

    def to_map(self, pose: Pose, frame: str) -> Pose:
        """Raises InputError if the frame's place is not known."""
        try:
            placed = self._sensors.transforms.look_up(self.frame, frame_name(frame) or self.frame)
        except NoTransform as lack:
            raise InputError(str(lack)) from lack
        return placed.pose.compose(pose)

    def _look_up(self) -> Pose:
        """By way of the base, since a filter's odom frame on TF need not agree with the odom topic."""
        sensors, transforms, history = self._sensors, self._sensors.transforms, self._sensors.history
        if self.frame == sensors.odometry_frame:
            return Pose()
        base = transforms.look_up(self.frame, sensors.base_frame)
        transforms.check_alive(self.frame, sensors.base_frame, self._node.parameters.input_timeout)
        latest = history.stamps[-1]
        lag = latest - base.stamp if latest and base.stamp else 0.0
        if abs(lag) > MOST_TF_LAG_S:
            raise NoTransform(
                f"TF stamps are {abs(lag):.0f} s {'behind' if lag > 0 else 'ahead of'} the odometry's: "
                "check that SLAM gets scans, and that all nodes have the same clock and use_sim_time"
            )
        if lag < 0:
            base = transforms.look_up(self.frame, sensors.base_frame, latest)
        return base.pose.compose(history.at(base.stamp or 0.0).inverse())
