"""Follows the explorer's path. A process of its own, so that a slow or dead planner cannot delay a stop."""

import math
import sys
import time

from nav_msgs import msg as nav

from explore_nav.driving.driver import CONTROL_PERIOD_S, Driver
from explore_nav.driving.motion import STOP, Velocity
from explore_nav.maps.path import NO_PATH, Feedback, Progress
from explore_nav.parameters import DRIVER, Parameters
from explore_nav.ros.messages import frame_name, path_of
from explore_nav.ros.node import TickingNode
from explore_nav.ros.node_parameters import SHARED_WITH_DRIVER
from explore_nav.ros.process import run
from explore_nav.ros.sensors import Sensors
from explore_nav.ros.status import ERROR, OK, WARN, Journal, StatusPublisher
from explore_nav.ros.velocity_output import VelocityOutput

ZEROS_S = 1.0  # after that cmd_vel is left to others, such as teleoperation


class DriverNode(TickingNode):
    period = CONTROL_PERIOD_S

    def __init__(self) -> None:
        super().__init__(DRIVER)
        self._driver = Driver(self.parameters)
        self._sensors = Sensors(self)
        self._base = VelocityOutput(self)
        self._status, self._journal = StatusPublisher(self, "driver/status"), Journal(self)
        self._started = f"{time.time():.3f}"
        self._has_explorer = self._has_path = self._is_held = False
        self._read_at = self._busy_at = -math.inf
        self.create_subscription(nav.Path, "explorer/path", self._hear_path, 1)

    def change_parameters(self, parameters: Parameters) -> None:
        self.parameters = self._driver.parameters = parameters

    def tick(self, now: float) -> None:
        # What is read now may have come just after the last tick, and its age counts from then.
        since, self._read_at = min(self._read_at, now), now
        odometry, sweep = self._sensors.read(now)
        if odometry is not None:
            self._driver.set_pose(since, odometry)
        if sweep is not None:
            self._driver.set_scan(since, *sweep)
        if self._has_explorer:  # until then there is not even a publisher, as Nav2 may be driving
            self._base.connect()

        trouble = self.clock_trouble() or "; ".join(self._sensors.troubles(now)) or self._base.trouble
        if trouble:
            self._drop_path()
        command, feedback = self._driver.step(now)
        if trouble:
            command, feedback = STOP, Feedback(Progress.HALTED, trouble)
        elif self._is_held:
            feedback = Feedback()
        if command != STOP or (self._has_path and feedback.progress is not Progress.HALTED):
            self._busy_at = time.monotonic()
        self._send(command)
        level = ERROR if trouble else WARN if feedback.reason else OK
        values = {name: str(getattr(self.parameters, name)) for name in SHARED_WITH_DRIVER}
        self._status.publish(
            level, feedback.progress.value, feedback.reason, values | {"started": self._started}
        )
        line = f"stopped: {feedback.reason}" if feedback.reason and self._has_path else ""
        self._journal.note(line, is_warning=True, once_it_lasts=True)

    def close(self) -> None:
        self._base.stop_for_good(self._stamp(), self._sensors.base_frame)

    def _hear_path(self, message: nav.Path) -> None:
        """A path in another frame, or in none, cannot be followed even to brake along it."""
        self._has_explorer = True
        frame, wanted = frame_name(message.header.frame_id), self._sensors.odometry_frame
        self._is_held = not frame  # by the explorer, which says why itself
        if frame and frame == wanted:
            self._has_path = bool(message.poses)
            self._driver.set_path(self.now(), path_of(message))
            return
        self._drop_path()
        self._send(STOP)
        if frame and wanted:
            self.report_once(f"the path is in {frame}, not in the odometry's {wanted}")

    def _drop_path(self) -> None:
        self._has_path = False
        self._driver.set_path(-math.inf, NO_PATH)

    def _send(self, command: Velocity) -> None:
        if time.monotonic() - self._busy_at < ZEROS_S:
            self._base.send(command, self._stamp(), self._sensors.base_frame)

    def _stamp(self) -> float:
        """A base drops commands that look old, as all would if its clock were ahead of ours."""
        return max([self.now(), *self._sensors.history.stamps[-1:]])


def main() -> int:
    return run(DriverNode)


if __name__ == "__main__":
    sys.exit(main())
