"""The explorer's clock and pose, and whether its inputs are fresh."""

import math

from explore_nav.maps.pose import Pose, wrap_angle

STEP_M, STEP_RAD = 0.08, 0.5  # less than this is standing still
USEFUL_TURN_RAD = 4.0  # turning round on the spot is headway, however slow; spinning on is not
LONGEST_TICK_S = 6.0  # more is a leap of the clock; this much still outlasts any input_timeout


class Senses:
    def __init__(self) -> None:
        self.now = 0.0  # never runs backwards or leaps, as simulated time may
        self.odometry = Pose()
        self.map_from_odometry: Pose | None = None
        self.distance = 0.0
        self.moved_at = self.stirred_at = 0.0  # turning on the spot is stirring, but not moving
        self.headway_at = 0.0
        self._turned = 0.0  # since it last moved
        self._callers_time: float | None = None
        self._heard = {"pose": -math.inf, "scan": -math.inf}
        self._moved_from = self._stirred_from = Pose()

    @property
    def pose(self) -> Pose:
        return (self.map_from_odometry or Pose()).compose(self.odometry)

    def tick(self, callers_time: float) -> None:
        if self._callers_time is not None:
            self.now += min(max(callers_time - self._callers_time, 0.0), LONGEST_TICK_S)
        self._callers_time = callers_time

    def hear_scan(self) -> None:
        self._heard["scan"] = self.now

    def hear_pose(self, odometry: Pose, map_from_odometry: Pose) -> tuple[float, Pose]:
        """Returns the time since the last pose, and the motion in it."""
        elapsed, self._heard["pose"] = self.now - self._heard["pose"], self.now
        moved = self.odometry.inverse().compose(odometry)
        self.odometry, self.map_from_odometry = odometry, map_from_odometry
        length = moved.distance_to(Pose())
        if math.isinf(elapsed) or length > 0.5 + 2 * elapsed:  # the first pose, or odometry was reset
            elapsed, moved, length = 0.0, Pose(), 0.0
        self.distance += length
        if odometry.distance_to(self._moved_from) > STEP_M:
            self._moved_from = self._stirred_from = odometry
            self.moved_at = self.stirred_at = self.headway_at = self.now
            self._turned = 0.0
        elif abs(wrap_angle(odometry.yaw - self._stirred_from.yaw)) > STEP_RAD:
            self._stirred_from, self.stirred_at = odometry, self.now
            self._turned += STEP_RAD
            if self._turned <= USEFUL_TURN_RAD:
                self.headway_at = self.now
        return elapsed, moved

    def missing(self, timeout: float) -> list[str]:
        return [name for name, heard in self._heard.items() if self.now - heard > timeout]
